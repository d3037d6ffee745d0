import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SandboxLack, SandboxReport } from "../../link/protocol.gen.ts";
import type { Approvals } from "../access/approvals.ts";
import type { Boundary } from "../access/boundary.ts";
import { Links } from "../access/links.ts";
import type { Modes } from "../access/modes.ts";
import type { Policy } from "../access/policy.ts";
import { ToolError } from "../errors.ts";
import { within } from "../files/paths.ts";
import { Queue } from "../pace.ts";
import { environment } from "../shell/launch.ts";
import type { Terminals } from "../shell/terminals.ts";
import type { Snapshot } from "../undo/snapshot.ts";
import { describeBlocked } from "./blocked.ts";
import { Confinement, type Keeper } from "./confinement.ts";
import { confinedEnvironment } from "./credentials.ts";
import { HostGate } from "./host-gate.ts";
import { Layout, repositoriesOf } from "./layout.ts";
import { portsOf } from "./listeners.ts";
import { type Findings, identify, Survey, setAside } from "./survey.ts";
import { type Enclosure, isUnder, type OpenEnclosure, outermost } from "./view.ts";

/** What one conversation's confined commands share. */
interface Shared {
  enclosure: Enclosure;
  layout: Layout;
  gate: HostGate;
  running: Set<Confinement>;
  idle?: NodeJS.Timeout;
  close(): Promise<void>;
}

/** A conversation that runs no command for this long gives up its network and its temporary folder. */
const idleMillis = 60 * 60 * 1000;

/** The way to open this system's sandbox, or why it has none. */
export async function findSandbox(): Promise<OpenEnclosure | SandboxLack> {
  if (process.platform === "linux") return (await import("./bubblewrap.ts")).findBubblewrap();
  if (process.platform === "darwin") return (await import("./seatbelt.ts")).findSeatbelt();
  return "support";
}

/** Confines a workspace's commands with the operating system's sandbox. docs/sandbox.md says what that allows. */
export class Sandbox {
  private readonly conversations = new Map<string, Shared>();
  /** Starts, sweeps and closings take turns, so that each sees what the one before has done. */
  private readonly queue = new Queue();
  private readonly running = new Set<Confinement>();
  private surveyed?: { links: Links; survey: Survey };
  private readonly closing = new AbortController();
  private toldOfLack = false;

  /** `store` is the folder for the workspace's private caches. */
  constructor(
    private readonly boundary: Boundary,
    private readonly approvals: Approvals,
    private readonly modes: Modes,
    private readonly terminals: Terminals,
    private readonly snapshot: Snapshot,
    private readonly store: string,
    private readonly isTask = false,
  ) {}

  /** Why no command can be confined here, if that is so. */
  async lack(): Promise<SandboxLack | undefined> {
    const found = await findSandbox();
    return typeof found === "string" ? found : undefined;
  }

  /** The report on a command that was not confined. Only the first one says why the machine has no sandbox. */
  reportUnconfined(lack: SandboxLack | undefined): SandboxReport {
    if (!lack || this.toldOfLack) return { confined: false };
    this.toldOfLack = true;
    return { confined: false, missing: lack };
  }

  /** Whether someone is there to let a command out of the sandbox. */
  get canAsk(): boolean {
    return !this.approvals.unattended;
  }

  /** What the model is told of a report. */
  describe(report: SandboxReport): string {
    return describeBlocked(report, this.canAsk);
  }

  /** Call it for each message. What a command would wait for is then done while the model works. */
  prepare(conversation: string, policy: Policy): void {
    this.recheck();
    if (this.modes.of(conversation) === "auto" || policy.allowsCommands) this.warm(policy);
  }

  /** Has the next confined command wait for a look at every file, since a key may have been pasted into one. */
  recheck(): void {
    this.surveyed?.survey.recheck();
  }

  /** Looks through the workspace ahead of need, so that the first command does not wait for that. */
  warm(policy: Policy): void {
    if (this.surveyed) return;
    const look = async () => (await this.lack()) ?? this.look(policy, this.closing.signal);
    this.queue.run(look).catch(() => {});
  }

  /** The user accepted a hook as shown. In auto mode, though, nobody sees the edits to what that hook loads. */
  async confineHook(conversation: string, policy: Policy, command: string): Promise<Confinement | undefined> {
    if (this.modes.of(conversation) !== "auto" || (await this.lack())) return undefined;
    if (await policy.unconfines(command, this.boundary.resolve("."))) return undefined;
    return this.confine(conversation, policy);
  }

  /** Prepares the sandbox of one command. Throws if it cannot: a command never runs unconfined in its place. */
  confine(conversation: string, policy: Policy): Promise<Confinement> {
    return this.queue.run(async () => {
      const shared = await this.sharedBy(conversation);
      const { enclosure, layout, gate, running } = shared;
      gate.ownPorts = portsOf(await this.terminals.unconfinedProcesses(conversation));
      await enclosure.admitPorts([...gate.ownPorts, ...policy.localPorts()]);

      const findings = await this.look(policy);
      // What a running command has made, it could swap for a link while that is being mounted.
      const fresh = [...this.running].flatMap((other) => this.sweep(other, findings));
      const settled = (paths: string[]) => paths.filter((path) => !fresh.includes(path));
      const view = layout.view(findings, policy.deniedPlaces(), this.isTask);
      view.readOnly = settled(view.readOnly);
      const wrapper = enclosure.wrap(view, confinedEnvironment(environment()));
      const triggers = new Set(settled(findings.triggers).map(identify));
      const confinement = new Confinement(this.keeper(conversation, shared), policy, view, wrapper, triggers);
      clearTimeout(shared.idle);
      running.add(confinement);
      this.running.add(confinement);
      return confinement;
    });
  }

  /** The user allowed these changes, so they are not taken for the work of a confined command that runs meanwhile. */
  noteAllowed(paths: string[]): void {
    for (const { triggers } of this.running) {
      for (const path of paths) {
        const { real, folder = real } = this.boundary.resolve(path);
        for (let each = real; within(folder, each); each = join(each, "..")) triggers.add(identify(each));
      }
    }
  }

  /** Call it once the commands have ended. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.running].map((confinement) => confinement.end()));
    await this.queue.run(() => Promise.all([...this.conversations.keys()].map((each) => this.drop(each))));
  }

  private keeper(conversation: string, shared: Shared): Keeper {
    return {
      gate: shared.gate,
      publishPorts: () => shared.enclosure.publishPorts(),
      boundary: this.boundary,
      sweep: (confinement) =>
        this.queue.run(async () => void this.sweep(confinement, await this.look(confinement.policy))),
      release: (confinement) => {
        this.running.delete(confinement);
        shared.running.delete(confinement);
        const dropIfIdle = async () => {
          if (shared.running.size === 0 && this.conversations.get(conversation) === shared)
            await this.drop(conversation);
        };
        clearTimeout(shared.idle);
        shared.idle = setTimeout(() => void this.queue.run(dropIfIdle), idleMillis).unref();
      },
    };
  }

  /** No mount can guard a name that does not exist yet, so new ones are dealt with afterwards. Returns them. */
  private sweep(confinement: Confinement, findings: Findings): string[] {
    const { folders } = this.boundary;
    const { links } = this.surveyor();
    const fresh = findings.triggers.filter(
      (path) =>
        !confinement.triggers.has(identify(path)) && (isUnder(folders, path) || /\/\.git\//.test(path)),
    );
    for (const target of fresh.flatMap((path) => setAside(path, findings, links)))
      confinement.note({ kind: "runs_later", target });
    return fresh;
  }

  private look(policy: Policy, signal?: AbortSignal): Promise<Findings> {
    return this.surveyor().survey.take(policy, signal);
  }

  /** Commands also see the rest of the repository that the workspace is in, so that is looked through too. */
  private surveyor(): { links: Links; survey: Survey } {
    if (!this.surveyed) {
      const { folders } = this.boundary;
      const more = repositoriesOf(folders)
        .flatMap(({ top, common }) => [top, common])
        .filter((path) => !isUnder(folders, path));
      const links = more.length > 0 ? new Links([...outermost(more), ...folders]) : this.boundary.links;
      this.surveyed = { links, survey: new Survey(this.boundary, links, this.snapshot) };
    }
    return this.surveyed;
  }

  private async sharedBy(conversation: string): Promise<Shared> {
    const known = this.conversations.get(conversation);
    if (known?.enclosure.alive) return known;
    await this.drop(conversation);
    const shared = await this.open();
    this.conversations.set(conversation, shared);
    return shared;
  }

  private async open(): Promise<Shared> {
    const [openEnclosure, { HostProxy }] = await Promise.all([findSandbox(), import("./proxy.ts")]);
    if (typeof openEnclosure === "string") throw new ToolError("The sandbox is gone, so nothing was run.");
    const scratch = realpathSync(mkdtempSync(join(tmpdir(), "myai-sandbox-")));
    const gate = new HostGate(this.approvals);
    const proxy = new HostProxy((host) => gate.admit(host));
    const tidy = async () => {
      proxy.close();
      await rm(scratch, { recursive: true, force: true }).catch(() => {});
    };
    try {
      const layout = await Layout.create(this.boundary, this.terminals.shell.path, scratch);
      const enclosure = await openEnclosure({
        scratch,
        store: this.store,
        serveProxy: (path) => proxy.serve(path),
      });
      return { enclosure, layout, gate, running: new Set(), close: () => enclosure.close().then(tidy) };
    } catch (error) {
      await tidy();
      throw new ToolError(`The sandbox could not start, so nothing was run: ${(error as Error).message}`);
    }
  }

  private async drop(conversation: string): Promise<void> {
    const shared = this.conversations.get(conversation);
    this.conversations.delete(conversation);
    clearTimeout(shared?.idle);
    await shared?.close();
  }
}
