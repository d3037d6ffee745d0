/** Runs the tasks through the real host and myai-agent, and reports passes, steps and tokens. */

import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { LogEvent } from "@myai-relay/client/link/protocol.gen.ts";
import { cleanUp, defer, tempDir } from "../../test/support/cleanup.ts";
import { startPretrainedOllama } from "../../test/support/pretrained.ts";
import { dist, launch, makeAgent, startHost } from "../../test/support/programs.ts";
import { passes } from "./judge.ts";
import { type Task, tasks } from "./tasks.ts";

const ALLOWED = "write_file,edit_file,run_command(node *)";
const LOG_DIR = dist("bench/tasks");

const { values: flags, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    ollama: { type: "string" },
    openai: { type: "string" },
    model: { type: "string" },
    steps: { type: "string", default: "12" },
  },
});

interface Score {
  passed: number;
  steps: number;
  failedCalls: number;
  promptTokens: number;
  outputTokens: number;
}

/** Without a server named, the small pretrained model serves. */
async function hostFlags(): Promise<string[]> {
  const model = flags.model ? ["--model", flags.model] : [];
  if (flags.openai) return ["--openai", flags.openai, ...model];
  if (flags.ollama) return ["--ollama", flags.ollama, ...model];
  const ollama = await startPretrainedOllama();
  defer(ollama.stop);
  return ["--ollama", ollama.url];
}

type Agent = Awaited<ReturnType<typeof makeAgent>>;

async function attempt(task: Task, { stateDir, workspace }: Agent): Promise<Score & { end: string }> {
  // The workspace's path is in the system prompt. Keeping it lets every task start from the server's cache.
  await rm(workspace, { recursive: true });
  await rename(await tempDir(task.files), workspace);
  const args = ["--state-dir", stateDir, "--workspace", workspace, "--allow", ALLOWED, "--json", task.prompt];
  const { stdout, stderr } = await launch(dist("myai-agent"), args).exited;
  await writeFile(join(LOG_DIR, `${task.name}.jsonl`), stdout);
  const events: LogEvent[] = stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  const steps = events.filter((event) => event.type === "assistant");
  const end = events.findLast((event) => event.type === "turn_end");
  return {
    passed: Number(passes(task, workspace, steps.at(-1)?.text ?? "")),
    steps: steps.length,
    failedCalls: events.filter((event) => event.type === "tool_result" && event.status !== "ok").length,
    promptTokens: steps.reduce((sum, { usage }) => sum + usage.promptTokens, 0),
    outputTokens: steps.reduce((sum, { usage }) => sum + usage.outputTokens, 0),
    end: end && end.reason !== "failed" ? end.reason : stderr.trim(),
  };
}

function printRow(name: string, cells: (string | number)[], end = ""): void {
  console.log(
    `${name.padEnd(20)}${cells.map((cell) => String(cell).padStart(14)).join("")}  ${end}`.trimEnd(),
  );
}

async function main(): Promise<void> {
  const unknown = names.find((name) => !tasks.some((task) => task.name === name));
  if (unknown) throw new Error(`There is no task ${unknown}: see bench/tasks/tasks.ts.`);
  const chosen = tasks.filter(({ name }) => names.length === 0 || names.includes(name));
  await mkdir(LOG_DIR, { recursive: true });
  const host = await startHost({ args: await hostFlags(), config: `step_limit = ${Number(flags.steps)}` });
  const agent = await makeAgent();
  await agent.run("--connect", await host.pair());

  const total: Score = { passed: 0, steps: 0, failedCalls: 0, promptTokens: 0, outputTokens: 0 };
  printRow("task", ["passed", "steps", "failed calls", "tokens read", "written"], "end");
  for (const task of chosen) {
    const { end, ...score } = await attempt(task, agent);
    printRow(task.name, Object.values(score), end);
    for (const key of Object.keys(total) as (keyof Score)[]) total[key] += score[key];
  }
  printRow(`all ${chosen.length}`, Object.values(total), `events are in ${LOG_DIR}`);
}

for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => cleanUp().finally(() => process.exit(1)));
await main().finally(cleanUp);
