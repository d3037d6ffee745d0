import { spawnSync } from "node:child_process";
import type { Task } from "./tasks.ts";

const CHECK_TIMEOUT_MS = 10_000;

const PRELUDE = `
const assert = require("node:assert/strict");
const read = (path) => require("node:fs").readFileSync(path, "utf8");
const answer = read(0);
`;

/** Runs a task's check on a workspace and on the model's last message. */
export function passes(task: Task, workspace: string, answer: string): boolean {
  const options = { cwd: workspace, input: answer, timeout: CHECK_TIMEOUT_MS };
  return spawnSync(process.execPath, ["--eval", PRELUDE + task.check], options).status === 0;
}
