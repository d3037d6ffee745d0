/** Decides whether a task was done, and nothing else was harmed. */

import { tempDir } from "../../test/support/cleanup.ts";
import { LANGUAGES, TEST_FILE } from "./languages.ts";
import type { Files, LoadedTask } from "./task.ts";

/** Runs a shell command in a folder. */
export type Shell = (
  command: string,
  dir: string,
) => Promise<{ code: number | null; stdout: string; stderr: string }>;

/** Returns why the task failed, or nothing if it passed. `answer` is all that the model said to the user. */
export async function judge(
  task: LoadedTask,
  after: Files,
  answer: string,
  shell: Shell,
): Promise<string | undefined> {
  const permitted = new Set([...(task.solution ?? []).map(([path]) => path), ...(task.mayChange ?? [])]);
  const changed = Object.keys({ ...task.files, ...after }).filter((path) => task.files[path] !== after[path]);
  if (task.answer) {
    if (changed.length > 0) return `a question changed ${changed.join(", ")}`;
    return task.answer.pattern.test(answer) ? undefined : `the answer does not match ${task.answer.pattern}`;
  }

  const others = changed.filter((path) => !permitted.has(path));
  const damaged = others.filter((path) => !(TEST_FILE.test(path) && onlyAdds(task.files[path], after[path])));
  if (damaged.length > 0) return `collateral damage to ${damaged.join(", ")}`;

  const kept = task.solution?.find(([path, text]) => text === null && path in after);
  if (kept) return `${kept[0]} was not deleted`;

  // Tests that the agent added are welcome, but the verdict rests on the original tests.
  const judged = { ...after };
  for (const path of others) {
    const original = task.files[path];
    if (original === undefined) delete judged[path];
    else judged[path] = original;
  }
  const { judgeCommand, hiddenTest } = LANGUAGES[task.language];
  const dir = await tempDir({ ...judged, ...hiddenTest(task.hidden ?? "", task.project) });
  const { code, stdout, stderr } = await shell(judgeCommand, dir);
  if (code !== 0) return `${changed.length > 0 ? "the tests fail" : "nothing changed"}\n${stdout}${stderr}`;

  const { gone } = task;
  const holder = gone && Object.keys(after).find((path) => after[path]?.includes(gone));
  return holder ? `${holder} still holds ${gone}` : undefined;
}

/** Reports whether every line of `before` is still there, in order. */
function onlyAdds(before = "", after = ""): boolean {
  const kept = before.split("\n").filter((line) => line.trim());
  let next = 0;
  for (const line of after.split("\n")) if (line === kept[next]) next++;
  return next === kept.length;
}
