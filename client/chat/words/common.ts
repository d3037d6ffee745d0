import type { Language } from "../../link/problems.ts";

export const en = {
  language: "en" as Language,
  you: "You",
  assistant: "Assistant",
  cancel: "Cancel",
  close: "Close",
  copy: "Copy",
  copied: "Copied",
  save: "Save",
};

export const fr: typeof en = {
  language: "fr",
  you: "Vous",
  assistant: "Assistant",
  cancel: "Annuler",
  close: "Fermer",
  copy: "Copier",
  copied: "Copié",
  save: "Enregistrer",
};
