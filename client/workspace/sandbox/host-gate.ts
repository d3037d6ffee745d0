import type { CallOrder } from "../../link/protocol.gen.ts";
import type { Approvals } from "../access/approvals.ts";
import type { Policy } from "../access/policy.ts";
import { Queue } from "../pace.ts";
import { Watched } from "../watched.ts";

/** A running command, as far as the network goes. */
export interface NetworkUser {
  policy: Policy;
  /** The user's answers, which last until the command ends. */
  answers: Map<string, boolean>;
  noteBlocked(host: string): void;
}

/** A call that is under way, on whose card the user can be asked. */
interface Attendant {
  order: CallOrder;
  user: NetworkUser;
  signal: AbortSignal;
}

/**
 * Decides which hosts a conversation's commands reach. They share one network, so a connection cannot be traced
 * to one of them: what is allowed to a running command is allowed to all, and so with what is denied.
 */
export class HostGate {
  /** The ports of the servers that the conversation's commands run outside the sandbox. */
  ownPorts: number[] = [];
  /** How many the user has answered. */
  questions = 0;
  private readonly state = new Watched<{ users: NetworkUser[]; attendants: Attendant[] }>({
    users: [],
    attendants: [],
  });
  private readonly turns = new Queue();

  constructor(private readonly approvals: Approvals) {}

  /** Returns the function to call when the command has ended. */
  join(user: NetworkUser): () => void {
    this.update({ users: [...this.state.value.users, user] });
    return () => this.update({ users: this.state.value.users.filter((other) => other !== user) });
  }

  /** While `work` runs, questions are put on this call's card. One that is still open afterwards is withdrawn. */
  async attend<T>(order: CallOrder, user: NetworkUser, work: () => Promise<T>): Promise<T> {
    const done = new AbortController();
    const attendant = { order, user, signal: done.signal };
    this.update({ attendants: [...this.state.value.attendants, attendant] });
    try {
      return await work();
    } finally {
      this.update({ attendants: this.state.value.attendants.filter((other) => other !== attendant) });
      done.abort();
    }
  }

  get isAsking(): boolean {
    return !this.turns.idle;
  }

  /** Resolves once the questions that are open now have been answered. */
  answered(): Promise<void> {
    return this.turns.run(async () => {});
  }

  async admit(host: string): Promise<boolean> {
    const { users } = this.state.value;
    const allowed = this.known(host) ?? (await this.turns.run(() => this.ask(host)));
    if (!allowed) for (const user of users) user.noteBlocked(host);
    return allowed;
  }

  private known(host: string): boolean | undefined {
    const { users } = this.state.value;
    const verdicts = users.map(({ policy, answers }) => policy.host(host) ?? answers.get(host));
    if (users.length === 0 || users.some(({ policy }) => policy.host(host) === false)) return false;
    if (verdicts.includes(true) || this.ownPorts.some((port) => host === `localhost:${port}`)) return true;
    return verdicts.at(-1);
  }

  /** A background command's connection waits for the next call that reads or runs a command. */
  private async ask(host: string): Promise<boolean> {
    for (;;) {
      const known = this.known(host);
      if (known !== undefined) return known;
      const attendant = this.state.value.attendants.at(-1);
      if (attendant) return this.askOn(attendant, host);
      await new Promise<void>((changed) => {
        const stop = this.state.subscribe(() => {
          stop();
          changed();
        });
      });
    }
  }

  private async askOn({ order, user, signal }: Attendant, host: string): Promise<boolean> {
    const approval = { tool: order.name, reason: "host" as const, path: host };
    const rules = user.policy.hostRules(host);
    const request = { call: order.id, conversation: order.conversation, approval, rules };
    const allowed = await this.approvals.ask(request, {}, signal).then(
      () => true,
      () => false,
    );
    if (!this.approvals.unattended) this.questions++;
    if (!signal.aborted) user.answers.set(host, allowed);
    return allowed;
  }

  private update(change: Partial<typeof this.state.value>): void {
    this.state.set({ ...this.state.value, ...change });
  }
}
