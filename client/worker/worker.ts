import { join } from "node:path";
import type { Link } from "../link/link.ts";
import type { Conversation, PrepareOrder } from "../link/protocol.gen.ts";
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

/** A workspace client with no screen. It runs the tasks of some folders, and of repositories that devices send. */
export class Worker implements TransferSeam {
  private readonly places: Places;
  private readonly records: TaskRecords;
  private readonly inbox: ServedWorkspace;
  private readonly served: ServedWorkspace[];
  private readonly claims = new Queue();
  private readonly tidyings = new Queue();
  private readonly timer = setInterval(() => this.tidy(), tidyMillis).unref();
  private readonly stopTransfers: () => void;
  private repositoryBytes = 0;

  /** `link` is connected, and becomes the inbox's. Throws for a missing folder or a bad rule. */
  constructor(
    private readonly link: Link,
    private readonly options: WorkerOptions,
  ) {
    this.places = new Places(options.stateDir);
    this.records = new TaskRecords(join(options.stateDir, "tasks"));
    const claim = (served: ServedWorkspace, order: PrepareOrder) =>
      this.claims.run(() => this.claim(served, order));
    this.inbox = new ServedWorkspace(link, options, this.places.inbox, true, claim);
    const folders = options.folders.map(
      (folder) => new ServedWorkspace(options.createLink(), options, folder, false, claim),
    );
    this.served = [this.inbox, ...folders];
    // The tasks of a folder that is not served now stay as they are, until it is served again.
    for (const record of this.records.all())
      this.served.find(({ id }) => id === record.served)?.add(new Task(record, this.records, options.tell));
    this.stopTransfers = serveTransfers(link, this, join(options.stateDir, "transfers"));
    link.onOpen(() => this.tidy());
    link.on("conversation.deleted", ({ id }) => this.runnerOf(id) && this.tidy());
  }

  /** Resolves once the host knows every folder. */
  async start(): Promise<void> {
    await Promise.all(
      this.served.map(async (served) => {
        if (served !== this.inbox) await served.link.start();
        await served.local.workspace.project.reload();
        await served.link.persist((connection) => connection.request("workspace.offer", served.offer()));
      }),
    );
    this.tidy();
  }

  async close(): Promise<void> {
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
