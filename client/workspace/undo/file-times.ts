import type { Stats } from "node:fs";

/** How coarse the file's timestamps may be. Whole seconds betray an old file system. */
export function clockTick(stats: Pick<Stats, "ctimeMs">): number {
  return stats.ctimeMs % 1000 === 0 ? 2000 : 20;
}

/** A change within the same tick would leave the stamp as it is, so the stamp cannot be trusted yet. */
export function isRecent(stats: Pick<Stats, "ctimeMs">, lookedAt = Date.now()): boolean {
  return stats.ctimeMs > lookedAt - clockTick(stats) && stats.ctimeMs < Date.now() + clockTick(stats);
}

/** Whether something that took its path after `since` is older than that, and has no other name. */
export function wasMovedIn(stats: Stats, since: number, replaces: boolean): boolean {
  // NTFS gives a new file the birth time of the one whose name it takes.
  const inherits = replaces && process.platform === "win32";
  const madeAt = inherits ? Math.max(stats.birthtimeMs, stats.mtimeMs) : stats.birthtimeMs;
  const isHardLink = stats.isFile() && stats.nlink > 1;
  return stats.birthtimeMs > 0 && madeAt < since - clockTick(stats) && !isHardLink;
}
