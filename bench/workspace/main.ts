import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { promisify } from "node:util";
import { findSandbox } from "../../client/workspace/sandbox/sandbox.ts";
import { Workspace } from "../../client/workspace/workspace.ts";

const folders = 1000;
const filesPerFolder = 20;
const run = promisify(execFile);
const top = mkdtempSync(join(tmpdir(), "myai-bench-"));

type Call = (name: string, args: unknown) => Promise<string>;

function source(name: string, lines: number): string {
  return Array.from(
    { length: lines },
    (_, line) => `export const ${name}_${line} = compute(${line});\n`,
  ).join("");
}

function makeProject(root: string): void {
  for (let folder = 0; folder < folders; folder++) {
    const path = join(root, `package${folder % 30}`, `module${folder}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < filesPerFolder; file++) {
      writeFileSync(join(path, `file${file}.ts`), source(`value${folder}_${file}`, 60));
    }
  }
  writeFileSync(join(root, ".gitignore"), "node_modules/\ndist/\n*.log\n");
  writeFileSync(join(root, ".env"), "KEY=dummy\n");
  execFileSync("git", ["init", "--quiet"], { cwd: root });
  writeFileSync(join(root, "main.ts"), source("main", 500));
}

async function inWorkspace(root: string, job: (call: Call) => Promise<void>): Promise<void> {
  mkdirSync(root, { recursive: true });
  const rules = { allow: ["edit_file", "run_command", "unconfined(touch *)", "unconfined(true)"] };
  const workspace = new Workspace({ folders: [root], stateDir: join(top, "state"), rules, unattended: true });
  let calls = 0;
  await job(async (name, args) => {
    // Each call has a turn of its own, and so pays for a new checkpoint.
    const outcome = await workspace.run({
      conversation: "bench",
      id: String(++calls),
      turn: calls,
      name,
      args,
    });
    if (outcome.status !== "ok") throw new Error(`${name}: ${outcome.output}`);
    return outcome.output;
  }).finally(() => workspace.close());
}

async function time(job: () => unknown): Promise<number> {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

/** The median milliseconds of each job. They take turns, so that noise falls on all alike. */
async function medians(rounds: number, ...jobs: ((round: number) => unknown)[]): Promise<number[]> {
  const samples = jobs.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, job] of jobs.entries()) samples[index]?.push(await time(() => job(round)));
  }
  return samples.map((times) => times.sort((a, b) => a - b)[rounds >> 1] ?? 0);
}

function report(name: string, value: number, unit: string, target?: number): void {
  const verdict =
    target === undefined ? "" : `target ${target} ${unit}: ${value <= target ? "met" : "MISSED"}`;
  console.log(`${name.padEnd(56)}${value.toFixed(2).padStart(9)} ${unit.padEnd(4)}${verdict}`);
}

async function fileTools(root: string, call: Call): Promise<void> {
  const [read = 0] = await medians(201, () => call("read_file", { path: "main.ts" }));
  report("read_file, 500 lines", read, "ms", 5);
  const [edit = 0] = await medians(201, (round) =>
    call("edit_file", { path: "main.ts", old_string: `compute(${round})`, new_string: `derive(${round})` }),
  );
  report("edit_file, with its diff, checkpoint and sync to disk", edit, "ms", 5);
  if (!readFileSync(join(root, "main.ts"), "utf8").includes("derive(200)"))
    throw new Error("An edit was lost.");

  const pattern = "value77_\\d+_7 ";
  const [ours = 0, bare = 0] = await medians(
    21,
    () => call("grep", { pattern }),
    () => run("rg", ["--line-number", pattern, "."], { cwd: root }),
  );
  report(`grep (${ours.toFixed(0)} ms) over bare ripgrep (${bare.toFixed(0)} ms)`, ours / bare, "x", 1.2);
  const [glob = 0] = await medians(5, () => call("glob", { pattern: "**/file7.ts" }));
  report("glob", glob, "ms");
}

async function checkpoints(root: string, call: Call): Promise<void> {
  const command = (round: number) => `touch made${round}.txt`;
  report(
    "first command, which copies the workspace",
    await time(() => call("run_command", { command: "true" })),
    "ms",
  );
  const [ours = 0, bare = 0] = await medians(
    21,
    (round) => call("run_command", { command: command(round) }),
    (round) => run(process.env.SHELL ?? "sh", ["-c", command(round)], { cwd: top }),
  );
  report("checkpoint, one before and one after each command", (ours - bare) / 2, "ms", 50);
  if (!existsSync(join(root, "made20.txt"))) throw new Error("A command did not run.");
}

/** The same command with and without the sandbox. A rule lets `true` run unconfined, and none does so for `:`. */
async function confinement(call: Call): Promise<void> {
  if (typeof (await findSandbox()) === "string")
    return console.log("No sandbox starts here, so it was not measured.");
  const command = (text: string) => () => call("run_command", { command: text });
  report("first confined command, which looks through every file", await time(command(":")), "ms");
  const [confined = 0, unconfined = 0] = await medians(21, command(":"), command("true"));
  report("confinement, added to each command", confined - unconfined, "ms", 50);
}

async function flood(name: string, line: string, call: Call): Promise<void> {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const before = process.memoryUsage.rss();
  let peak = before;
  const sampler = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 5);
  delay.enable();
  const command = `yes "$(printf '${line}')" | head -c 100000000`;
  const millis = await time(() => call("run_command", { command, timeout_seconds: 600 }));
  delay.disable();
  clearInterval(sampler);
  report(`100 MB of ${name}: extra memory`, (peak - before) / 1e6, "MB", 100);
  report(`100 MB of ${name}: longest block of the event loop`, delay.max / 1e6, "ms", 100);
  report(`100 MB of ${name}: time`, millis, "ms");
}

async function main(): Promise<void> {
  console.log(
    `${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, ${folders * filesPerFolder} files`,
  );
  // First, while no earlier work has grown the heap.
  await inWorkspace(join(top, "empty"), async (call) => {
    await flood("log", "12:00:01 compiled one of many modules of the project", call);
    await flood("redraws", "\\033[1A\\033[2K\\r\\033[32m42%%\\033[0m downloading the files", call);
  });
  const root = join(top, "project");
  makeProject(root);
  await inWorkspace(root, async (call) => {
    await fileTools(root, call);
    await checkpoints(root, call);
    await confinement(call);
  });
}

void main().finally(() => rmSync(top, { recursive: true, force: true }));
