import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { pause } from "../../link/emitter.ts";
import { attempt } from "../errors.ts";
import { maxMcpReplyBytes, mebibyte } from "../limits.ts";
import { markerVariable, spawnSupervised } from "../shell/launch.ts";
import { ProcessTree } from "../shell/process-tree.ts";
import { deserializeMessage, spawnOnWindows } from "./sdk.ts";

export interface Program {
  argv: [string, ...string[]];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Many servers print a banner where only messages belong. */
const maxStrayLines = 1000;
const keptErrorChars = 1000;
/** A child that the server leaves behind may hold its output open. */
const drainMillis = 300;

/**
 * MCP over a program's standard streams. The SDK's own transport leaves a server's children running, outlives a
 * client that is killed, reads a flood for ever, and does not say how the server ended.
 */
export class ProgramTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Why the server is gone, as the rest of a sentence about it. */
  failure?: string;
  /** The end of what it wrote to its error stream. The SDK knows a program's transport by this field and `pid`. */
  stderr = "";
  pid?: number;

  private child?: ChildProcessWithoutNullStreams;
  private tree?: ProcessTree;
  private closing?: Promise<void>;
  /** Both count from the last message that was sent. */
  private bytes = 0;
  private strayLines = 0;

  constructor(private readonly program: Program) {}

  async start(): Promise<void> {
    const { argv, cwd } = this.program;
    const marker = randomUUID();
    const env = { ...this.program.env, [markerVariable]: marker };
    const child = (
      process.platform === "win32"
        ? spawnOnWindows(argv[0], argv.slice(1), { cwd, env, windowsHide: true })
        : spawnSupervised(argv, { cwd, env, input: "pipe", errors: "apart" })
    ) as ChildProcessWithoutNullStreams;
    this.child = child;
    this.pid = child.pid;
    if (child.pid !== undefined) this.tree = new ProcessTree(child.pid, marker);
    child.on("error", (error) => this.fail(`could not start (${error.message})`));
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-keptErrorChars);
    });
    child.stdout.on("data", (chunk: Buffer) => {
      this.bytes += chunk.length;
      if (this.bytes > maxMcpReplyBytes)
        this.fail(`sent more than ${maxMcpReplyBytes / mebibyte} MiB at once`);
    });
    createInterface(child.stdout).on("line", (line) => this.receive(line));
    child.once("exit", async (code, signal) => {
      await Promise.race([
        once(child.stderr, "close").catch(() => {}),
        pause(drainMillis, new AbortController().signal),
      ]);
      this.fail(code === null ? `was ended by ${signal}` : `ended with code ${code}`);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message) this.bytes = this.strayLines = 0;
    this.child?.stdin.write(`${JSON.stringify(message)}\n`);
  }

  close(): Promise<void> {
    this.closing ??= this.end();
    return this.closing;
  }

  private receive(line: string): void {
    if (this.closing) return;
    const message = attempt(() => deserializeMessage(line));
    if (message) this.onmessage?.(message);
    else if (++this.strayLines > maxStrayLines)
      this.fail(`printed more than ${maxStrayLines} lines that are not MCP messages`);
  }

  private fail(why: string): void {
    if (!this.closing) this.failure = why;
    void this.close();
  }

  private async end(): Promise<void> {
    const { child } = this;
    child?.stdin.end();
    child?.stdout.destroy();
    await this.tree?.end(child?.exitCode === null);
    for (const stream of child?.stdio ?? []) stream?.destroy();
    this.onclose?.();
  }
}
