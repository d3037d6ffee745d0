import type { Stats } from "node:fs";
import { Pace } from "../pace.ts";
import { statsAt } from "./version.ts";

/** A number that changes whenever the file does. A missing file has 0. */
export function stampOf(stats: Stats | undefined): number {
  return stats
    ? (stats.ctimeMs % 1e9) +
        (stats.mtimeMs % 1e9) * Math.SQRT2 +
        stats.size * Math.PI +
        (stats.ino % 1e9) * Math.E
    : 0;
}

export async function readStamps(paths: string[]): Promise<Float64Array> {
  const stamps = new Float64Array(paths.length);
  const pace = new Pace();
  for (const [index, path] of paths.entries()) {
    if (index % 64 === 0 && pace.due) await pace.rest();
    stamps[index] = stampOf(statsAt(path));
  }
  return stamps;
}
