import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { pause } from "../../link/emitter.ts";
import { Pace } from "../pace.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { type Launch, launch } from "./launch.ts";
import type { Output } from "./output.ts";
import { ProcessTree } from "./process-tree.ts";
import type { Screen } from "./screen.ts";

export interface Ending {
  /** Null if a signal ended it. */
  code: number | null;
  signal: string | null;
  /** It could not start, or its output could not be stored. */
  failure?: string;
  /** It left processes running, which were ended. */
  leftStrays: boolean;
}

/** A process that got away may hold the output open for ever. */
const drainMillis = 300;
const quietMillis = 500;
const pollMillis = 25;

/** One command, from its start until all of its processes have ended. */
export class Job {
  readonly startedAt = Date.now();
  /** Never rejects. */
  readonly ended: Promise<Ending>;
  ending?: Ending;

  private readonly child: ChildProcess;
  private readonly terminal: boolean;
  private readonly tree?: ProcessTree;
  private readonly begun?: Promise<void>;
  private stopping?: Promise<boolean>;
  private failure?: string;
  private hasNews = false;
  private chunks = 0;

  constructor(
    readonly id: string,
    readonly conversation: string,
    readonly request: Launch & { confinement?: Confinement },
    readonly output: Output,
    readonly screen?: Screen,
  ) {
    const marker = randomUUID();
    const { child, terminal, waits } = launch({ ...request, wrapper: request.confinement?.wrapper }, marker);
    this.child = child;
    this.terminal = terminal;
    const helpers = request.confinement && process.platform === "linux" ? 2 : 1;
    this.tree = this.child.pid === undefined ? undefined : new ProcessTree(this.child.pid, marker, helpers);
    this.begun = this.tree?.contain().then(() => {
      if (waits) child.stdin?.write("\n");
    });
    // Writing to a program that has just ended is no fault.
    for (const stream of this.child.stdio) stream?.on("error", () => {});
    if (this.terminal) screen?.attach((reply) => this.child.stdin?.write(reply));
    this.ended = this.supervise();
  }

  type(text: string): void {
    void this.begun?.then(() => this.child.stdin?.write(this.terminal ? text.replace(/\r?\n/g, "\r") : text));
  }

  async processes(): Promise<number[]> {
    return (await this.tree?.members()) ?? [];
  }

  async stop(): Promise<void> {
    if (!this.ending) this.stopping ??= this.tree?.end(true);
    await this.ended;
  }

  /** Waits until there is new output and the screen has come to rest, or the command has ended. */
  async settle(millis: number, signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + millis;
    const isQuiet = () => this.hasNews && (this.screen?.idleMillis ?? 0) >= quietMillis;
    while (!this.ending && !isQuiet() && performance.now() < deadline) {
      await pause(pollMillis, signal);
      signal.throwIfAborted();
    }
  }

  read(): ReturnType<Output["next"]> {
    const next = this.output.next();
    this.hasNews = next.unreadBytes > 0;
    return next;
  }

  private async supervise(): Promise<Ending> {
    const { child } = this;
    const reading = Promise.all([this.consume(child.stdout), this.consume(child.stderr)]);
    const [code, signal] = await new Promise<[number | null, string | null]>((resolve) => {
      child.once("exit", (...exit) => resolve(exit));
      child.once("error", (error) => {
        this.failure = `It could not start: ${error.message}`;
        resolve([null, null]);
      });
    });
    this.stopping ??= this.tree?.end(false);
    const leftStrays = (await this.stopping) ?? false;
    await this.drain(reading);
    for (const stream of child.stdio) (stream as Readable | Writable | null)?.destroy();
    await this.request.confinement?.end();
    this.ending = { code, signal, failure: this.failure, leftStrays };
    return this.ending;
  }

  /** Waits for the rest of the output for as long as it keeps coming, within reason. */
  private async drain(reading: Promise<unknown>): Promise<void> {
    const done = new AbortController();
    void reading.then(() => done.abort());
    for (let round = 0, seen = -1; round < 10 && seen !== this.chunks; round++) {
      seen = this.chunks;
      await pause(drainMillis, done.signal);
    }
  }

  /** Reads no faster than it can store, so a flood holds up the command and not the editor. */
  private async consume(stream: Readable | null): Promise<void> {
    if (!stream) return;
    const pace = new Pace();
    try {
      for await (const text of stream.setEncoding("utf8") as AsyncIterable<string>) {
        this.chunks++;
        this.output.write(text);
        await this.screen?.write(this.terminal ? text : text.replaceAll("\n", "\r\n"));
        this.hasNews = true;
        if (pace.due) await pace.rest();
      }
    } catch (error) {
      if (this.ending) return;
      this.failure = `Its output could not be kept: ${(error as Error).message}`;
      void this.stop();
    }
  }
}
