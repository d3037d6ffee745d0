import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { pause } from "../../link/emitter.ts";
import { attempt } from "../errors.ts";
import { withSlashes } from "../files/paths.ts";
import { maxHookOutputBytes, mebibyte } from "../limits.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { dismissWatcher, hookShell, launch } from "../shell/launch.ts";
import { ProcessTree } from "../shell/process-tree.ts";
import { withoutSecrets } from "../shell/withholder.ts";
import type { Hook } from "./definitions.ts";

export interface HookExit {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Why it gave no answer: "timed out after 5 s". */
  failure?: string;
}

/** A server that a hook starts on purpose holds its output open for ever. */
const drainMillis = 300;

/** The shell's codes for a program that cannot be run or found. */
const startFailures = [126, 127];

const lacksGitBash =
  "could not start, because hooks need Git Bash: install Git for Windows, outside the workspace";

/** Runs one hook to its end or its timeout. */
export async function runHookProcess(
  hook: Hook,
  input: string,
  root: string,
  signal: AbortSignal,
  confinement?: Confinement,
): Promise<HookExit> {
  const marker = randomUUID();
  const shell = hookShell();
  if (!shell) return { code: null, stdout: "", stderr: "", failure: lacksGitBash };
  const request = {
    shell,
    command: hook.command,
    cwd: root,
    interactive: false,
    wrapper: confinement?.wrapper,
  };
  const child = launch({ ...request, hook: { CLAUDE_PROJECT_DIR: withSlashes(root) } }, marker)
    .child as ChildProcessWithoutNullStreams;
  const tree = child.pid === undefined ? undefined : new ProcessTree(child.pid, marker);
  const exit: HookExit = { code: null, stdout: "", stderr: "" };
  let stopping: Promise<unknown> | undefined;
  const stop = (why: string) => {
    exit.failure ??= why;
    stopping ??= tree?.end(true);
  };
  const cancel = () => stop("was stopped");
  const timer = setTimeout(
    () => stop(`timed out after ${hook.timeoutSeconds} s`),
    hook.timeoutSeconds * 1000,
  );
  signal.addEventListener("abort", cancel);
  if (signal.aborted) cancel();
  const flood = () => stop(`printed more than ${maxHookOutputBytes / mebibyte} MiB`);
  const [stdout, stderr] = [gather(child.stdout, flood), gather(child.stderr, flood)];
  const closed = new AbortController();
  child.once("close", () => closed.abort());
  // A hook need not read its input.
  child.stdin.on("error", () => {}).end(input);

  try {
    [exit.code] = await once(child, "exit");
    if (exit.code === null) exit.failure ??= `was ended by ${child.signalCode}`;
    else if (startFailures.includes(exit.code)) exit.failure ??= "could not start";
  } catch (error) {
    exit.failure = `could not start (${(error as Error).message})`;
  }
  clearTimeout(timer);
  signal.removeEventListener("abort", cancel);
  if (confinement) stopping ??= tree?.end(true);
  dismissWatcher(child);
  await Promise.all([stopping, pause(drainMillis, closed.signal)]);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  const result = { ...exit, stdout: stdout(), stderr: stderr() };
  return confinement ? afterConfined(withheld(result, root, confinement), hook, root, confinement) : result;
}

/** An answer in JSON keeps its form and its decision, so the hook's command cannot have the whole of it withheld. */
function withheld(exit: HookExit, cwd: string, confinement: Confinement): HookExit {
  const known = confinement.secretsFor({ command: "", cwd });
  const clean = (_: string, value: unknown) =>
    typeof value === "string" ? withoutSecrets(value, known) : value;
  const answer = exit.stdout.startsWith("{") && attempt(() => JSON.stringify(JSON.parse(exit.stdout, clean)));
  return {
    ...exit,
    stdout: answer || withoutSecrets(exit.stdout, known),
    stderr: withoutSecrets(exit.stderr, known),
  };
}

/** A guard that the sandbox made fail has given no answer, and must not pass for one that has no objection. */
async function afterConfined(exit: HookExit, { command }: Hook, cwd: string, confinement: Confinement) {
  await confinement.end();
  if (exit.failure || exit.code === 0 || exit.code === 2) return exit;
  const { blocked } = await confinement.report({ command, cwd, output: exit.stderr, failed: true });
  const wasHindered = blocked || Number(exit.code) > 128 || /^(bwrap|nsenter):/.test(exit.stderr);
  const failure =
    "failed in the sandbox, where hooks run in auto mode unless an unconfined(…) rule names them";
  return wasHindered ? { ...exit, failure } : exit;
}

function gather(stream: Readable, flood: () => void): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > maxHookOutputBytes) flood();
    else chunks.push(chunk);
  });
  return () => Buffer.concat(chunks).toString().trim();
}
