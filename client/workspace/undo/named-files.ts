// A large ignored folder may hold the user's data. It is not watched, but what a command line names in it can be.

import { readdirSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { inHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { stampOf } from "../files/stamp.ts";
import type { ToolContext } from "../tools/context.ts";
import { wasMovedIn } from "./file-times.ts";
import type { Journal } from "./journal.ts";
import { maxCopiedFileBytes } from "./limits.ts";
import { type Command, pathsNamedBy } from "./outputs.ts";
import type { Difference } from "./snapshot.ts";
import { absent, readVersion, statsAt, type Version } from "./version.ts";

interface NamedFile {
  path: string;
  stats: Stats | undefined;
  version: Version | undefined;
}

interface Listing {
  folder: string;
  stats: Stats;
  names: string[];
}

/** The new paths of each turn. Undo leaves them, since they may have been made from files of which there is no copy. */
const madeByTurn = new WeakMap<Journal, Set<string>>();

/**
 * Copies the unwatched files that a command names or that its turn has changed, and lists the folders around the named ones.
 * The function returned adds to the watched changes those to these files, and whatever else has left these folders.
 */
export async function watchNamedFiles(
  context: ToolContext,
  command: Command,
): Promise<(watched: Difference[]) => Difference[]> {
  const { boundary, snapshot } = context;
  const journal = context.journal();
  const made = madeByTurn.get(journal) ?? new Set();
  madeByTurn.set(journal, made);
  const mayHoldData = (path: string) =>
    snapshot.isUnwatched(path) && !inHeavyFolder(boundary.locate(path).name) && !boundary.isState(path);
  const named = await realPathsNamedBy(context, command);
  const recorded = [...journal.histories].flatMap(([path, { found }]) => (found ? path : []));
  const files = new Set([...named, ...recorded].filter((path) => mayHoldData(path) && !made.has(path)));
  const copiedAt = Date.now();
  const copies = copyFiles([...files]);
  const listings = [...new Set(named.flatMap((path) => [path, dirname(path)]))]
    .filter((folder) => mayHoldData(join(folder, "entry")))
    .flatMap((folder) => listingOf(folder) ?? []);

  const changeTo = ({ path, stats, version }: NamedFile): Difference | undefined => {
    const now = statsAt(path);
    if (stampOf(now) === stampOf(stats) || isSameFolder(stats, now)) return undefined;
    const relinked = now?.ino !== stats?.ino;
    const fromUnwatched = relinked && now && wasMovedIn(now, copiedAt, stats !== undefined);
    if (!stats && !journal.histories.has(path)) {
      if (!fromUnwatched) made.add(path);
      if (!fromUnwatched || now.isDirectory()) return undefined;
    }
    const size = stats?.size ?? 0;
    return {
      path,
      relinked,
      fromUnwatched,
      size,
      before: () => version,
      after: () => readVersion(path, now),
    };
  };

  return (watched) => {
    const changed = copies.flatMap((copy) => changeTo(copy) ?? []);
    const seen = new Set(changed.map(({ path }) => path));
    const parents = new Set([...seen].map(dirname));
    const compared = listings.flatMap((listing) => compare(listing) ?? []);
    const removed = compared.flatMap(({ gone }) => gone).filter((path) => !seen.has(path) && !made.has(path));
    // Of an unwatched folder, the snapshot knows only that its entries changed. These changes say how.
    const explained = compared
      .filter(
        ({ folder, isSame, added }) => isSame && parents.has(folder) && added.every((path) => seen.has(path)),
      )
      .map(({ folder }) => folder);
    return [
      ...watched.filter(({ path }) => !explained.includes(path)),
      ...changed,
      ...removed.map(uncopiedRemoval),
    ];
  };
}

/** A link stands for itself, and for what it leads to. */
async function realPathsNamedBy({ boundary, terminals }: ToolContext, command: Command): Promise<string[]> {
  const real = (path: string) => attempt(() => boundary.resolve(path).real);
  const paths = [...new Set(await pathsNamedBy(command, terminals.shell.posix))];
  const parents = new Map([...new Set(paths.map(dirname))].map((folder) => [folder, real(folder)]));
  return paths.flatMap((path) => {
    const parent = parents.get(dirname(path));
    if (!parent) return [];
    const own = join(parent, basename(path));
    const stats = statsAt(own);
    const target = (stats && real(own)) ?? own;
    return stats?.isSymbolicLink() ? [own, target] : target;
  });
}

function copyFiles(paths: string[]): NamedFile[] {
  let room = maxCopiedFileBytes;
  return paths.map((path) => {
    const stats = statsAt(path);
    // A folder has no copy, since what it holds is unknown.
    const version = stats?.isDirectory() ? undefined : readVersion(path, stats, room);
    room -= version?.bytes.length ?? 0;
    return { path, stats, version };
  });
}

function isSameFolder(before: Stats | undefined, after: Stats | undefined): boolean {
  if (!before?.isDirectory() || !after?.isDirectory()) return false;
  // A new folder often gets the inode of one that was just removed.
  return before.ino === after.ino && before.birthtimeMs === after.birthtimeMs;
}

function listingOf(folder: string): Listing | undefined {
  const stats = statsAt(folder);
  return stats?.isDirectory() ? attempt(() => ({ folder, stats, names: readdirSync(folder) })) : undefined;
}

/** Undefined if the folder is as it was, or is gone. */
function compare({ folder, stats, names }: Listing) {
  const now = stampOf(statsAt(folder)) === stampOf(stats) ? undefined : listingOf(folder);
  if (!now) return undefined;
  const without = (all: string[], others: Set<string>) =>
    all.filter((name) => !others.has(name)).map((name) => join(folder, name));
  return {
    folder,
    isSame: isSameFolder(stats, now.stats),
    gone: without(names, new Set(now.names)),
    added: without(now.names, new Set(names)),
  };
}

function uncopiedRemoval(path: string): Difference {
  return { path, relinked: true, size: 0, before: () => undefined, after: () => absent };
}
