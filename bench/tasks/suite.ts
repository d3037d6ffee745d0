/** The two sets of tasks. */

import { loadQuixBug } from "./quixbugs.ts";
import { type LoadedTask, loadTask, type SetName, type Task } from "./task.ts";
import { heldOut } from "./testdata/held-out/tasks.ts";
import { tuning } from "./testdata/tuning/tasks.ts";

export const SETS: Record<SetName, Task[]> = { tuning, "held-out": heldOut };

/** `quixBugsDir` is a git directory of QuixBugs. Without one, a task that needs QuixBugs clones it. */
export function load(task: Task, set: SetName, quixBugsDir?: string): LoadedTask {
  return task.quixBugs ? { ...task, set, ...loadQuixBug(task.quixBugs, quixBugsDir) } : loadTask(task, set);
}
