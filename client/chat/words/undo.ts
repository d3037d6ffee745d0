import { plural } from "./plural.ts";

export const en = {
  changedFiles: (count: number) => `${plural(count, "file")} changed`,
  undo: "Undo",
  undoFile: "Undo this file",
  undoAll: "Undo all",
  undone: "Undone",
  permanent: "Cannot be undone",
  noDiff: "No diff: the file is binary or very large.",
  restored: (paths: string) => `Restored ${paths}`,
  kept: (paths: string) => `Kept ${paths}`,
  notRestorable: (paths: string) => `Undo cannot restore: ${paths}.`,
  notRecorded: (names: string) => `Any changes in or by these were not recorded, and stay: ${names}.`,
  changedSince: (paths: string) => `Changed since that turn, and so left alone: ${paths}.`,
  undoAnyway: "Undo anyway",
};

export const fr: typeof en = {
  changedFiles: (count) => (count === 1 ? "1 fichier modifié" : `${count} fichiers modifiés`),
  undo: "Restaurer",
  undoFile: "Restaurer ce fichier",
  undoAll: "Tout restaurer",
  undone: "Restauré",
  permanent: "Irréversible",
  noDiff: "Pas de diff : le fichier est binaire ou très gros.",
  restored: (paths) => `Restauré : ${paths}`,
  kept: (paths) => `Conservé : ${paths}`,
  notRestorable: (paths) => `Impossible de restaurer : ${paths}.`,
  notRecorded: (names) =>
    `Ces éléments n’étaient pas suivis, et leurs éventuels changements restent : ${names}.`,
  changedSince: (paths) => `Modifié depuis ce tour, donc laissé tel quel : ${paths}.`,
  undoAnyway: "Restaurer quand même",
};
