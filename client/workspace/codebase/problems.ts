import { defineProblems } from "../../link/wording.ts";

/** Why a path cannot be attached, or a file is left out. */
export const codebaseProblem = defineProblems({
  attach_missing: {
    en: "{path} cannot be attached: there is no such file or folder.",
    fr: "{path} ne peut pas être joint : ce fichier ou dossier n’existe pas.",
  },
  attach_outside: {
    en: "{path} cannot be attached: it is outside the workspace.",
    fr: "{path} ne peut pas être joint : il est hors de l’espace de travail.",
  },
  attach_heavy: {
    en: "{path} cannot be attached: folders of dependencies and caches stay on this machine.",
    fr: "{path} ne peut pas être joint : les dossiers de dépendances et de cache restent sur cette machine.",
  },
  attach_guarded: {
    en: "{path} cannot be attached: it is a likely secret, or a permission rule limits reading it.",
    fr: "{path} ne peut pas être joint : c’est sans doute un secret, ou une règle en limite la lecture.",
  },
  attach_too_many_paths: {
    en: "@codebase would hold more than the limit of {limit} attachments: attach their folder instead.",
    fr: "@codebase dépasserait la limite de {limit} éléments joints : joignez plutôt leur dossier.",
  },
  attach_too_many_files: {
    en: "@codebase would hold more than the limit of {limit} files: attach a smaller folder, or add to .gitignore.",
    fr: "@codebase dépasserait la limite de {limit} fichiers : joignez un dossier plus petit, ou complétez .gitignore.",
  },
  skipped_large: {
    en: "{path} is left out of @codebase: it is larger than the limit of {limit} MiB for a file in an attached folder.",
    fr: "{path} est laissé hors de @codebase : il dépasse la limite de {limit} Mio pour un fichier d’un dossier joint.",
  },
  skipped_huge: {
    en: "{path} is left out of @codebase: it is larger than the limit of {limit} MiB for an attachment.",
    fr: "{path} est laissé hors de @codebase : il dépasse la limite de {limit} Mio pour une pièce jointe.",
  },
  skipped_binary: {
    en: "{path} is left out of @codebase: it is binary or holds zero bytes, and is not a PDF or DOCX attached by itself.",
    fr: "{path} est laissé hors de @codebase : il est binaire ou contient des octets nuls, et n’est pas un PDF ou un DOCX joint seul.",
  },
  skipped_minified: {
    en: "{path} is left out of @codebase: it is minified or a lock file.",
    fr: "{path} est laissé hors de @codebase : il est minifié, ou c’est un fichier de verrouillage.",
  },
  skipped_secret: {
    en: "{path} is left out of @codebase: it is a likely secret.",
    fr: "{path} est laissé hors de @codebase : c’est sans doute un secret.",
  },
  skipped_unreadable: {
    en: "{path} is left out of @codebase: it cannot be read.",
    fr: "{path} est laissé hors de @codebase : il est illisible.",
  },
});
