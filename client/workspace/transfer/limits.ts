// docs/limits.md lists these.

import { mebibyte } from "../limits.ts";

/** The files that one send or one fetch adds to what the other side has, before compression. */
export const maxSentBytes = 512 * mebibyte;
export const maxSentFileBytes = 100 * mebibyte;
/** Compression adds a little to what it cannot shrink, and the pack also holds the names. */
export const maxPackBytes = maxSentBytes + 64 * mebibyte;
/** A worker takes this many sends at once, and as many fetches. */
export const maxPacksAtOnce = 16;
/** How long a worker keeps a part of a pack, and how long a transfer waits for a worker that has gone. */
export const idlePackMillis = 10 * 60_000;
export const workerPatienceMillis = 60_000;
/** What git may print in answer to one question, such as the list of a repository's files. */
export const maxGitOutputBytes = 128 * mebibyte;
export const maxTaskCommits = 1000;
export const maxAppliedFiles = 10_000;
/** The old and the new contents of the files that are applied at once. Undo keeps the old ones. */
export const maxAppliedBytes = 256 * mebibyte;
