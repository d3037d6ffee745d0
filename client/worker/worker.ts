import { join } from "node:path";
import { pause } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import type { Conversation, PrepareOrder } from "../link/protocol.gen.ts";
import { isFolder } from "../workspace/files/paths.ts";
import { Queue } from "../workspace/pace.ts";
import { reasonToKeep } from "../workspace/transfer/snapshot.ts";
import { checkRoom } from "./disk.ts";
import { Places } from "./places.ts";
import { workerProblem } from "./problems.ts";
import { TaskRecords } from "./records.ts";
import type { TaskBranch, TransferSeam } from "./seam.ts";
import { ServedWorkspace } from "./served-workspace.ts";
import { Task } from "./task.ts";
import type { TaskRunner } from "./task-runner.ts";
import { serveTransfers } from "./transfers.ts";
import type { WorkerOptions } from "./types.ts";

const tidyMillis = 3_600_000;
/** How often the worker looks for a folder that is missing. */
const folderPollMillis = 1000;

/** A workspace client with no screen. It runs the tasks of some folders, and of repositories that devices send. */
export class Worker implements TransferSeam {
  private readonly places: Places;
  private readonly records: TaskRecords;
  private readonly served: ServedWorkspace[] = [];
  private readonly closing = new AbortController();
  private readonly claims = new Queue();
  private readonly tidyings = new Queue();
  private readonly timer = setInterval(() => this.tidy(), tidyMillis).unref();
  private readonly stopTransfers: () => void;
  private repositoryBytes = 0;

  /** `link` is connected, and becomes the inbox's. Throws for a bad rule. */
  constructor(
    private readonly link: Link,
    private readonly options: WorkerOptions,
  ) {
    this.places = new Places(options.stateDir);
    this.records = new TaskRecords(join(options.stateDir, "tasks"));
    this.serve(link, this.places.inbox);
    for (const folder of options.folders) {
      if (isFolder(folder)) this.serve(options.createLink(), folder);
      else this.awaitFolder(folder).catch((error: Error) => options.tell({ kind: "failed", error }));
    }
    this.stopTransfers = serveTransfers(link, this, join(options.stateDir, "transfers"));
    link.onOpen(() => this.tidy());
    link.on("conversation.deleted", ({ id }) => this.runnerOf(id) && this.tidy());
  }

  /** The folders that are served now. */
  get folders(): string[] {
    return this.served.filter(({ isInbox }) => !isInbox).map(({ folder }) => folder);
  }

  /** Resolves once the host knows every folder that is there. */
  async start(): Promise<void> {
    await Promise.all(this.served.map((served) => served.start()));
    this.tidy();
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearInterval(this.timer);
    this.stopTransfers();
    await Promise.all(this.served.map((served) => served.close()));
  }

  serves(device: string): boolean {
    return this.options.sharedWith.includes(device);
  }

  repository(device: string, id: string): Promise<string> {
    return this.places.repository(device, id);
  }

  checkRoom(bytes: number): Promise<void> {
    const runners = this.served.flatMap(({ runners }) => [...runners.values()]);
    const used = runners.reduce((sum, { task }) => sum + (task.record.bytes ?? 0), this.repositoryBytes);
    return checkRoom(this.places.folder, used, bytes);
  }

  async branchOf(conversation: string): Promise<TaskBranch> {
    const runner = this.runnerOf(conversation);
    if (!runner) throw workerProblem("task_unknown");
    const branch = await runner.task.branch(runner);
    const { boundary, policy } = runner.judge.forTransfers;
    // Rules that cannot be read may deny anything.
    const rules = await policy().catch(() => undefined);
    const top = runner.task.topFor(runner.judge);
    const mayLeave = (path: string) => {
      const real = join(top, path);
      return Boolean(
        rules && boundary.locate(real).folder && !reasonToKeep({ boundary, policy: rules }, real),
      );
    };
    return { ...branch, mayLeave };
  }

  /** The tasks of a folder that is not served stay as they are, until it is served again. */
  private serve(link: Link, folder: string): ServedWorkspace {
    const { options, records } = this;
    const served = new ServedWorkspace(link, options, folder, link === this.link, (where, order) =>
      this.claims.run(() => this.claim(where, order)),
    );
    for (const record of records.all())
      if (record.served === served.id) served.add(new Task(record, records, options.tell));
    this.served.push(served);
    return served;
  }

  private async awaitFolder(folder: string): Promise<void> {
    const { signal } = this.closing;
    this.options.tell({ kind: "missing", folder });
    while (!signal.aborted && !isFolder(folder)) await pause(folderPollMillis, signal);
    if (signal.aborted) return;
    await this.serve(this.options.createLink(), folder).start();
    this.options.tell({ kind: "back", folder });
    this.tidy();
  }

  private runnerOf(conversation: string): TaskRunner | undefined {
    return this.served.find(({ runners }) => runners.has(conversation))?.runners.get(conversation);
  }

  /** A first message may come again. So may a move, with newer files, after one that the host refused. */
  private async claim(served: ServedWorkspace, order: PrepareOrder): Promise<TaskRunner> {
    const { conversation, sent } = order;
    const known = this.runnerOf(conversation);
    if (known) {
      const { begun, served: where, worktree } = known.task.record;
      if (begun || (where === served.id && (!sent || sent.commit === worktree?.base))) return known;
      await known.task.queue.run(() => known.task.abandon(known));
      for (const { runners } of this.served) runners.delete(conversation);
    }
    const place = served.isInbox
      ? await this.places.inSent(sent, order)
      : await this.places.inFolder(served.local.workspace.folders[0], served.id, order);
    if (place.worktree) await this.checkRoom(0);
    const task = new Task(
      { conversation, served: served.id, usedAt: Date.now(), ...place },
      this.records,
      this.options.tell,
    );
    task.save();
    this.options.tell({ kind: "began", task: task.record });
    return served.add(task);
  }

  private tidy(): void {
    const report = (error: Error) => this.options.tell({ kind: "failed", error });
    const tidyAll = async () => {
      // The runners are taken first, so that the list is newer than any of them.
      const runners = this.served.flatMap((served) =>
        [...served.runners.values()].map((runner) => ({ served, runner })),
      );
      const list = await this.link.deliver("conversations.list", {});
      const listed = new Map(
        list.filter(({ task }) => task).map((conversation) => [conversation.id, conversation]),
      );
      for (const { served, runner } of runners)
        await this.tidyTask(served, runner, listed.get(runner.task.record.conversation)).catch(report);
      await this.places.tidy();
      this.repositoryBytes = await this.places.sizeOfRepositories();
    };
    this.tidyings.run(tidyAll).catch(report);
  }

  private async tidyTask(
    served: ServedWorkspace,
    runner: TaskRunner,
    listed: Conversation | undefined,
  ): Promise<void> {
    const { conversation, end } = runner.task.record;
    // The link or the host failed between the task's end and the host's record of it.
    if (end && listed && listed.task?.state !== end.outcome)
      await served.link.deliver("task.act", {
        conversation,
        action: end.outcome === "merged" ? "merge" : "discard",
      });
    if (await runner.task.tidy(listed, runner)) served.runners.delete(conversation);
  }
}
