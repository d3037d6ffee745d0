import { mkdirSync } from "node:fs";
import type { Link } from "../link/link.ts";
import type {
  CallOrder,
  Changes,
  ChangesParams,
  Workspace as Description,
  OfferParams,
} from "../link/protocol.gen.ts";
import { SecretCalls } from "../workspace/access/secret-calls.ts";
import { realPath, within } from "../workspace/files/paths.ts";
import { maxTimeoutSeconds } from "../workspace/limits.ts";
import { type OpenWorkspace, openWorkspace } from "../workspace/open.ts";
import { runCommand } from "../workspace/tools/run-command.ts";
import type { Outcome } from "../workspace/types.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { idleBackgroundMillis, idleWorkspaceMillis } from "./limits.ts";
import { asProblem, workerProblem } from "./problems.ts";
import { type Push, scopedLink } from "./scoped-link.ts";
import type { Task, TaskTools } from "./task.ts";
import type { WorkerOptions } from "./types.ts";

/** What a task's runner needs of the served workspace whose connection it shares. */
export interface RunnerHome {
  readonly link: Link;
  readonly options: WorkerOptions;
  readonly local: OpenWorkspace;
  offer(): OfferParams;
}

/** How much of a failed set-up's output the model is shown. */
const maxSetUpOutputLength = 2000;

/** Runs a task's calls. Its workspace is opened when the host first needs it, and closed when it has been idle. */
export class TaskRunner implements TaskTools {
  /** Set while the workspace is open. */
  description?: Description;
  private open?: { local: OpenWorkspace; give(push: Push): void };
  private opening?: Promise<OpenWorkspace>;
  /** The pushes that came while the workspace was opening. */
  private waiting: Push[] = [];
  private lastMode?: Push;
  private calls = 0;
  private usedAt = 0;
  private idleCheck?: NodeJS.Timeout;

  constructor(
    readonly task: Task,
    private readonly home: RunnerHome,
  ) {}

  get busy(): boolean {
    return this.calls > 0;
  }

  get isOpen(): boolean {
    return this.opening !== undefined;
  }

  get judge(): Workspace {
    return (this.open?.local ?? this.home.local).workspace;
  }

  /** For a push that needs an answer. */
  order(push: Push): void {
    this.waiting.push(push);
    this.use().then(
      () => this.flush((waiting) => this.open?.give(waiting)),
      (error) => this.flush((waiting) => refuseOrder(this.home.link, waiting, error)),
    );
  }

  /** For a push that is not worth opening the workspace. */
  inform(push: Push): void {
    if (push.name === "mode") this.lastMode = push;
    if (this.waiting.length > 0) this.waiting.push(push);
    else this.open?.give(push);
  }

  /** On a new connection the host repeats the calls that it still awaits. Any other must not run. */
  forgetWaiting(): void {
    this.waiting = [];
  }

  use(): Promise<OpenWorkspace> {
    this.usedAt = Date.now();
    this.opening ??= this.task.queue
      .run(() => this.openWorkspace())
      .catch((error) => {
        this.opening = undefined;
        throw error;
      });
    return this.opening;
  }

  async changes(request: ChangesParams): Promise<Changes> {
    return (await this.use()).server.changes(request, { remote: true });
  }

  /** Ends the calls and the commands. A workspace that waits for its turn to open is left alone. */
  async close(): Promise<void> {
    const { open } = this;
    if (!open) return;
    clearInterval(this.idleCheck);
    this.open = this.opening = this.description = undefined;
    await open.local.close();
    this.home.link.notify("workspace.offer", this.home.offer());
  }

  private flush(handle: (push: Push) => void): void {
    for (const push of this.waiting.splice(0)) handle(push);
  }

  private async openWorkspace(): Promise<OpenWorkspace> {
    const { task, home } = this;
    const { record, worktree } = task;
    if (record.end && worktree) throw workerProblem("task_ended");
    if (worktree) {
      await worktree.checkOut(!record.begun);
      if (within(worktree.record.path, realPath(record.root)) === undefined)
        throw workerProblem("worker_lacks_repository");
      mkdirSync(record.root, { recursive: true }); // Git keeps no empty folder.
    }

    const { stateDir, mode, allow, check, setUp, sharedWith } = home.options;
    const scoped = scopedLink(home.link, (part) => {
      this.description = part.workspace;
      return home.offer();
    });
    const secrets = new SecretCalls((path) => local.workspace.resolve(path));
    const hasIndex = await this.hasIndex();
    const local: OpenWorkspace = openWorkspace(
      home.link,
      {
        folders: [record.root],
        stateDir,
        mode,
        rules: { allow, lines: [check, setUp].flatMap((line) => line ?? []) },
        check: () => check,
        hostTools: hasIndex ? ["ask_user", "search_codebase"] : ["ask_user"],
        task: {
          workspace: record.workspace,
          // Only a person at the workspace may answer these.
          cannotAsk: (approval) => approval.reason === "outside" || secrets.forHost(approval).secret === true,
          aroundCall: (order, run) => this.runCall(order, run),
        },
      },
      scoped.link,
    );
    const { workspace, server } = local;
    if (worktree) await workspace.project.inheritRules(home.local.workspace.project);
    server.shareWith(sharedWith);
    // The worker may have been in auto mode when the task last ran.
    if (mode !== "auto") workspace.modes.withdrawAuto(record.conversation);
    this.open = { local, give: scoped.give };
    if (this.lastMode) scoped.give(this.lastMode);
    this.idleCheck = setInterval(() => this.closeIfIdle(workspace), idleWorkspaceMillis / 2).unref();
    await workspace.project.reload();
    return local;
  }

  /** Another program may have attached the folder, and no watcher runs here, so the index is brought up to date now. */
  private async hasIndex(): Promise<boolean> {
    const { link, local } = this.home;
    const { paths } = await link
      .request("codebase.get", { workspace: local.workspace.id })
      .catch(() => local.codebase.state.value);
    if (paths.length > 0) local.codebase.refresh();
    return paths.length > 0;
  }

  private closeIfIdle({ terminals }: Workspace): void {
    const patience = terminals.running.value.length > 0 ? idleBackgroundMillis : idleWorkspaceMillis;
    // While the link is down, a result that the host has yet to get lives in the workspace's server.
    if (this.busy || this.home.link.state.kind !== "connected") this.usedAt = Date.now();
    if (Date.now() - this.usedAt < patience) return;
    this.task.queue
      .run(() => (Date.now() - this.usedAt < patience ? Promise.resolve() : this.close()))
      .then(() => this.task.measure())
      .catch((error: Error) => this.home.options.tell({ kind: "failed", error }));
  }

  private async runCall(order: CallOrder, run: (order: CallOrder) => Promise<Outcome>): Promise<Outcome> {
    const { task } = this;
    this.calls++;
    try {
      if (!task.record.begun || this.usedAt - task.record.usedAt > idleBackgroundMillis)
        task.save({ begun: true, usedAt: this.usedAt });
      const failure =
        order.name === runCommand.name && !order.plan ? await this.setUp(order, run) : undefined;
      const outcome = await run(order);
      return failure ? { ...outcome, output: `${failure}\n${outcome.output}` } : outcome;
    } catch (error) {
      return { status: "error", output: asProblem(error).message };
    } finally {
      this.calls--;
      this.usedAt = Date.now();
    }
  }

  /** Runs the set-up command as a part of a worktree's first command. Returns what the model must know of a failure. */
  private async setUp({ id, conversation, turn }: CallOrder, run: (order: CallOrder) => Promise<Outcome>) {
    const command = this.home.options.setUp;
    const worktree = this.task.worktree?.record;
    if (!command || !worktree || worktree.setUp === command) return undefined;
    const args = { command, timeout_seconds: maxTimeoutSeconds };
    const { status, output } = await run({ id, conversation, turn, name: runCommand.name, args });
    if (status === "cancelled") return undefined;
    worktree.setUp = command;
    this.task.save();
    if (status === "ok") return undefined;
    return `[The set-up command \`${command}\` ran first and failed, so dependencies may be missing:\n${output.slice(-maxSetUpOutputLength)}]`;
  }
}

/** Answers an order that cannot be carried out, so that the host does not wait for it. */
export function refuseOrder(link: Link, { name, data }: Push, error: unknown): void {
  const refusal = asProblem(error);
  if (name === "call")
    link.notify("call.result", { call: data.id, status: "error", output: refusal.message });
  if (name === "context") link.notify("context.result", { id: data.id });
  if (name === "changes") link.notify("changes.result", { id: data.id, refusal });
}
