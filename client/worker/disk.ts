import { lstat, readdir, statfs } from "node:fs/promises";
import { join } from "node:path";
import { mebibyte } from "../workspace/limits.ts";
import { gibibyte, maxTaskDiskBytes, minFreeDiskBytes } from "./limits.ts";
import { workerProblem } from "./problems.ts";

/** The bytes of the files under a folder. It follows no link, and skips what it cannot read. */
export async function sizeOf(folder: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files = entries.filter((entry) => entry.isFile());
  const stats = await Promise.all(files.map(({ name }) => lstat(join(folder, name)).catch(() => undefined)));
  let total = stats.reduce((sum, file) => sum + (file?.size ?? 0), 0);
  for (const entry of entries) if (entry.isDirectory()) total += await sizeOf(join(folder, entry.name));
  return total;
}

/** Throws unless `folder`, whose tasks take `used` bytes, has room for `more`. */
export async function checkRoom(folder: string, used: number, more: number): Promise<void> {
  if (used + more > maxTaskDiskBytes)
    throw workerProblem("worker_disk_limit", { limit: maxTaskDiskBytes / gibibyte, folder });
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize - more < minFreeDiskBytes)
    throw workerProblem("worker_disk_full", { limit: minFreeDiskBytes / mebibyte });
}
