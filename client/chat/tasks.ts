// A task is a conversation whose tools a worker runs. The host derives its state.

import type { Conversation, Task, TaskState } from "../link/protocol.gen.ts";
import type { Words } from "./words/words.ts";

/** The states of a task that was neither merged nor discarded. What waits for the user comes first. */
const openStates: TaskState[] = ["needs_you", "ready", "failed", "working"];

export function isOpen(task: Task | null | undefined): boolean {
  return openStates.includes(task?.state as TaskState);
}

/** The open tasks of a list, by state. A state that no task has is left out. */
export function groupTasks<Row extends Pick<Conversation, "task">>(rows: Row[]) {
  return openStates
    .map((state) => ({ state, tasks: rows.filter(({ task }) => task?.state === state) }))
    .filter(({ tasks }) => tasks.length > 0);
}

/** How a task's work can be taken. Work on a repository that was sent goes back to the sender instead. */
export function mergeLabel(
  { sent, branch }: Task,
  into: string | undefined,
  words: Words,
): string | undefined {
  if (sent) return undefined;
  if (!branch) return words.keepTask;
  return into ? words.mergeTaskInto(into) : words.mergeTask;
}

export function discardQuestion({ branch }: Task, words: Words): string {
  return branch ? words.confirmDiscardBranch(branch) : words.confirmDiscardInPlace;
}
