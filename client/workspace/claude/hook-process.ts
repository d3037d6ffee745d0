import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { pause } from "../../link/emitter.ts";
import { maxHookOutputBytes, mebibyte } from "../limits.ts";
import { environment, findProgram } from "../shell/launch.ts";
import { ProcessTree } from "../shell/process-tree.ts";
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

/** Runs one hook to its end or its timeout. Hooks are written for Bash, whatever the user's shell. */
export async function runHookProcess(
  hook: Hook,
  input: string,
  root: string,
  signal: AbortSignal,
): Promise<HookExit> {
  const marker = randomUUID();
  const child = spawn(hook.command, {
    shell: findProgram("bash") ?? true,
    cwd: root,
    env: { ...environment(marker), CLAUDE_PROJECT_DIR: root },
    detached: process.platform !== "win32",
    windowsHide: true,
  });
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
  await Promise.all([stopping, pause(drainMillis, closed.signal)]);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  return { ...exit, stdout: stdout(), stderr: stderr() };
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
