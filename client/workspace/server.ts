import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { approvalHash } from "../link/approval.ts";
import { pause, type Unsubscribe } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import { hasCode, linkProblem, ProblemError } from "../link/problems.ts";
import type {
  BrowseOrder,
  CallOrder,
  Changes,
  ChangesOrder,
  ChangesParams,
  Decision,
  HandOver,
  OfferParams,
  PrepareOrder,
} from "../link/protocol.gen.ts";
import { SecretCalls } from "./access/secret-calls.ts";
import { SleepBlocker } from "./awake.ts";
import { browse } from "./browse.ts";
import { ModeReports } from "./mode-reports.ts";
import { OutputStream } from "./output-stream.ts";
import type { Outcome, PendingApproval } from "./types.ts";
import { undoProblem } from "./undo/problems.ts";
import type { ChangesOptions } from "./undo/types.ts";
import { Watched } from "./watched.ts";
import type { Workspace } from "./workspace.ts";

export interface Sharing {
  handOvers: HandOver[];
  /** The devices to which all of the workspace's conversations are handed over. */
  sharedWith: string[];
}

export type ServerLink = Pick<
  Link,
  "state" | "on" | "onOpen" | "onState" | "request" | "notify" | "deliver" | "persist" | "keepAlert"
>;

/** A call whose result the host has not acknowledged. */
interface Call {
  cancel: AbortController;
  finished: Promise<void>;
  outcome?: Outcome;
}

const maxRememberedIds = 10_000;
const retryMillis = 1000;
const replyMillis = 1000;

/** Serves a workspace to the host, and sees that no fault of the link runs a call twice or loses its result. */
export class WorkspaceServer {
  readonly instance = randomUUID();
  readonly sharing = new Watched<Sharing>({ handOvers: [], sharedWith: [] });

  private readonly calls = new Map<string, Call>();
  private readonly acknowledged = new Set<string>();
  private asking: PendingApproval[] = [];
  private lastOffer?: OfferParams;
  private readonly secrets = new SecretCalls((path) => this.workspace.resolve(path));
  private readonly sleep = new SleepBlocker();
  private readonly closing = new AbortController();
  private readonly subscriptions: Unsubscribe[];

  constructor(
    private readonly workspace: Workspace,
    private readonly link: ServerLink,
  ) {
    const isHandedOver = (id: string) => {
      const { handOvers, sharedWith } = this.sharing.value;
      return sharedWith.length > 0 || handOvers.some(({ conversation }) => conversation === id);
    };
    const modeReports = new ModeReports(workspace.modes, link, isHandedOver, this.closing.signal);
    this.subscriptions = [
      link.on("mode", (known) => modeReports.heard(known)),
      workspace.modes.subscribe((conversation) => modeReports.changedHere(conversation)),
      link.onOpen(() => this.resume()),
      link.onState(({ kind }) => {
        if (kind !== "connected" && kind !== "reconnecting") this.sleep.release();
      }),
      link.on("call", (order) => this.accept(order)),
      link.on("call.cancel", ({ id }) => this.calls.get(id)?.cancel.abort()),
      link.on("call.decided", (decision) => this.decide(decision)),
      link.on("browse", (order) => void this.browse(order)),
      link.on("context", async (order) =>
        link.notify("context.result", await workspace.gatherer.gather(order)),
      ),
      link.on("context.shown", (shown) => workspace.gatherer.noteShown(shown)),
      link.on("changes", (order) => void this.changesForDevice(order)),
      link.on("prepare", (order) => void this.prepare(order)),
      link.on("handovers.void", ({ id }) => this.dropDevice(id)),
      link.on("workspace.working", ({ working }) => (working ? this.sleep.hold() : this.sleep.release())),
      workspace.approvals.pending.subscribe((pending) => this.noteApprovals(pending)),
      workspace.project.state.subscribe(() => this.offerChanges()),
      workspace.onToolsChange(() => this.offerChanges()),
    ];
    workspace.approvals.beforeGoingOn = (call) => this.confirm(call);
    if (link.state.kind === "connected") this.resume();
  }

  /** Resolves once the host knows the workspace as it is now, its instructions included. */
  async offered(): Promise<void> {
    await this.workspace.project.reload();
    await this.link.persist(
      (connection) => connection.request("workspace.offer", this.offer()),
      this.closing.signal,
    );
  }

  /** Lets one other device carry on with a conversation. */
  handOver(conversation: string, device: string): void {
    const others = this.sharing.value.handOvers.filter((handOver) => handOver.conversation !== conversation);
    this.share({ handOvers: [...others, { conversation, device, at: Date.now() }] });
  }

  takeBack(conversation: string): void {
    this.share({
      handOvers: this.sharing.value.handOvers.filter((handOver) => handOver.conversation !== conversation),
    });
  }

  shareWith(devices: string[]): void {
    this.share({ sharedWith: devices });
  }

  /** An undo or a redo restores the files at once, and tells the host as soon as it can be reached. */
  async changes(request: ChangesParams, options?: ChangesOptions): Promise<Changes> {
    const { changes, reports } = await this.workspace.changes(request, options);
    const told = reports.map((report) => this.link.deliver("undo", report, this.closing.signal));
    await this.waitBriefly(Promise.all(told));
    return changes;
  }

  /** Cancels the calls, ends hand-overs and grants, and tells the host. The workspace and the link stay open. */
  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    for (const unsubscribe of this.subscriptions) unsubscribe();
    this.sleep.release();
    this.sharing.set({ handOvers: [], sharedWith: [] });
    this.workspace.approvals.clearGrants();
    const calls = [...this.calls.values()];
    // A call that still asks has not begun. Left unanswered, it goes to the next client.
    for (const { call } of this.workspace.approvals.pending.value) this.calls.delete(call);
    for (const call of calls) call.cancel.abort();
    await Promise.all(calls.map((call) => call.finished));
    await this.waitBriefly(this.link.request("workspace.withdraw", {}));
  }

  private async waitBriefly(request: Promise<unknown>): Promise<void> {
    const answered = new AbortController();
    void request.catch(() => {}).then(() => answered.abort());
    if (this.link.state.kind === "connected") await pause(replyMillis, answered.signal);
  }

  private offer(): OfferParams {
    const { commands } = this.workspace.project.state.value;
    this.lastOffer = {
      instance: this.instance,
      workspace: this.workspace.describe(),
      commands,
      findsContext: true,
      prepares: this.workspace.project.prepares,
      ...this.sharing.value,
    };
    return this.lastOffer;
  }

  private offerChanges(): void {
    const last = this.lastOffer;
    const offer = this.offer();
    if (!isDeepStrictEqual(offer, last)) this.link.notify("workspace.offer", offer);
  }

  private share(change: Partial<Sharing>): void {
    this.sharing.set({ ...this.sharing.value, ...change });
    if (!this.closing.signal.aborted) this.link.notify("workspace.offer", this.offer());
  }

  private dropDevice(device: string): void {
    const { handOvers, sharedWith } = this.sharing.value;
    this.share({
      handOvers: handOvers.filter((handOver) => handOver.device !== device),
      sharedWith: sharedWith.filter((other) => other !== device),
    });
  }

  /** Starts a connection: the offer goes first, and then whatever the last connection may have lost. */
  private resume(): void {
    // A call that arrives after the offer was sent is not among those that its reply speaks of.
    const earlier = [...this.calls];
    this.link.request("workspace.offer", this.offer()).then(
      ({ calls: awaited }) => {
        for (const [id, call] of earlier) if (!awaited.includes(id)) call.cancel.abort();
      },
      () => {}, // The next connection offers again.
    );
    for (const [id, call] of earlier) {
      if (call.outcome) this.report(id, call);
      else this.reportApproval(id);
    }
  }

  private accept(order: CallOrder): void {
    const { id } = order;
    const known = this.calls.get(id);
    if (known) {
      this.report(id, known);
    } else if (this.acknowledged.has(id)) {
      const output = "This call has run already, and was not run again. Check its effects.";
      this.link.notify("call.result", { call: id, status: "unknown", output });
    } else {
      const cancel = new AbortController();
      const call: Call = {
        cancel,
        finished: this.run(order, cancel).then((outcome) => {
          call.outcome = outcome;
          this.report(id, call);
        }),
      };
      this.calls.set(id, call);
    }
  }

  private async run(order: CallOrder, cancel: AbortController): Promise<Outcome> {
    if (order.confirm) await this.confirm(order.id, cancel);
    const { signal } = cancel;
    const relax = this.link.keepAlert();
    const stream = new OutputStream((text) => this.link.notify("call.output", { call: order.id, text }));
    // The host shows live output to every device.
    const onOutput = this.secrets.commandNamesSecret(order)
      ? undefined
      : (text: string) => stream.write(text);
    const outcome = await this.workspace.run(order, { signal, onOutput });
    stream.close();
    relax();
    return this.secrets.mark(order, outcome);
  }

  /** Sends a call's result, if it has one, and forgets it once the host has stored it or has no use for it. */
  private report(id: string, call: Call): void {
    if (!call.outcome || this.calls.get(id) !== call) return;
    this.link.request("call.result", { call: id, ...call.outcome }).then(
      () => this.forget(id),
      async (error) => {
        if (!hasCode(error, "dropped", "timeout", "storage")) return this.forget(id);
        if (hasCode(error, "dropped")) return;
        await pause(retryMillis, this.closing.signal);
        if (!this.closing.signal.aborted) this.report(id, call);
      },
    );
  }

  private forget(id: string): void {
    this.calls.delete(id);
    this.acknowledged.add(id);
    const [oldest] = this.acknowledged;
    if (oldest && this.acknowledged.size > maxRememberedIds) this.acknowledged.delete(oldest);
  }

  private noteApprovals(now: PendingApproval[]): void {
    const changed = [...this.asking, ...now].filter((one) => this.asking.includes(one) !== now.includes(one));
    this.asking = now;
    for (const { call } of changed) this.reportApproval(call);
  }

  /** The host takes a call that it last saw waiting for one that never ran, so the call goes on only once the host agrees. */
  private async confirm(call: string, cancel = this.calls.get(call)?.cancel): Promise<void> {
    if (!cancel) return;
    const receipt = await this.link.deliver("call.approval", { call }, cancel.signal).catch(() => undefined);
    if (!receipt?.awaited) cancel.abort();
  }

  /** Says what a call waits for, or that it no longer waits. */
  private reportApproval(call: string): void {
    const approval = this.asking.find((pending) => pending.call === call)?.approval;
    this.link.notify("call.approval", { call, approval: approval && this.secrets.forHost(approval) });
  }

  private async browse({ id, device, path }: BrowseOrder): Promise<void> {
    try {
      if (!this.sharing.value.sharedWith.includes(device)) throw linkProblem("not_shared");
      this.link.notify("browse.result", { id, ...(await browse(this.workspace, path)) });
    } catch (error) {
      const { problem } = error instanceof ProblemError ? error : linkProblem("path_not_shown");
      this.link.notify("browse.result", { id, folder: false, refusal: problem });
    }
  }

  private async changesForDevice({ id, device, ...request }: ChangesOrder): Promise<void> {
    try {
      if (!this.wasNamed(device, request.conversation)) throw undoProblem("undo_not_handed_over");
      this.link.notify("changes.result", { id, changes: await this.changes(request, { remote: true }) });
    } catch (error) {
      const detail = (error as Error).message;
      const { problem } =
        error instanceof ProblemError ? error : undoProblem("undo_failed_on_client", { detail });
      this.link.notify("changes.result", { id, refusal: problem });
    }
  }

  /** Whether the user named the device here, for this conversation or for all. */
  private wasNamed(device: string, conversation: string): boolean {
    const { handOvers, sharedWith } = this.sharing.value;
    const handedOver = handOvers.some((one) => one.conversation === conversation && one.device === device);
    return handedOver || sharedWith.includes(device);
  }

  /** Another device begins a conversation here. The host takes its instructions from the offer that this leaves. */
  private async prepare({ id, device, conversation }: PrepareOrder): Promise<void> {
    if (this.sharing.value.sharedWith.includes(device)) await this.workspace.project.begin(conversation);
    if (this.closing.signal.aborted) return;
    this.offerChanges();
    this.link.notify("prepare.result", { id });
  }

  /** Only a device that the user named here may answer, only for what it was shown, and only for this once. */
  private decide({ conversation, call, hash, allow, reason, device = "" }: Decision): void {
    const { approvals } = this.workspace;
    const pending = approvals.pending.value.find((candidate) => candidate.call === call);
    if (pending?.conversation !== conversation || pending.approval.reason === "outside") return;
    if (!this.wasNamed(device, conversation) || hash !== approvalHash(call, pending.approval)) return;
    approvals.answer(call, allow === true ? { choice: "once" } : { choice: "refuse", reason });
  }
}
