import type { Language } from "../../link/problems.ts";
import { errorInFrench } from "./errors.ts";

export const en = {
  language: "en" as Language,
  you: "You",
  assistant: "Assistant",
  cancel: "Cancel",
  close: "Close",
  copy: "Copy",
  copied: "Copied",
  save: "Save",
  /** Words an error of the host or the workspace. */
  error: (english: string) => english,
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
  error: errorInFrench,
};
