import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { below } from "../files/paths.ts";
import { mebibyte } from "../limits.ts";
import { findProgram } from "../shell/launch.ts";
import { maxCopiedFileBytes } from "./limits.ts";

/** A file that git tracks is copied before an untracked one unless it is this many times larger. */
const trackedAdvantage = 64;
const gitLimits = { timeout: 5000, maxBuffer: 64 * mebibyte };

/** The files to copy within a budget of bytes: all if they fit, and else the small and the tracked ones. */
export async function chooseCopies<File extends { path: string; size: number }>(
  files: File[],
  budget: number,
  roots: string[],
): Promise<File[]> {
  const eligible = files.filter(({ size }) => size <= maxCopiedFileBytes);
  if (eligible.reduce((total, { size }) => total + size, 0) <= budget) return eligible;
  const tracked = new Set((await Promise.all(roots.map(trackedFiles))).flat());
  const ranked = eligible
    .map((file) => ({ file, cost: file.size / (tracked.has(file.path) ? trackedAdvantage : 1) }))
    .sort((a, b) => a.cost - b.cost);
  let room = budget;
  return ranked.flatMap(({ file }) => {
    if (file.size > room) return [];
    room -= file.size;
    return [file];
  });
}

/** Without git or a repository, there are none. A repository's settings could name a monitor for git to start. */
async function trackedFiles(root: string): Promise<string[]> {
  const git = findProgram("git");
  if (!git) return [];
  const args = ["-C", root, "-c", "core.fsmonitor=false", "ls-files", "-z"];
  const { stdout } = await promisify(execFile)(git, args, gitLimits).catch(() => ({ stdout: "" }));
  return stdout.split("\0").map((name) => below(root, name));
}
