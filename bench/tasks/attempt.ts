/** Gives one task to one agent. */

import { join } from "node:path";
import { tempDir } from "../../test/support/cleanup.ts";
import type { Agent } from "./agents.ts";
import type { ChatRequest } from "./chat.ts";
import { judge } from "./judge.ts";
import { LANGUAGES } from "./languages.ts";
import { Meter } from "./meter.ts";
import { type Exchange, MAX_REQUESTS, startProxy } from "./proxy.ts";
import { bridge, INSIDE, startSandboxed } from "./sandbox.ts";
import { type LoadedTask, readFiles } from "./task.ts";

export interface Setup {
  agent: Agent;
  /** The folder that holds myai-relay and myai-agent. */
  build: string;
  server: string;
  cacheDir: string;
}

/** A run of tasks by one agent. */
export interface Run extends Setup {
  /** A folder that all sandboxes of the run can reach. It holds their sockets. */
  shared: string;
  /** Resolves once the agent's service is ready. The first task starts it, because the service may need the proxy. */
  service?: Promise<unknown>;
}

export async function newRun(setup: Setup): Promise<Run> {
  return { ...setup, shared: await tempDir() };
}

export interface Attempt {
  /** Why the task failed, if it did. */
  failure?: string;
  exchanges: (Exchange & { read: number })[];
  diff: string;
  /** What the agent printed. */
  output: string;
}

/** Ends a command that waits forever, such as a server. Time spent waiting for the model does not count. */
const MAX_IDLE_MS = 20 * 60_000;

const BRIDGE = bridge(INSIDE.modelPort, "model.sock");

const COMMIT = `
  git init --quiet --initial-branch main && git add --all &&
  GIT_AUTHOR_DATE=2026-01-01T00:00Z GIT_COMMITTER_DATE=2026-01-01T00:00Z git commit --quiet --message 'First version' &&
  git rev-parse HEAD >~/first-commit || exit`;

const GIT_CONFIG = "[user]\nname = Sam\nemail = sam@example.com\n[core]\nexcludesFile = ~/.gitignore\n";

type Job = Pick<LoadedTask, "files" | "prompt" | "language">;

async function startService({ agent, build, shared }: Run): Promise<void> {
  if (!agent.service) return;
  const mounts = { [INSIDE.project]: await tempDir(), [INSIDE.build]: build, [INSIDE.shared]: shared };
  await startSandboxed([BRIDGE, agent.service].join("\n"), mounts).printed(/^ready$/m);
}

async function runAgent(run: Run, job: Job, maxRequests: number) {
  const { agent, build, shared, server, cacheDir } = run;
  const project = await tempDir(job.files);
  const home = await tempDir({ ".gitconfig": GIT_CONFIG, ".gitignore": ".aider*\n", ...agent.home });
  const mounts = {
    [INSIDE.project]: project,
    [INSIDE.home]: home,
    [INSIDE.build]: build,
    [INSIDE.shared]: shared,
  };
  const proxy = await startProxy({ socket: join(shared, "model.sock"), server, cacheDir, maxRequests });
  run.service ??= startService(run);
  await run.service;
  const env = { PROMPT: job.prompt, TEST_COMMAND: LANGUAGES[job.language].testCommand };
  const running = startSandboxed([COMMIT, BRIDGE, agent.script].join("\n"), mounts, env);
  const watchdog = setInterval(() => proxy.idleMs() > MAX_IDLE_MS && running.stop("SIGKILL"), 10_000);
  const { stdout, stderr } = await running.exited.finally(() => clearInterval(watchdog));
  const exchanges = await proxy.finish();
  const [first] = exchanges;
  if (!first) throw new Error(`The agent made no request:\n${stdout}${stderr}`);
  return { project, mounts, exchanges, firstRequest: first.request, stdout, stderr };
}

/**
 * Returns the agent's first request on a project that is in no set. The model does not answer it.
 * A server in daily use has read the start of that request before, so no task is charged for that start.
 */
export async function standingRequest(setup: Setup): Promise<ChatRequest> {
  const job: Job = {
    files: { "hello.py": "def hello():\n    pass\n" },
    prompt: "Make it greet.",
    language: "python",
  };
  // In a run of its own, so that the refusal teaches the host nothing.
  return (await runAgent(await newRun(setup), job, 0)).firstRequest;
}

export async function attempt(run: Run, task: LoadedTask, standing: ChatRequest): Promise<Attempt> {
  const { project, mounts, exchanges, stdout, stderr } = await runAgent(run, task, MAX_REQUESTS);
  const answer = run.agent.answer?.(stdout) ?? exchanges.map(({ reply }) => reply?.text ?? "").join("\n");
  const shell = (command: string, dir: string) => startSandboxed(command, { [INSIDE.project]: dir }).exited;
  const failure = await judge(task, readFiles(project), answer, shell);
  const diff = await startSandboxed("git add --all && git diff --cached $(cat ~/first-commit)", mounts)
    .exited;

  const meter = new Meter(run.server);
  await meter.read(standing);
  const metered: Attempt["exchanges"] = [];
  for (const exchange of exchanges) {
    metered.push({
      ...exchange,
      read: exchange.reply ? await meter.read(exchange.request, exchange.reply) : 0,
    });
  }
  return { failure, exchanges: metered, diff: diff.stdout, output: stdout + stderr };
}
