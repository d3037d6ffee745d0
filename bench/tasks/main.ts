/** Gives the tasks to one agent on one real model, and reports passes and model time. */

import { createHash } from "node:crypto";
import { cp, mkdir, writeFile } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { PRETRAINED } from "../../test/support/pretrained.ts";
import { dist } from "../../test/support/programs.ts";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { AGENTS } from "./agents.ts";
import { attempt, newRun, type Setup, standingRequest } from "./attempt.ts";
import { modelSeconds } from "./meter.ts";
import { query, startServer } from "./server.ts";
import { load, SETS } from "./suite.ts";
import type { LoadedTask } from "./task.ts";
import { transcript } from "./transcript.ts";

const { values: flags, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    agent: { type: "string", default: "ours" },
    model: { type: "string", default: "smollm3" },
    openai: { type: "string" },
    threads: { type: "string", default: "1" },
    set: { type: "string", default: "tuning" },
    build: { type: "string", default: dist("") },
    quixbugs: { type: "string", default: process.env.MYAI_QUIXBUGS ?? "" },
    out: { type: "string" },
    reveal: { type: "boolean", default: false },
  },
});

function oneOf<Key extends string>(flag: "agent" | "model" | "set", choices: Record<Key, unknown>): Key {
  if (Object.hasOwn(choices, flags[flag])) return flags[flag] as Key;
  throw new Error(`--${flag} is one of ${Object.keys(choices).join(", ")}, not ${flags[flag]}.`);
}

/** A name chooses every task whose name starts with it. Tasks run in the order of the names. */
function chosenTasks(): LoadedTask[] {
  const set = oneOf("set", SETS);
  const chosen = (names.length > 0 ? names : [""]).flatMap((start) => {
    const matches = SETS[set].filter(({ name }) => name.startsWith(start));
    if (matches.length === 0) throw new Error(`The ${set} set has no task whose name starts with ${start}.`);
    return matches;
  });
  return [...new Set(chosen)].map((task) => load(task, set, flags.quixbugs || undefined));
}

/** Copies the programs, so that they can be rebuilt during a run. */
async function copyBuild(): Promise<string> {
  const copy = await tempDir();
  const filter = (path: string) => !/^(bench|stage|release|goreleaser)$/.test(relative(flags.build, path));
  if (flags.agent === "ours") await cp(flags.build, copy, { recursive: true, filter });
  return copy;
}

/** Names the weights and the chat template, on which every reply depends. */
async function modelId(server: string): Promise<string> {
  const props = await query<{ model_path: string; chat_template: string }>(`${server}/props`);
  const template = createHash("sha256").update(props.chat_template).digest("hex");
  return `${basename(props.model_path, ".gguf")}-${template.slice(0, 8)}`;
}

function printRow(name: string, cells: (string | number)[], end = ""): void {
  const columns = cells.map((cell) => String(cell).padStart(10)).join("");
  console.log(`${name.padEnd(24)}${columns}  ${end}`.trimEnd());
}

async function main(): Promise<void> {
  const agent = AGENTS[oneOf("agent", AGENTS)];
  const tasks = chosenTasks();
  const build = await copyBuild();
  const server =
    flags.openai?.replace(/(\/v1)?\/?$/, "") ??
    (await startServer(oneOf("model", PRETRAINED), flags.threads));
  const model = await modelId(server);
  const setup: Setup = { agent, build, server, cacheDir: join(toolsDir, "tasks", "replies", model) };
  const out = resolve(flags.out ?? dist(`bench/tasks/${flags.agent}-${model}`), flags.set);
  await mkdir(out, { recursive: true });
  const standing = await standingRequest(setup);
  const run = await newRun(setup);

  const total = { passed: 0, requests: 0, read: 0, written: 0 };
  const cells = (score: typeof total) => [...Object.values(score), modelSeconds(score).toFixed(0)];
  console.log(`${flags.agent} on ${model}, ${flags.set} set. Transcripts are in ${out}`);
  printRow("task", ["passed", "requests", "read", "written", "model s"]);
  for (const [index, task] of tasks.entries()) {
    const result = await attempt(run, task, standing);
    await writeFile(join(out, `${task.name}.txt`), transcript(task, result));
    await writeFile(join(out, `${task.name}.log`), result.output);
    const answered = result.exchanges.filter(({ reply }) => reply);
    const score = {
      passed: Number(!result.failure),
      requests: answered.length,
      read: answered.reduce((sum, { read }) => sum + read, 0),
      written: answered.reduce((sum, { reply }) => sum + (reply?.written ?? 0), 0),
    };
    for (const key of Object.keys(total) as (keyof typeof total)[]) total[key] += score[key];
    if (task.set === "tuning" || flags.reveal)
      printRow(task.name, cells(score), result.failure?.split("\n")[0]);
    else console.log(`${index + 1} of ${tasks.length} done`);
  }
  const perPass =
    total.passed > 0 ? `${(modelSeconds(total) / total.passed).toFixed(0)} s of model time a pass` : "";
  printRow(`all ${tasks.length}`, cells(total), perPass);
}

for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => cleanUp().finally(() => process.exit(1)));
await main()
  .catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  })
  .finally(cleanUp);
