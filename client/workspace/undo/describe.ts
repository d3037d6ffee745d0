// Turns changes of content into the list that people see: created, changed, moved and deleted files.

import { basename, dirname } from "node:path";
import type { ChangeCounts, ChangedPath, ChangeKind } from "../../link/protocol.gen.ts";
import type { Boundary } from "../access/boundary.ts";
import type { Policy } from "../access/policy.ts";
import { unifiedDiff } from "../files/diff.ts";
import { declaredEncoding, type EncodingSetting } from "../files/editorconfig.ts";
import { decodeToRead } from "../files/encoding.ts";
import { ignoreTest } from "../files/ignore.ts";
import { Pace } from "../pace.ts";
import { holdsSecret } from "../secrets/content.ts";
import { isIgnored } from "../walk.ts";
import { shownPath } from "./disk-path.ts";
import { maxDiffedFileBytes } from "./limits.ts";
import { absent, absentFingerprint, fingerprint, isContent, type Version } from "./version.ts";

/** What a path holds on one side of a change. Without a copy, it has neither a fingerprint nor a version. */
export interface Side {
  fingerprint: string | undefined;
  read(): Version | undefined;
}

export interface Transition {
  path: string;
  before: Side;
  after: Side;
  notes?: Pick<ChangedPath, "permanent" | "reverted" | "obstacle" | "undone">;
}

/** A transition as people see it. A move stands for two, and has the `before` of the path that it came from. */
export interface Listed extends Transition {
  kind: ChangeKind;
  from?: string;
  /** Whether a .gitignore named it before these changes altered or removed that file. */
  wasIgnored(): boolean;
}

/** Who reads a list, and how much of it. */
export interface Audience {
  boundary: Boundary;
  policy: Policy;
  editor: EncodingSetting | undefined;
  maxFiles: number;
  maxDiffBytes: number;
}

const emptyFingerprint = fingerprint({ ...absent, kind: "file" });
const kinds: ChangeKind[] = ["created", "changed", "moved", "deleted"];

/** Sorted by path. A folder comes and goes with its files, so only an empty one is listed. */
export function classify(transitions: Transition[]): Listed[] {
  const parents = new Set(transitions.map(({ path }) => dirname(path)));
  const wasIgnored = formerIgnoreTest(transitions);
  const listed = transitions
    .filter((transition) => !(parents.has(transition.path) && isPlainFolder(transition)))
    .map(
      (transition): Listed => ({
        ...transition,
        kind: kindOfChange(transition),
        wasIgnored: () => wasIgnored(transition.path),
      }),
    );
  // Among files of equal content, one that kept its name is the likeliest to be the same.
  return pairMoves(pairMoves(listed, basename), () => "").sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Lists as much as the audience takes, with room for every kind, and counts the rest. */
export async function describe(all: Listed[], audience: Audience) {
  const { boundary, maxFiles, maxDiffBytes } = audience;
  const chosen = choose(all, maxFiles);
  const files: ChangedPath[] = [];
  const unlisted: ChangeCounts = { created: 0, changed: 0, moved: 0, deleted: 0 };
  const pace = new Pace();
  let diffBytes = 0;
  for (const entry of all) {
    if (pace.due) await pace.rest();
    const { kind, from, notes } = entry;
    if (!chosen.has(entry)) {
      unlisted[kind]++;
      continue;
    }
    const diff = diffBytes < maxDiffBytes ? await diffToShow(entry, audience) : undefined;
    diffBytes += diff?.length ?? 0;
    files.push({
      path: shownPath(boundary, entry.path),
      kind,
      from: from && shownPath(boundary, from),
      diff: diffBytes <= maxDiffBytes ? diff : undefined,
      ...notes,
    });
  }
  return { files, unlisted: chosen.size < all.length ? unlisted : undefined };
}

/** Undefined for what is not a text file. A missing file is an empty text. */
export function textOf(
  version: Version | undefined,
  path: string,
  editor?: EncodingSetting,
): string | undefined {
  if (version?.kind === "absent") return "";
  const showable = version?.kind === "file" && version.bytes.length <= maxDiffedFileBytes;
  return showable ? decodeToRead(version.bytes, () => declaredEncoding(path, editor))?.text : undefined;
}

export function isPlainFolder({ before, after }: Pick<Transition, "before" | "after">): boolean {
  return !isContent(before.fingerprint) && !isContent(after.fingerprint);
}

function formerIgnoreTest(transitions: Transition[]): (path: string) => boolean {
  let tests: ((path: string) => boolean)[] | undefined;
  return (path) => {
    tests ??= transitions
      .filter((file) => basename(file.path) === ".gitignore")
      .map((file) => ignoreTest(dirname(file.path), textOf(file.before.read(), file.path) ?? ""));
    return tests.some((ignores) => ignores(path));
  };
}

function kindOfChange({ before, after }: Transition): ChangeKind {
  if (after.fingerprint === absentFingerprint) return "deleted";
  return before.fingerprint === absentFingerprint ? "created" : "changed";
}

/** Joins each created file with a deleted one of the same content, notes and `nameKey`. */
function pairMoves(listed: Listed[], nameKey: (path: string) => string): Listed[] {
  const keyOf = ({ path, notes }: Listed, { fingerprint: content }: Side) =>
    content?.startsWith("file") && content !== emptyFingerprint
      ? [content, notes?.obstacle, notes?.undone, nameKey(path)].join()
      : undefined;
  const deleted = new Map<string | undefined, Listed[]>();
  for (const entry of listed.filter(({ kind }) => kind === "deleted")) {
    const key = keyOf(entry, entry.before);
    if (key) deleted.get(key)?.push(entry) ?? deleted.set(key, [entry]);
  }
  const sources = new Set<Listed>();
  const paired = listed.map((entry): Listed => {
    const source = entry.kind === "created" ? deleted.get(keyOf(entry, entry.after))?.pop() : undefined;
    if (!source) return entry;
    sources.add(source);
    return { ...entry, kind: "moved", from: source.path, before: source.before };
  });
  return paired.filter((entry) => !sources.has(entry));
}

/** Files with an obstacle come first. The kinds then take turns. */
function choose(all: Listed[], room: number): Set<Listed> {
  if (all.length <= room) return new Set(all);
  const chosen = new Set(all.filter(({ notes }) => notes?.obstacle).slice(0, room));
  const byKind = kinds.map((kind) => all.filter((entry) => entry.kind === kind));
  for (let index = 0; chosen.size < room; index++) {
    for (const entry of byKind.map((entries) => entries[index]))
      if (entry && chosen.size < room) chosen.add(entry);
  }
  return chosen;
}

/** Diffs leave this machine, so there is none for a file that is ignored, is a secret or may not be read. */
async function diffToShow(
  { path, kind, before, after, wasIgnored }: Listed,
  { boundary, policy, editor }: Audience,
) {
  const target = boundary.locate(path);
  if (before.fingerprint === after.fingerprint || !target.folder) return undefined;
  // A rule that lets the model read a secret does not give it to other devices.
  if (!policy.isOpen(target) || boundary.isSecret(target)) return undefined;
  if (isIgnored(target.folder, target.name) || wasIgnored()) return undefined;
  const [oldText, newText] = [textOf(before.read(), path, editor), textOf(after.read(), path, editor)];
  if (oldText === undefined || newText === undefined) return undefined;
  // The file that is there now may no longer hold what these versions did.
  if (holdsSecret(oldText) || holdsSecret(newText)) return undefined;
  const shown = shownPath(boundary, path);
  return unifiedDiff(
    shown,
    kind === "created" ? undefined : oldText,
    kind === "deleted" ? undefined : newText,
  );
}
