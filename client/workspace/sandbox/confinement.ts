import type { Blocked, CallOrder, SandboxReport } from "../../link/protocol.gen.ts";
import type { Boundary } from "../access/boundary.ts";
import type { Policy } from "../access/policy.ts";
import { maxListedBlocks } from "../limits.ts";
import type { Wrapper } from "../shell/launch.ts";
import type { KnownSecrets } from "../shell/withholder.ts";
import { type Attempted, findBlocked } from "./blocked.ts";
import type { HostGate, NetworkUser } from "./host-gate.ts";
import { knownSecrets } from "./known-secrets.ts";
import type { View } from "./view.ts";

/** What a confinement needs of the sandbox that made it. */
export interface Keeper {
  boundary: Boundary;
  gate: HostGate;
  publishPorts(): Promise<Map<number, number>>;
  /** Sets aside the files that make something run later, and that appeared while this command ran. */
  sweep(confinement: Confinement): Promise<void>;
  release(confinement: Confinement): void;
}

const publishMillis = 300;

/** The sandbox of one command, from before its start until `end`. */
export class Confinement implements NetworkUser {
  readonly answers = new Map<string, boolean>();
  private blocked: Blocked[] = [];
  private readonly leave: () => void;
  private publishing?: NodeJS.Timeout;
  private ending?: Promise<void>;

  /** `triggers` identifies the files that make something run later, and that are not this command's work. */
  constructor(
    private readonly keeper: Keeper,
    readonly policy: Policy,
    private readonly view: View,
    readonly wrapper: Wrapper,
    readonly triggers: Set<string>,
  ) {
    this.leave = keeper.gate.join(this);
  }

  get gate(): HostGate {
    return this.keeper.gate;
  }

  /** What to withhold from the output. */
  secretsFor(request: Pick<Attempted, "command" | "cwd">): KnownSecrets {
    return knownSecrets({ boundary: this.keeper.boundary, policy: this.policy }, request, this.view.hidden);
  }

  /** Lets the user be asked about hosts, on this call's card, while `work` runs. */
  attend<T>(order: CallOrder, work: () => Promise<T>): Promise<T> {
    return this.gate.attend(order, this, work);
  }

  /** From now on, the user's browser reaches the servers that the command starts. */
  publish(): void {
    this.publishing ??= setInterval(() => void this.keeper.publishPorts(), publishMillis).unref();
  }

  /** For each port of the conversation's servers, the port at which the user's browser reaches it. */
  ports(): Promise<Map<number, number>> {
    return this.keeper.publishPorts();
  }

  noteBlocked(host: string): void {
    this.note({ kind: "network", target: host });
  }

  note({ kind, target }: Blocked): void {
    const shown =
      kind === "read" || kind === "runs_later" ? this.keeper.boundary.locate(target).shown : target;
    const isKnown = this.blocked.some((other) => other.kind === kind && other.target === shown);
    if (!isKnown && this.blocked.length < maxListedBlocks) this.blocked.push({ kind, target: shown });
  }

  /** What was blocked since the last report. */
  async report(attempted: Attempted): Promise<SandboxReport> {
    await (this.ending ?? this.keeper.sweep(this));
    for (const each of findBlocked(attempted, this.view)) this.note(each);
    const { blocked } = this;
    this.blocked = [];
    return blocked.length > 0 ? { confined: true, blocked } : { confined: true };
  }

  /** Call it once the command's processes have ended. Never rejects. */
  end(): Promise<void> {
    this.ending ??= this.finish();
    return this.ending;
  }

  private async finish(): Promise<void> {
    clearInterval(this.publishing);
    this.leave();
    await Promise.allSettled([this.keeper.sweep(this), this.publishing && this.keeper.publishPorts()]);
    this.keeper.release(this);
  }
}
