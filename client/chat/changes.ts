// The lists of changed files that screens show: under a turn, in a review, and before an undo or a redo.

import type { ChangeCounts, ChangedPath, ChangeKind, Obstacle } from "../link/protocol.gen.ts";

export interface ChangedFile {
  path: string;
  kind: ChangeKind;
  /** Where a moved file was. */
  from?: string;
  /** One unified diff for each change, in order. */
  diffs: string[];
  permanent: boolean;
  undone: boolean;
  /** This change took back the turn's earlier ones. */
  reverted?: boolean;
  obstacle?: Obstacle;
}

export interface ChangeList {
  files: ChangedFile[];
  /** Counts the files for which the list had no room. */
  unlisted?: ChangeCounts;
}

/** Which changes an action is about. With none of `turn`, `number` and `all`, an undo takes the last turn. */
export interface ChangeScope {
  /** The `seq` of the message that began the turn. */
  turn?: number;
  /** The turn's number, as people type it. */
  number?: number;
  /** Every turn of the conversation. */
  all?: boolean;
  path?: string;
}

export interface ChangeReview extends ChangeList {
  title: string;
  scope: ChangeScope;
  /** In the review of a conversation, the name of each turn that may have changed files. */
  turns: string[];
  /** What the list does not cover, in sentences. */
  notes: string[];
  /** The workspace answered, so its files can be restored from here. */
  restorable: boolean;
  /** Set on a worker's own account of all that an open task has changed. `into` is the branch that a merge changes. */
  task?: { hash?: string; into?: string };
}

/** A task's work that was brought back. Each file says what applying the work would do to it. */
export interface FetchedWork extends ChangeList {
  title: string;
  /** Sentences about the files that are merged, in conflict or left. */
  notes: string[];
  /** How many files would be written, and how many more with the user's consent. */
  applicable: number;
  needingConsent: number;
}

/** What an undo or a redo would do. Each file's `kind` says what would happen to it. */
export interface RestorePreview extends ChangeList {
  title: string;
  direction: "undo" | "redo";
  notes: string[];
  /** What the user set out to do, if that was more than to restore files. */
  purpose?: "rewind" | "retry" | "edit";
  /** What the user typed already: `--force`, and the parts to rewind. */
  preset: Partial<RestoreChoice>;
}

export interface RestoreChoice {
  files: boolean;
  /** Includes the files that may be someone else's work. */
  overwrite: boolean;
  /** Goes on with the purpose. */
  conversation: boolean;
}

export const changeKinds: ChangeKind[] = ["created", "changed", "moved", "deleted"];
const liftedByConsent: Obstacle[] = [
  "changed_since",
  "unsaved",
  "saved_during",
  "unattributed",
  "runs_later",
  "only_copy",
];

export function needsConsent({ obstacle }: Pick<ChangedFile, "obstacle">): boolean {
  return obstacle !== undefined && liftedByConsent.includes(obstacle);
}

export function countChanges({ files, unlisted }: ChangeList): ChangeCounts {
  const counts = { created: 0, changed: 0, moved: 0, deleted: 0, ...unlisted };
  for (const { kind } of files) counts[kind]++;
  return counts;
}

export function changedFile(change: ChangedPath): ChangedFile {
  const { path, kind, from, diff, permanent = false, undone = false, reverted, obstacle } = change;
  return {
    path,
    kind: kind ?? kindOfDiff(diff),
    from,
    diffs: diff ? [diff] : [],
    permanent,
    undone,
    reverted,
    obstacle,
  };
}

/** The net effect of one list of changes after another. */
export function mergeChanges(earlier: ChangeList, later: ChangeList): ChangeList {
  const files = new Map(earlier.files.map((file) => [file.path, file]));
  for (const next of later.files) {
    const last = files.get(next.from ?? next.path);
    if (last && next.from) files.delete(last.path);
    const merged = last ? follow(last, next) : next;
    if (merged?.path !== next.path) files.delete(next.path);
    if (merged) files.set(merged.path, merged);
  }
  const counted =
    later.unlisted &&
    changeKinds.map((kind) => [kind, (earlier.unlisted?.[kind] ?? 0) + (later.unlisted?.[kind] ?? 0)]);
  return { files: [...files.values()], unlisted: counted ? Object.fromEntries(counted) : earlier.unlisted };
}

function follow(last: ChangedFile, next: ChangedFile): ChangedFile | undefined {
  if (next.reverted) return undefined;
  const both = { ...next, diffs: [...last.diffs, ...next.diffs], permanent: last.permanent };
  if (last.kind === "created")
    return next.kind === "deleted" ? undefined : { ...both, kind: "created", from: undefined };
  if (last.kind === "deleted") return { ...both, kind: "changed" };
  if (!last.from) return both;
  return next.kind === "deleted" ? { ...both, path: last.from } : { ...both, kind: "moved", from: last.from };
}

function kindOfDiff(diff = ""): ChangeKind {
  if (diff.startsWith("--- /dev/null\n")) return "created";
  return /^--- .*\n\+\+\+ \/dev\/null\n/.test(diff) ? "deleted" : "changed";
}

/** Reads what follows /undo, /redo and /diff: `--force` and `--turn N`, in any place, and a path. */
export function parseScope(argument: string): ChangeScope & { overwrite: boolean } {
  const turn = /(?:^|\s)--turn(?:[=\s]+(\S+)|$)/;
  const force = /(?:^|\s)--force(?=\s|$)/;
  const named = turn.exec(argument);
  const path = argument.replace(turn, "").replace(force, "").trim() || undefined;
  return { number: named ? Number(named[1]) || 0 : undefined, path, overwrite: force.test(argument) };
}

/** Reads what follows /rewind: a turn's number, and then `files` or `conversation` to rewind only that. */
export function parseRewind(argument: string): { number: number; preset: Partial<RestoreChoice> } {
  const { path = "", overwrite } = parseScope(argument);
  const [, number, only] = /^(\d+)(?:\s+(files|conversation))?$/.exec(path) ?? [];
  const parts = { files: only !== "conversation", conversation: only !== "files" };
  return { number: Number(number ?? 0), preset: { ...parts, overwrite } };
}
