import type { ChangeCounts, ChangeKind, GapCause, Obstacle, Undo } from "../../link/protocol.gen.ts";
import { plural } from "./plural.ts";

const kinds = ["created", "changed", "moved", "deleted"] as const;

/** The kinds that occur, each in the words that `name` gives it, such as "3 created". */
function nameCounts(counts: ChangeCounts, name: (count: number, kind: ChangeKind) => string): string[] {
  return kinds.flatMap((kind) => (counts[kind] > 0 ? [name(counts[kind], kind)] : []));
}

const total = (counts: ChangeCounts) => kinds.reduce((sum, kind) => sum + counts[kind], 0);

/** The kind that all the changes are of, if there is one. */
const soleKind = (counts: ChangeCounts) =>
  counts.changed === total(counts) ? "changed" : kinds.find((kind) => counts[kind] === total(counts));

const restoreKinds: Record<ChangeKind, string> = {
  created: "Bring back",
  changed: "Restore",
  moved: "Move",
  deleted: "Delete",
};

export const en = {
  changedFiles: (counts: ChangeCounts) => {
    const files = plural(total(counts), "file");
    const sole = soleKind(counts);
    return sole
      ? `${files} ${sole}`
      : `${files}: ${nameCounts(counts, (count, kind) => `${count} ${kind}`).join(", ")}`;
  },
  changeKinds: { created: "Created", changed: "Changed", moved: "Moved", deleted: "Deleted" },
  restoreKinds,
  restoreCounts: (counts: ChangeCounts) =>
    `This will ${new Intl.ListFormat("en").format(nameCounts(counts, (count, kind) => `${restoreKinds[kind].toLowerCase()} ${plural(count, "file")}`))}.`,
  moreFiles: (count: number) => `and ${count} more`,
  undo: "Undo",
  redo: "Redo",
  undoFile: "Undo this file",
  redoFile: "Redo this file",
  undoAll: "Undo all",
  undone: "Undone",
  permanent: "Cannot be undone",
  withdrawnTurn: "From a turn that was withdrawn",
  reviewChanges: "Review",
  reviewConversation: "Review all changes",
  noDiff: "No diff: the file is binary, very large, ignored by git, or may not be read.",
  undoMark: ({ redo, restored, more, kept }: Undo) =>
    `${redo ? "Redid" : "Restored"} ${restored.join(", ")}${more ? ` and ${more} more` : ""}` +
    (kept?.length ? ` · Kept ${kept.join(", ")}` : ""),

  turnName: (number: number, text: string) => `turn ${number} (“${text}”)`,
  turnsName: (numbers: number[]) => `turns ${numbers.join(", ")}`,
  conversationName: "this conversation",
  changesOf: (name: string) => `Changes of ${name}`,
  restoreTitle: { undo: (name: string) => `Undo ${name}`, redo: (name: string) => `Redo ${name}` },
  rewind: "Rewind to here",
  rewindTitle: (text: string) => `Rewind to before “${text}”`,
  purposeTitles: {
    retry: "Restore the files before you retry?",
    edit: "Restore the files before you send again?",
  },
  rewindBoth: "Files and conversation",
  rewindFiles: "Files only",
  rewindConversation: "Conversation only",
  restoreFirst: "Restore the files",
  keepFiles: "Keep the files",
  mayBeOthers: "These may be someone else’s work",
  includeOthers: (count: number) => (count === 1 ? "Include this file" : `Include these ${count} files`),
  cannotRestore: "These cannot be restored",
  reversible: {
    undo: "Redo brings back whatever this overwrites or deletes.",
    redo: "Undo brings back whatever this overwrites or deletes.",
  },
  noFilesToRestore: "No file needs to be restored.",
  obstacles: {
    changed_since: "changed since",
    unsaved: "has unsaved changes in the editor",
    saved_during: "someone else also saved it; unless included, it goes back no further than that save",
    unattributed: "changed while a command ran, perhaps by another program",
    runs_later: "it could run something later, so the sandbox set it aside",
    only_copy: "may be all that is left of a file that cannot be restored",
    no_copy: "no copy was kept, as it was too large or in a place that is not watched",
    cannot_keep: "too large or unreadable, so it could not be brought back afterwards",
    blocked: "a link, a file or a folder with other files is in the way",
    outside: "outside the workspace, so it can be restored only there",
    disk_full: "the disk is full",
    failed: "it could not be written",
  } satisfies Record<Obstacle, string>,
  gaps: {
    no_record: (turn: number, _: string) =>
      `Turn ${turn} cannot be undone in full, because its checkpoint is missing: the disk was full, or the turn is too old or ran in another program.`,
    interrupted: (turn: number, command: string) =>
      `Turn ${turn} cannot be undone in full, because the client ended, or its disk was full, while this ran: ${command}`,
    background: (turn: number, command: string) =>
      `Turn ${turn} cannot be undone in full, because a background command’s changes are not recorded: ${command}`,
  } satisfies Record<GapCause, unknown>,
  notWatched: (folders: string) =>
    `These large ignored folders are not watched, so changes in them may stay: ${folders}.`,
  gitStays: "Only files are restored. Commits, branches and pushes stay as git left them.",
  fromLog:
    "The workspace cannot be asked from here, so this list comes from the conversation, and no file can be restored.",
  leftAlone: (files: string) => `Not restored: ${files}.`,
  adviseForce: (command: string) => `To include what may be someone else’s work, use: ${command}`,
  adviseOlder: (name: string, command: string) => `To undo ${name} instead, use: ${command}`,
  changedMeanwhile: "Some files changed while you looked, so nothing was restored. Check the list again.",
  noChanges: "No file was changed.",
  nothingToUndo:
    "There is nothing to undo: no turn of this conversation changed a file, or each is undone already.",
  nothingToUndoIn: (name: string, path?: string) =>
    path === undefined
      ? `There is nothing to undo in ${name}: it changed no file that Undo watches, or it is undone already. A commit, a push, and whatever a command does outside the workspace all stay.`
      : `There is nothing to undo in ${name}: it did not change ${path}, or that is undone already.`,
  nothingToRedo: "There is nothing to redo: nothing of that is undone.",
  noSuchTurn: (count: number) =>
    `Name a turn by its number, from 1 to ${count}: /diff lists the turns that changed files.`,
  turnRunning: "A turn is running: wait for it or stop it, then restore the files.",
  noWorkspaceFiles: "This conversation has no workspace, so it has changed no files.",
};

const agree = (count: number, word: string) => `${count} ${word}${count > 1 ? "s" : ""}`;
const frenchKinds = { created: "Créé", changed: "Modifié", moved: "Déplacé", deleted: "Supprimé" };
const frenchRestoreKinds = {
  created: "Recréer",
  changed: "Restaurer",
  moved: "Déplacer",
  deleted: "Supprimer",
};

export const fr: typeof en = {
  changedFiles: (counts) => {
    const files = agree(total(counts), "fichier");
    const sole = soleKind(counts);
    return sole
      ? `${files} ${frenchKinds[sole].toLowerCase()}${counts[sole] > 1 ? "s" : ""}`
      : `${files} : ${nameCounts(counts, (count, kind) => agree(count, frenchKinds[kind].toLowerCase())).join(", ")}`;
  },
  changeKinds: frenchKinds,
  restoreKinds: frenchRestoreKinds,
  restoreCounts: (counts) =>
    `Cela va ${new Intl.ListFormat("fr").format(nameCounts(counts, (count, kind) => `${frenchRestoreKinds[kind].toLowerCase()} ${agree(count, "fichier")}`))}.`,
  moreFiles: (count) => `et ${count} de plus`,
  undo: "Restaurer",
  redo: "Rétablir",
  undoFile: "Restaurer ce fichier",
  redoFile: "Rétablir ce fichier",
  undoAll: "Tout restaurer",
  undone: "Restauré",
  permanent: "Irréversible",
  withdrawnTurn: "D’un tour qui a été retiré",
  reviewChanges: "Examiner",
  reviewConversation: "Examiner toutes les modifications",
  noDiff: "Pas de diff : le fichier est binaire, très gros, ignoré par git, ou sa lecture n’est pas permise.",
  undoMark: ({ redo, restored, more, kept }) =>
    `${redo ? "Rétabli" : "Restauré"} : ${restored.join(", ")}${more ? ` et ${more} de plus` : ""}` +
    (kept?.length ? ` · Conservé : ${kept.join(", ")}` : ""),

  turnName: (number, text) => `tour ${number} (« ${text} »)`,
  turnsName: (numbers) => `tours ${numbers.join(", ")}`,
  conversationName: "toute la conversation",
  changesOf: (name) => `Modifications : ${name}`,
  restoreTitle: { undo: (name) => `Restaurer : ${name}`, redo: (name) => `Rétablir : ${name}` },
  rewind: "Revenir ici",
  rewindTitle: (text) => `Revenir avant « ${text} »`,
  purposeTitles: {
    retry: "Restaurer les fichiers avant de réessayer ?",
    edit: "Restaurer les fichiers avant de renvoyer ?",
  },
  rewindBoth: "Fichiers et conversation",
  rewindFiles: "Fichiers seulement",
  rewindConversation: "Conversation seulement",
  restoreFirst: "Restaurer les fichiers",
  keepFiles: "Garder les fichiers",
  mayBeOthers: "Ceci est peut-être le travail de quelqu’un d’autre",
  includeOthers: (count) => (count === 1 ? "Inclure ce fichier" : `Inclure ces ${count} fichiers`),
  cannotRestore: "Ceci ne peut pas être restauré",
  reversible: {
    undo: "« Rétablir » ramène tout ce qui est écrasé ou supprimé.",
    redo: "« Restaurer » ramène tout ce qui est écrasé ou supprimé.",
  },
  noFilesToRestore: "Aucun fichier n’est à restaurer.",
  obstacles: {
    changed_since: "modifié depuis",
    unsaved: "a des modifications non enregistrées dans l’éditeur",
    saved_during:
      "quelqu’un d’autre l’a aussi enregistré ; sauf s’il est inclus, il ne revient pas avant cet enregistrement",
    unattributed: "modifié pendant une commande, peut-être par un autre programme",
    runs_later: "pourrait lancer quelque chose plus tard, et le bac à sable l’a donc mis de côté",
    only_copy: "est peut-être tout ce qui reste d’un fichier impossible à restaurer",
    no_copy: "aucune copie n’a été gardée, car il était trop gros ou dans un endroit non suivi",
    cannot_keep: "trop gros ou illisible : il ne pourrait pas être ramené ensuite",
    blocked: "un lien, un fichier ou un dossier contenant d’autres fichiers fait obstacle",
    outside: "hors de l’espace de travail : il ne se restaure que sur place",
    disk_full: "le disque est plein",
    failed: "l’écriture a échoué",
  },
  gaps: {
    no_record: (turn) =>
      `Le tour ${turn} ne peut pas être entièrement annulé, car son point de restauration manque : le disque était plein, ou le tour est trop ancien ou vient d’un autre programme.`,
    interrupted: (turn, command) =>
      `Le tour ${turn} ne peut pas être entièrement annulé, car le client s’est arrêté, ou son disque était plein, pendant ceci : ${command}`,
    background: (turn, command) =>
      `Le tour ${turn} ne peut pas être entièrement annulé, car les changements d’une commande en arrière-plan ne sont pas suivis : ${command}`,
  },
  notWatched: (folders) =>
    `Ces gros dossiers ignorés ne sont pas suivis, et des changements peuvent y rester : ${folders}.`,
  gitStays:
    "Seuls les fichiers sont restaurés. Les commits, les branches et les envois restent tels que git les a laissés.",
  fromLog:
    "L’espace de travail ne peut pas être interrogé d’ici : cette liste vient de la conversation, et aucun fichier ne peut être restauré.",
  leftAlone: (files) => `Non restauré : ${files}.`,
  adviseForce: (command) => `Pour inclure ce qui est peut-être le travail de quelqu’un d’autre : ${command}`,
  adviseOlder: (name, command) => `Pour annuler plutôt le ${name} : ${command}`,
  changedMeanwhile:
    "Des fichiers ont changé entre-temps : rien n’a été restauré. Vérifiez de nouveau la liste.",
  noChanges: "Aucun fichier n’a été modifié.",
  nothingToUndo:
    "Il n’y a rien à annuler : aucun tour de cette conversation n’a modifié de fichier, ou chacun est déjà annulé.",
  nothingToUndoIn: (name, path) =>
    path === undefined
      ? `Il n’y a rien à annuler dans le ${name} : il n’a modifié aucun fichier suivi, ou il est déjà annulé. Un commit, un push et ce qu’une commande fait hors de l’espace de travail restent.`
      : `Il n’y a rien à annuler dans le ${name} : il n’a pas modifié ${path}, ou c’est déjà annulé.`,
  nothingToRedo: "Il n’y a rien à rétablir : rien de cela n’est annulé.",
  noSuchTurn: (count) =>
    `Désignez un tour par son numéro, de 1 à ${count} : /diff liste les tours qui ont modifié des fichiers.`,
  turnRunning: "Un tour est en cours : attendez sa fin ou arrêtez-le, puis restaurez les fichiers.",
  noWorkspaceFiles: "Cette conversation n’a pas d’espace de travail : elle n’a modifié aucun fichier.",
};
