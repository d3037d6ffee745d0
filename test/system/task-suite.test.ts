import { afterEach, expect, test } from "vitest";
import { passes } from "../../bench/tasks/judge.ts";
import { tasks } from "../../bench/tasks/tasks.ts";
import { cleanUp, tempDir } from "../support/cleanup.ts";

afterEach(cleanUp);

test.each(tasks)("the check of $name tells done from not done", async (task) => {
  const { files = task.files, answer = "Done." } = task.solution;
  expect(passes(task, await tempDir(task.files), "Done.")).toBe(false);
  expect(passes(task, await tempDir(files), answer)).toBe(true);
});
