// docs/limits.md lists these. The number of tasks at once is `maxTasksAtOnce` of the protocol.

import { mebibyte } from "../workspace/limits.ts";

export const gibibyte = 1024 * mebibyte;
export const dayMillis = 86_400_000;

/** Each folder takes a connection to the host. */
export const maxServedFolders = 32;
/** All worktrees and sent repositories together. */
export const maxTaskDiskBytes = 50 * gibibyte;
/** No task begins that would leave the disk with less. */
export const minFreeDiskBytes = 512 * mebibyte;
/** A task that has been idle for this long gives up its worktree, if its branch holds all of its work. */
export const idleWorktreeMillis = 7 * dayMillis;
/** How long a task that ended or lost its conversation is remembered, and a sent repository that has no task is kept. */
export const closedTaskMillis = 30 * dayMillis;
/** An idle task gives up its memory and its sandbox after this long. */
export const idleWorkspaceMillis = 60_000;
/** The same, for a task that has left a command running in the background. */
export const idleBackgroundMillis = 3_600_000;
