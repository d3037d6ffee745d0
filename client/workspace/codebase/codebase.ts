import { existsSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import { Emitter, type Unsubscribe } from "../../link/emitter.ts";
import type { Link } from "../../link/link.ts";
import { ProblemError } from "../../link/problems.ts";
import { attempt } from "../errors.ts";
import { withSlashes } from "../files/paths.ts";
import { maxAttachedPaths } from "../limits.ts";
import { Queue } from "../pace.ts";
import { Watched } from "../watched.ts";
import type { Workspace } from "../workspace.ts";
import { FileFinder, type FoundPath } from "./finder.ts";
import { inHeavyFolder } from "./inspect.ts";
import { Mirror, type SyncReport } from "./mirror.ts";
import { codebaseProblem } from "./problems.ts";

export type { SkippedFile, SyncReport } from "./mirror.ts";

export interface CodebaseState {
  /** The attachments: relative to the first folder, which is ".", or absolute in another. */
  paths: string[];
  /** In files. Null unless a sync is taking a while. */
  progress: { done: number; total: number } | null;
}

type Job<T> = (signal: AbortSignal, controller: AbortController) => Promise<T>;

/** Progress is first shown after this long, and then at most this often. */
const progressMillis = 150;
/** Past this many changed paths, as on a switch of branch, one pass over all files is quicker. */
const maxSingleChanges = 500;

/** A workspace's @codebase: what is attached, its copy on the host, and the `@` menu. It syncs on each connection. */
export class Codebase {
  readonly state = new Watched<CodebaseState>({ paths: [], progress: null });

  private readonly failures = new Emitter<Error>();
  /** Tells why a sync failed that nobody was waiting for. */
  readonly onFailure = this.failures.on;

  private readonly mirror: Mirror;
  private readonly finder: FileFinder;
  private readonly jobs = new Queue();
  private readonly running = new Set<AbortController>();
  /** The newest whole pass in the background, which any later whole pass replaces. */
  private background?: AbortController;
  private attaching?: { paths: Set<string>; controller: AbortController };
  private readonly closing = new AbortController();
  private readonly changedPaths = new Set<string>();
  private readonly stopListening: Unsubscribe;

  constructor(
    private readonly workspace: Workspace,
    private readonly link: Link,
    stateDir: string,
  ) {
    this.mirror = new Mirror(workspace, link, stateDir);
    this.finder = new FileFinder(workspace);
    this.stopListening = link.onOpen(() => this.resume());
    // The welcome of a connection that is already open does not tell what was attached since.
    if (link.state.kind === "connected") this.refresh();
    else this.resume(); // It waits for the first connection, and so does `settled`.
  }

  /**
   * Attaches a file or a folder, and resolves once the host can search it. While the link is down it waits.
   * If it fails or is cancelled, a path that was not attached before is not attached after.
   */
  attach(path: string, signal?: AbortSignal): Promise<SyncReport> {
    return this.attachAll([path], signal);
  }

  /** The same for several paths, in one pass. A file that is refused fails the call, but the others stay. */
  async attachAll(paths: string[], signal?: AbortSignal): Promise<SyncReport> {
    const names = new Set<string>();
    for (const path of paths) names.add(await this.attachable(path));
    let unwanted: string[] = [];
    try {
      return await this.runWhole(signal, async (signal, controller) => {
        this.attaching = { paths: names, controller };
        unwanted = await this.notYetAttached(names, signal);
        const project = { workspace: this.workspace.id, name: basename(this.workspace.folders[0]) };
        await Promise.all(
          unwanted.map((path) => this.link.deliver("codebase.attach", { ...project, path }, signal)),
        );
        const report = await this.syncAll(signal);
        // The sync itself ends well if the cancellation came while the host stored its last files.
        signal.throwIfAborted();
        const refusals = report.skipped.filter(({ path }) => names.has(path));
        if (refusals.length === 0) return report;
        unwanted = unwanted.filter((name) => refusals.some(({ path }) => path === name));
        const errors = refusals.map((refusal) => new ProblemError(refusal));
        throw new AggregateError(errors, errors.map(({ message }) => message).join(" "));
      });
    } catch (error) {
      for (const name of unwanted) this.inBackground(this.detach(name));
      throw error;
    }
  }

  /** Removes one of `state.paths`, and with it its content on the host. */
  async detach(path: string): Promise<void> {
    this.setState({ paths: this.state.value.paths.filter((other) => other !== path) });
    if (this.attaching?.paths.has(path)) this.attaching.controller.abort();
    // Cancelling a sync must not keep content on the host that the user has removed.
    await this.runWhole(undefined, () =>
      this.link.deliver("codebase.detach", { workspace: this.workspace.id, path }, this.closing.signal),
    ).finally(() => this.refresh());
  }

  /** Reads every attached file again, and sends what differs. */
  reindex(signal?: AbortSignal): Promise<SyncReport> {
    this.finder.outdate();
    return this.runWhole(signal, (signal) => this.syncAll(signal, true));
  }

  /** Syncs all files in the background. Call it when the rules about what may be read change. */
  refresh(): void {
    this.inBackgroundWhole((signal) => this.syncAll(signal));
  }

  /** For a watcher: something was created, changed or deleted at an absolute path. It needs no debouncing. */
  changed(absolute: string): void {
    // The folder's links are resolved, but not the file's own: a link that replaces a file removes it.
    const parent = attempt(() => this.workspace.resolve(dirname(absolute)));
    if (!parent?.folder || (inHeavyFolder(`${parent.name}/`) && parent.name !== ".git/info")) return;
    const path = posix.join(withSlashes(parent.shown), basename(absolute));
    this.finder.noteChange(path);
    const queued = this.changedPaths.size > 0;
    this.changedPaths.add(path);
    if (!queued) this.inBackground(this.run(undefined, (signal) => this.syncChanged(signal)));
  }

  /** The entries of the `@` menu: a folder's if the query is empty or names one with a final slash, else the best matches. */
  mentions(query: string): Promise<FoundPath[]> {
    return this.finder.find(query);
  }

  /** Resolves once all work that was asked for so far has ended, well or not. */
  async settled(): Promise<void> {
    do await this.jobs.run(async () => {});
    while (this.running.size > 0);
  }

  /** Stops the syncs in progress. What the host has stays, and the next sync goes on from there. */
  cancel(): void {
    for (const controller of this.running) controller.abort();
  }

  close(): void {
    this.stopListening();
    this.closing.abort();
    this.cancel();
  }

  /** The host's welcome says whether anything is attached, which spares most launches a round trip. */
  private resume(): void {
    this.inBackgroundWhole(async (signal) => {
      await this.link.persist(async () => {}, signal);
      const { state } = this.link;
      const isEmpty = state.kind === "connected" && !state.welcome.indexed?.includes(this.workspace.id);
      if (!isEmpty || this.state.value.paths.length > 0) await this.syncAll(signal);
    });
  }

  private inBackgroundWhole(job: Job<unknown>): void {
    this.finder.outdate();
    const controller = new AbortController();
    this.inBackground(this.runWhole(controller.signal, job));
    this.background = controller;
  }

  private async attachable(path: string): Promise<string> {
    const target = this.workspace.resolve(path);
    if (!existsSync(target.real)) throw codebaseProblem("attach_missing", { path });
    if (!target.folder) throw codebaseProblem("attach_outside", { path });
    if (inHeavyFolder(`${target.name}/`)) throw codebaseProblem("attach_heavy", { path });
    if (!(await this.workspace.mayRead(target.real))) {
      throw codebaseProblem("attach_guarded", { path });
    }
    return withSlashes(target.shown);
  }

  private async notYetAttached(names: Set<string>, signal: AbortSignal): Promise<string[]> {
    const { paths } = await this.link.deliver("codebase.get", { workspace: this.workspace.id }, signal);
    const added = [...names].filter((name) => !paths.includes(name));
    if (paths.length + added.length <= maxAttachedPaths) return added;
    throw codebaseProblem("attach_too_many_paths", { limit: maxAttachedPaths });
  }

  private syncAll(signal: AbortSignal, fresh = false): Promise<SyncReport> {
    let unshown: CodebaseState["progress"] = null;
    const onProgress = (done: number, total: number) => {
      unshown = { done, total };
    };
    // A timer shows it, because a slow link can keep the next report away for minutes.
    const showing = setInterval(() => {
      if (unshown) this.setState({ progress: unshown });
      unshown = null;
    }, progressMillis).unref();
    const pass = this.link.persist(async (connection) => {
      const project = await connection.request("codebase.get", { workspace: this.workspace.id });
      signal.throwIfAborted();
      this.setState({ paths: project.paths });
      return this.mirror.syncAll(project, { connection, signal, fresh, onProgress });
    }, signal);
    return pass.finally(() => {
      clearInterval(showing);
      this.setState({ progress: null });
    });
  }

  private async syncChanged(signal: AbortSignal): Promise<void> {
    const paths = [...this.changedPaths];
    this.changedPaths.clear();
    // Without a link there is nothing to do: the next connection syncs everything.
    if (this.state.value.paths.length === 0 || this.link.state.kind !== "connected") return;
    const done =
      paths.length <= maxSingleChanges &&
      (await this.link.persist((connection) => this.mirror.syncSome(paths, { connection, signal }), signal));
    if (!done) this.refresh();
  }

  private runWhole<T>(signal: AbortSignal | undefined, job: Job<T>): Promise<T> {
    this.background?.abort();
    return this.run(signal, job);
  }

  private async run<T>(signal: AbortSignal | undefined, job: Job<T>): Promise<T> {
    signal?.throwIfAborted();
    this.closing.signal.throwIfAborted();
    const controller = new AbortController();
    const abort = () => controller.abort();
    signal?.addEventListener("abort", abort);
    this.running.add(controller);
    try {
      return await this.jobs.run(() => job(controller.signal, controller));
    } finally {
      this.running.delete(controller);
      signal?.removeEventListener("abort", abort);
    }
  }

  private inBackground(job: Promise<unknown>): void {
    job.catch((error: Error) => error.name !== "AbortError" && this.failures.emit(error));
  }

  private setState(change: Partial<CodebaseState>): void {
    const state = { ...this.state.value, ...change };
    if (JSON.stringify(state) !== JSON.stringify(this.state.value)) this.state.set(state);
  }
}
