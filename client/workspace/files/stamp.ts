import type { Stats } from "node:fs";

/**
 * A number that changes whenever the file does, and is 0 for a missing one. The irrational weights
 * keep a change in one field from cancelling out a change in another.
 * It is also sent to a thread as text, so it uses nothing from outside itself.
 */
export function stampOf(stats: Stats | undefined): number {
  if (!stats) return 0;
  const times = (stats.ctimeMs % 1e9) + (stats.mtimeMs % 1e9) * Math.SQRT2;
  return times + stats.size * Math.PI + (stats.ino % 1e9) * Math.E;
}
