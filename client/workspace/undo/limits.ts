// docs/limits.md lists these.

import { mebibyte } from "../limits.ts";

/** The copies from which a command's changes are undone. */
export const maxCopiedFileBytes = 64 * mebibyte;
export const maxCopiedBytes = 256 * mebibyte;
/** An ignored folder with more entries is not watched. */
export const maxIgnoredEntries = 200;
/** How many `cd` commands of one line are followed, to find what it names in such a folder. */
export const maxFollowedFolders = 4;
/** Past this many files and folders, no further folder is watched. */
export const maxWatchedEntries = 300_000;
export const maxTurnBytes = 256 * mebibyte;
export const maxCheckpointBytes = 512 * mebibyte;
export const maxCheckpointTurns = 200;
/** What a screen lists of a review or a preview. */
export const maxReviewedFiles = 1000;
export const maxDiffedFileBytes = 8 * mebibyte;
