// A large ignored folder may hold the user's data. It is not watched, but what a command line names in it can be.

import type { Stats } from "node:fs";
import { inHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { stampOf } from "../files/stamp.ts";
import type { ToolContext } from "../tools/context.ts";
import { maxCopiedFileBytes } from "./limits.ts";
import { type Command, pathsNamedBy } from "./outputs.ts";
import type { Difference } from "./snapshot.ts";
import { readVersion, statsAt } from "./version.ts";

/**
 * Copies the unwatched files that a command names. The function returned tells which have changed since.
 * A new file is left out, since it may have been made from others of which there is no copy.
 */
export async function copyNamedFiles(context: ToolContext, command: Command): Promise<() => Difference[]> {
  let room = maxCopiedFileBytes;
  const copies = (await unwatchedPaths(context, command)).flatMap((path) => {
    const stats = statsAt(path);
    const version = versionOf(path, stats, room);
    room -= version?.bytes.length ?? 0;
    return stats ? { path, stats, version } : [];
  });

  return () =>
    copies.flatMap(({ path, stats, version }) => {
      const now = statsAt(path);
      if (stampOf(now) === stampOf(stats) || (stats.isDirectory() && now?.isDirectory())) return [];
      return {
        path,
        relinked: now?.ino !== stats.ino,
        fromUnwatched: now !== undefined,
        size: stats.size,
        before: () => version,
        after: () => versionOf(path, now, maxCopiedFileBytes),
      };
    });
}

async function unwatchedPaths({ boundary, snapshot, terminals }: ToolContext, command: Command) {
  const targets = (await pathsNamedBy(command, terminals.shell.posix))
    .filter((path) => snapshot.isUnwatched(path))
    .flatMap((path) => attempt(() => boundary.resolve(path)) ?? [])
    .filter(
      ({ real, name }) => snapshot.isUnwatched(real) && !inHeavyFolder(name) && !boundary.isState(real),
    );
  return [...new Set(targets.map(({ real }) => real))];
}

/** A folder has no copy, since what it holds is unknown. */
function versionOf(path: string, stats: Stats | undefined, maxBytes: number) {
  return stats?.isDirectory() ? undefined : readVersion(path, stats, maxBytes);
}
