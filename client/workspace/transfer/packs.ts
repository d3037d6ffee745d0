// Git data travels as a pack: one file that holds the objects which the other side lacks.

import { closeSync, createReadStream, createWriteStream, openSync, readSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { uploadChunkBytes } from "../../link/protocol.gen.ts";
import { ProblemError } from "../../link/wording.ts";
import { type Git, listInput } from "./git.ts";
import { commitNamed } from "./objects.ts";
import { transferProblem } from "./problems.ts";

const checksumBytes = 20;

/** Those of the commits that this repository has. */
export function knownHere(git: Git, commits: string[]): Promise<string[]> {
  // With `--missing`, a partial clone does not ask its remote for what it lacks.
  const args = ["rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin"];
  return git.lines(args, listInput(commits));
}

/** The arguments of `git rev-list` for what `tip` adds to some commits that this repository has. */
export function beyond(tip: string, known: string[]): string[] {
  return [tip, ...known.map((commit) => `^${commit}`)];
}

/** Writes what a repository that has the commits `known` needs in order to have `tip`. */
export async function writePack(git: Git, file: string, tip: string, known: string[]): Promise<void> {
  // Two snapshots share no history, and only `--shallow` makes git compare the files of unrelated commits.
  const args = [
    "pack-objects",
    "--quiet",
    "--stdout",
    "--revs",
    "--thin",
    "--shallow",
    "--no-sparse",
    "--no-use-bitmap-index",
    "--delta-base-offset",
  ];
  await pipeline(git.stream(args, listInput(beyond(tip, known))), createWriteStream(file, { mode: 0o600 }));
}

/**
 * Adds a pack from another machine to the repository. Git checks each object as `git fsck` does, which refuses
 * names such as `..` and `.git`. It throws unless the repository then has all of `tip`.
 */
export async function readPack(git: Git, file: string, tip: string, known: string[]): Promise<void> {
  try {
    await git.bytes(["index-pack", "--stdin", "--fix-thin", "--strict"], { input: createReadStream(file) });
    await git.bytes(["rev-list", "--objects", "--quiet", "--stdin"], listInput(beyond(tip, known)));
  } catch (error) {
    const detail = error instanceof ProblemError ? error.problem.args?.detail : undefined;
    throw detail ? transferProblem("transfer_damaged", { detail }) : error;
  }
  if ((await commitNamed(git, tip)) !== tip) throw transferProblem("transfer_damaged", { detail: tip });
}

/** A pack ends with a checksum of all that comes before. */
export function describePack(file: string): { checksum: string; size: number } {
  const { size } = statSync(file);
  return { checksum: readPiece(file, size - checksumBytes).toString("hex"), size };
}

export function readPiece(path: string, offset: number): Buffer {
  const file = openSync(path, "r");
  try {
    const piece = Buffer.allocUnsafe(uploadChunkBytes);
    return piece.subarray(0, readSync(file, piece, 0, piece.length, offset));
  } finally {
    closeSync(file);
  }
}
