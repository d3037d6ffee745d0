import { realpath } from "node:fs/promises";
import { ToolError } from "../errors.ts";
import { maxBackgroundCommands, maxEndedCommands } from "../limits.ts";
import type { BackgroundCommand } from "../types.ts";
import { Watched } from "../watched.ts";
import { Job } from "./job.ts";
import { userShell } from "./launch.ts";
import { Output } from "./output.ts";
import { prepareWindowsJobs } from "./process-tree.ts";
import { Screen } from "./screen.ts";
import { onDriveLetter } from "./windows-shells.ts";
import type { KnownSecrets } from "./withholder.ts";

export type Request = Pick<Job["request"], "command" | "cwd" | "confinement"> & {
  /** Set for a command that nobody saw, whose output may show no secret. */
  secrets?: KnownSecrets;
};

/** The commands that run, and the last few whose output can still be read. */
export class Terminals {
  readonly shell = userShell();
  readonly running = new Watched<BackgroundCommand[]>([]);
  private readonly jobs = new Map<string, Job>();
  private lastId = 0;

  constructor(private readonly spoolFolder: string) {}

  /** Ends a command and all that it started. */
  async stop(id: string): Promise<void> {
    await this.jobs.get(id)?.stop();
  }

  async startForeground(
    conversation: string,
    request: Request,
    signal: AbortSignal,
    show?: (text: string) => void,
  ): Promise<Job> {
    const ready = await prepared(request);
    signal.throwIfAborted();
    return this.start(conversation, ready, new Output(this.spoolFolder, request.secrets, show));
  }

  async startBackground(conversation: string, request: Request, signal: AbortSignal): Promise<Job> {
    const [screen, ready] = await Promise.all([Screen.create(), prepared(request)]);
    signal.throwIfAborted();
    const job = this.start(conversation, ready, new Output(this.spoolFolder, request.secrets), screen);
    const { id, startedAt } = job;
    this.running.set([...this.running.value, { id, conversation, command: request.command, startedAt }]);
    void job.ended.then(() => this.running.set(this.running.value.filter((other) => other.id !== id)));
    return job;
  }

  /** The processes of the conversation's background commands that run outside the sandbox. */
  async unconfinedProcesses(conversation: string): Promise<number[]> {
    const jobs = [...this.jobs.values()].filter(
      (job) => job.conversation === conversation && !job.ending && !job.request.confinement,
    );
    return (await Promise.all(jobs.map((job) => job.processes()))).flat();
  }

  checkRoom(): void {
    if (this.running.value.length < maxBackgroundCommands) return;
    throw new ToolError(
      `${maxBackgroundCommands} background commands are running, which is the limit. End one first.`,
    );
  }

  /** A conversation reaches its own commands only. */
  find(conversation: string, id: string): Job {
    const own = [...this.jobs.values()].filter((job) => job.conversation === conversation);
    const found = own.find((job) => job.id === id);
    if (found) return found;
    const known = own.map((job) => job.id).join(", ");
    const hint = known ? `The ids are: ${known}.` : "Start one with run_command and background: true.";
    throw new ToolError(`There is no command with the id ${JSON.stringify(id)}. ${hint}`);
  }

  forget(job: Job): void {
    this.jobs.delete(job.id);
    job.output.close();
    job.screen?.close();
  }

  async close(): Promise<void> {
    const jobs = [...this.jobs.values()];
    await Promise.all(jobs.map((job) => job.stop()));
    for (const job of jobs) this.forget(job);
  }

  private start(conversation: string, request: Request, output: Output, screen?: Screen): Job {
    const ended = [...this.jobs.values()].filter((job) => job.ending);
    for (const job of ended.slice(0, -maxEndedCommands)) this.forget(job);
    const launch = { ...request, shell: this.shell, interactive: screen !== undefined };
    const job = new Job(String(++this.lastId), conversation, launch, output, screen);
    this.jobs.set(job.id, job);
    return job;
  }
}

async function prepared(request: Request): Promise<Request> {
  if (process.platform !== "win32") return request;
  const [cwd] = await Promise.all([onDriveLetter(request.cwd, realpath), prepareWindowsJobs()]);
  return { ...request, cwd };
}
