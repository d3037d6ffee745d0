import type { Link } from "../link/link.ts";
import { linkProblem } from "../link/problems.ts";
import type { OfferParams, PrepareOrder, TaskOrder, TaskStart } from "../link/protocol.gen.ts";
import { type OpenWorkspace, openWorkspace } from "../workspace/open.ts";
import { missingDependencies } from "./dependencies.ts";
import { asProblem, workerProblem } from "./problems.ts";
import { type Push, scopedLink } from "./scoped-link.ts";
import type { Task } from "./task.ts";
import { type RunnerHome, refuseOrder, TaskRunner } from "./task-runner.ts";
import type { WorkerOptions } from "./types.ts";

/** The ID under which the host knows a worker's inbox. */
const inboxId = "inbox";

/** A folder or the inbox, on a connection of its own. It gives each of the host's orders to the task that it is for. */
export class ServedWorkspace implements RunnerHome {
  readonly local: OpenWorkspace;
  readonly runners = new Map<string, TaskRunner>();
  private ownOffer?: OfferParams;

  /** `claim` returns the task that a conversation is about to become. Throws for a missing folder or a bad rule. */
  constructor(
    readonly link: Link,
    readonly options: WorkerOptions,
    readonly folder: string,
    readonly isInbox: boolean,
    private readonly claim: (served: ServedWorkspace, order: PrepareOrder) => Promise<TaskRunner>,
  ) {
    link.onOpen(() => {
      for (const runner of this.runners.values()) runner.forgetWaiting();
    });
    const scoped = scopedLink(link, (part) => {
      this.ownOffer = part;
      return this.offer();
    });
    const { stateDir, allow, check, sharedWith } = options;
    this.local = openWorkspace(
      link,
      { folders: [folder], stateDir, rules: { allow }, check: () => check },
      scoped.link,
    );
    this.local.server.shareWith(sharedWith);
    void this.local.workspace.project.reload();

    for (const name of ["browse", "workspace.working"] as const)
      link.on(name, (data) => scoped.give({ name, data } as Push));
    for (const name of ["call", "context", "changes"] as const)
      link.on(name, (data) => this.order({ name, data } as Push, data.conversation));
    for (const name of ["mode", "call.decided", "context.shown"] as const)
      link.on(name, (data) => this.runners.get(data.conversation)?.inform({ name, data } as Push));
    link.on("call.cancel", (data) => {
      for (const runner of this.runners.values()) runner.inform({ name: "call.cancel", data });
    });
    link.on("prepare", (order) =>
      this.prepare(order).then(
        (task) => link.notify("prepare.result", { id: order.id, task }),
        (error) => link.notify("prepare.result", { id: order.id, refusal: asProblem(error) }),
      ),
    );
    link.on("task", (order) =>
      this.act(order).then(
        (answer) => link.notify("task.result", { id: order.id, ...answer }),
        (error) => link.notify("task.result", { id: order.id, refusal: asProblem(error) }),
      ),
    );
  }

  get id(): string {
    return this.isInbox ? inboxId : this.local.workspace.id;
  }

  /** Resolves once the host knows the folder. The inbox's link is connected already. */
  async start(): Promise<void> {
    if (!this.isInbox) await this.link.start();
    await this.local.workspace.project.reload();
    await this.link.persist((connection) => connection.request("workspace.offer", this.offer()));
  }

  add(task: Task): TaskRunner {
    const runner = new TaskRunner(task, this);
    this.runners.set(task.record.conversation, runner);
    return runner;
  }

  /** The folder's own offer, with the tasks that are open. */
  offer(): OfferParams {
    const own = this.ownOffer as OfferParams; // The folder's server offers before any task's does.
    const open = [...this.runners].flatMap(([id, { description }]) =>
      description ? [[id, description]] : [],
    );
    return {
      ...own,
      workspace: this.isInbox ? { ...own.workspace, id: inboxId } : own.workspace,
      sharedWith: this.options.sharedWith,
      worker: true,
      mode: this.options.mode,
      tasks: Object.fromEntries(open),
    };
  }

  /** The link goes first: the host must not hear that the calls were cancelled, since the next worker goes on with them. */
  async close(): Promise<void> {
    this.link.disconnect();
    const closings = [...this.runners.values()].map((runner) => runner.task.queue.run(() => runner.close()));
    await Promise.all([this.local.close(), ...closings]);
  }

  private order(push: Push, conversation: string): void {
    const runner = this.runners.get(conversation);
    if (runner) runner.order(push);
    else refuseOrder(this.link, push, workerProblem("task_unknown"));
  }

  private async prepare(order: PrepareOrder): Promise<TaskStart> {
    if (!this.options.sharedWith.includes(order.device)) throw linkProblem("not_shared");
    const runner = await this.claim(this, order);
    const { workspace } = await runner.use();
    await workspace.project.begin(order.conversation);
    const { worktree, record } = runner.task;
    const missing = [];
    if (worktree && !this.options.setUp) {
      missing.push(...missingDependencies(record.root, this.isInbox ? undefined : this.folder));
      missing.push(...(await worktree.submodules()));
    }
    const { branch, base } = worktree?.record ?? {};
    return { worker: "", workspace: workspace.describe(), branch, base, sent: this.isInbox, missing };
  }

  private async act(order: TaskOrder) {
    const runner = this.runners.get(order.conversation);
    if (!runner) throw workerProblem("task_unknown");
    // A commit is the host's own request, and a closed task's answer is only repeated.
    const isHarmless = order.action === "commit" || (order.action !== "diff" && runner.task.record.end);
    if (!isHarmless && !this.options.sharedWith.includes(order.device)) throw linkProblem("not_shared");
    return runner.task.act(order, runner);
  }
}
