// A large ignored folder may hold the user's data. It is not watched, but what a command line names in it can be.

import type { Stats } from "node:fs";
import { stampOf } from "../files/stamp.ts";
import type { ToolContext } from "../tools/context.ts";
import { maxCopiedFileBytes } from "./limits.ts";
import { type Command, pathsNamedBy } from "./outputs.ts";
import type { Difference } from "./snapshot.ts";
import { readVersion, statsAt } from "./version.ts";

/** Copies the unwatched files that a command names. The function returned tells which have changed since. */
export async function copyNamedFiles(
  { boundary, snapshot, terminals }: ToolContext,
  command: Command,
): Promise<() => Difference[]> {
  const named = await pathsNamedBy(command, terminals.shell.posix);
  let room = maxCopiedFileBytes;
  const copies = named
    .filter((path) => snapshot.isUnwatched(path) && !boundary.isState(path))
    .map((path) => {
      const stats = statsAt(path);
      const version = versionOf(path, stats, room);
      room -= version?.bytes.length ?? 0;
      return { path, stats, version };
    });

  return () =>
    copies.flatMap(({ path, stats, version }) => {
      const now = statsAt(path);
      if (stampOf(now) === stampOf(stats)) return [];
      return {
        path,
        relinked: now?.ino !== stats?.ino,
        size: stats?.size ?? 0,
        before: () => version,
        after: () => versionOf(path, now, maxCopiedFileBytes),
      };
    });
}

/** A folder has no copy, since what it holds is unknown. */
function versionOf(path: string, stats: Stats | undefined, maxBytes: number) {
  return stats?.isDirectory() ? undefined : readVersion(path, stats, maxBytes);
}
