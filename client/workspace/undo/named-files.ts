// A large ignored folder may hold the user's data. It is not watched, but what a command line names in it can be.

import { readdirSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { inHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { stampOf } from "../files/stamp.ts";
import type { ToolContext } from "../tools/context.ts";
import { wasMovedIn } from "./file-times.ts";
import { maxCopiedFileBytes } from "./limits.ts";
import { type Command, pathsNamedBy } from "./outputs.ts";
import type { Difference } from "./snapshot.ts";
import { absent, readVersion, statsAt } from "./version.ts";

interface Listing {
  folder: string;
  stats: Stats;
  names: string[];
}

/**
 * Copies the unwatched files that a command names, and lists the folders that it names or names something in.
 * The function returned adds to the watched changes those to these files, and whatever else has left these folders.
 */
export async function watchNamedFiles(
  context: ToolContext,
  command: Command,
): Promise<(watched: Difference[]) => Difference[]> {
  const { boundary, snapshot } = context;
  const mayHoldData = (path: string) =>
    snapshot.isUnwatched(path) && !inHeavyFolder(boundary.locate(path).name) && !boundary.isState(path);
  const named = await realPathsNamedBy(context, command);
  const files = new Set(named.filter(mayHoldData));
  const folders = [...new Set(named.flatMap((path) => [path, dirname(path)]))];
  const findChanges = copyFiles([...files]);
  const listings = folders
    .filter((folder) => mayHoldData(join(folder, "entry")))
    .flatMap((folder) => listingOf(folder) ?? []);

  return (watched) => {
    const changed = findChanges();
    const removed = listings.flatMap(findRemoved).filter(({ path }) => !files.has(path));
    const seen = [...changed, ...removed];
    // Of an unwatched folder, the snapshot knows only that its entries changed. These changes say how.
    const parents = new Set(seen.map(({ path }) => dirname(path)));
    const explained = listings
      .filter(({ folder, stats }) => parents.has(folder) && isSameFolder(stats, statsAt(folder)))
      .map(({ folder }) => folder);
    return [...watched.filter(({ path }) => !explained.includes(path)), ...seen];
  };
}

/** A link stands for itself, and for what it leads to. */
async function realPathsNamedBy({ boundary, terminals }: ToolContext, command: Command): Promise<string[]> {
  const real = (path: string) => boundary.resolve(path).real;
  return (await pathsNamedBy(command, terminals.shell.posix)).flatMap(
    (path) => attempt(() => [join(real(dirname(path)), basename(path)), real(path)]) ?? [],
  );
}

/** The function returned tells which have changed since. */
function copyFiles(paths: string[]): () => Difference[] {
  const copiedAt = Date.now();
  let room = maxCopiedFileBytes;
  const copies = paths.map((path) => {
    const stats = statsAt(path);
    // A folder has no copy, since what it holds is unknown.
    const version = stats?.isDirectory() ? undefined : readVersion(path, stats, room);
    room -= version?.bytes.length ?? 0;
    return { path, stats, version };
  });

  return () =>
    copies.flatMap(({ path, stats, version }) => {
      const now = statsAt(path);
      if (stampOf(now) === stampOf(stats) || isSameFolder(stats, now)) return [];
      const relinked = now?.ino !== stats?.ino;
      return {
        path,
        relinked,
        fromUnwatched: relinked && now && wasMovedIn(now, copiedAt, stats !== undefined),
        size: stats?.size ?? 0,
        before: () => version,
        after: () => readVersion(path, now),
      };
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

/** The entries that have gone since, unless the folder went with them. */
function findRemoved({ folder, stats, names }: Listing): Difference[] {
  const now = stampOf(statsAt(folder)) === stampOf(stats) ? undefined : listingOf(folder);
  if (!now) return [];
  const left = new Set(now.names);
  const gone = { relinked: true, size: 0, before: () => undefined, after: () => absent };
  return names.filter((name) => !left.has(name)).map((name) => ({ ...gone, path: join(folder, name) }));
}
