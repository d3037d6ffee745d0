import { linkProblem } from "../../link/problems.ts";
import type { NewConversation, Worker } from "../../link/protocol.gen.ts";
import type { Sending, Transfers } from "../../workspace/transfer/types.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { nothingOnItsWay } from "../offers.ts";
import type { OpenConversation } from "../open-conversation.ts";
import { withProgress } from "../platform.ts";
import { revealHidden } from "../text.ts";
import { WordedError } from "../worded-error.ts";

declare module "../port.ts" {
  interface Actions {
    /** Moves the conversation to a worker, given by name or ID. One that has not begun goes there with its first message. */
    sendHome: { worker?: string };
    /** The same, for a program that has found the worker by itself. */
    sendTo: { worker: Destination };
  }
}

const maxNamedFiles = 20;

type Destination = Pick<Worker, "device" | "inbox" | "name">;

/** Sends the local workspace to a worker, with the conversation that works in it. */
export class SendHome {
  private readonly moving = new Set<string>();
  /** Hears each refresh, and when another conversation is opened. */
  private readonly waiters = new Set<() => void>();

  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    sendHome: async ({ worker: named }) => {
      const { open, store, words } = this.chat;
      const worker = await this.begin(() => this.choose(named));
      if (worker && !open.begun) store.notify("info", words.nextGoesHome(worker.name));
    },
    sendTo: ({ worker }) => this.begin(async () => worker),
  } satisfies Handlers;

  describe() {
    for (const waiter of this.waiters) waiter();
    return {};
  }

  /** Sends the files for a conversation that is to begin at home, and adds them to its start. `text` is its message. */
  async prepare(
    open: OpenConversation,
    start: NewConversation | undefined,
    text: string,
  ): Promise<NewConversation | undefined> {
    const { drafts } = this.chat;
    const home = drafts.of(open.id).start?.shared?.home;
    if (!start || !home) return start;
    // Until the outbox has the message, only the draft would outlast the program.
    if (!drafts.of(open.id).text) void drafts.update(open.id, { text });
    try {
      const sending = await this.send(home);
      // A screen clears its notices when a message leaves.
      this.until(open, () => open.feed.last > 0).then(
        () => this.nameLeftOut(sending),
        () => {},
      );
      return { ...start, sent: sending.sent };
    } finally {
      if (drafts.of(open.id).text === text) void this.chat.updateDraft({ text: "" }, open.id);
    }
  }

  private async begin(choose: () => Promise<Destination | undefined>): Promise<Destination | undefined> {
    const { open, store, words, drafts, local } = this.chat;
    const { workspace } = store.state;
    const goesHome = !open.begun && drafts.of(open.id).start?.shared?.home;
    if (!workspace || !(workspace.local || goesHome) || !local)
      throw new WordedError(words.onlyLocalGoesHome);
    if (this.moving.has(open.id)) throw new WordedError(words.alreadyTravelling);
    this.moving.add(open.id);
    try {
      const worker = await choose();
      if (!worker) return undefined;
      const { device, inbox, name } = worker;
      const shared = { instance: inbox, name: workspace.name, home: { device, inbox, name } };
      // The local workspace no longer holds the mode of a chat that begins elsewhere.
      const plan = store.state.mode === "plan";
      if (open.begun || (open.addressed && workspace.local)) await this.move(open, worker);
      else void this.chat.updateDraft({ start: { ...drafts.of(open.id).start, shared, plan } }, open.id);
      return worker;
    } finally {
      this.moving.delete(open.id);
    }
  }

  /** Undefined if the user cancelled. */
  private async choose(named: string | undefined): Promise<Worker | undefined> {
    const { link, platform, words } = this.chat;
    const all = await link.request("workers.list", {});
    if (all.length === 0) throw new WordedError(words.noWorkers);
    const matching = all.filter(({ name, device }) => !named || named === name || named === device);
    const online = matching.filter((worker) => worker.online);
    const [first] = matching;
    if (!first)
      throw new WordedError(words.unknownWorker(named ?? "", all.map(({ name }) => name).join(", ")));
    if (online.length === 0) throw new WordedError(words.workerNotConnected(first.name));
    // Any device can take any name, so a name that two workers have chooses neither.
    if (matching.length === 1 || (!named && online.length === 1)) return online[0];
    if (platform.chooseWorker) return platform.chooseWorker(online);
    const names = online.map(({ name, device }) => (named ? device : name));
    throw new WordedError(words.severalWorkers(names.join(" | ")));
  }

  /** The bulk travels while the turn goes on, so a refusal interrupts nothing. Only what changed since then follows. */
  private async move(open: OpenConversation, worker: Destination): Promise<void> {
    const { link, store, words } = this.chat;
    const conversation = open.id;
    const isIdle = () => open.feed.live?.phase === "idle" && nothingOnItsWay(store.state);
    let after = isIdle() ? open.feed.last : undefined;
    let sending = await this.send(worker);
    await this.until(open, () => open.feed.last > 0 && nothingOnItsWay(store.state));
    let stopped = false;
    try {
      if (!isIdle()) {
        await link.deliver("stop", { id: conversation, after: open.feed.last });
        stopped = true;
        await this.until(open, isIdle);
        // The turn may have ended by itself just before.
        const ending = open.feed.events.findLast((event) => event.type === "turn_end");
        stopped = ending?.reason === "stopped";
      }
      if (after !== open.feed.last) {
        after = open.feed.last;
        sending = await this.carry(worker);
      }
      await this.transfers.move({
        conversation,
        after,
        instance: worker.inbox,
        sent: sending.sent,
        continue: stopped,
      });
    } catch (error) {
      if (stopped && open === this.chat.open)
        link.notify("continue", { conversation, after: open.feed.last });
      throw error;
    }
    await this.until(open, () => open.feed.events.some(({ type }) => type === "task_start")).catch(() => {});
    this.nameLeftOut(sending);
    store.notify("info", words.wentHome(worker.name));
  }

  /** Only the open conversation's log is followed, so it throws once another one is opened. */
  private until(open: OpenConversation, holds: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (open === this.chat.open && !holds()) return;
        this.waiters.delete(check);
        if (open === this.chat.open) resolve();
        else reject(new WordedError(this.chat.words.closedBeforeMove));
      };
      this.waiters.add(check);
      check();
    });
  }

  private get transfers(): Transfers {
    const { local, words } = this.chat;
    if (!local?.transfers) throw new WordedError(words.onlyLocalGoesHome);
    return local.transfers;
  }

  /** Only the start needs the link to be up. What follows outlasts a drop. */
  private send(worker: Destination): Promise<Sending> {
    if (this.chat.link.state.kind !== "connected") throw linkProblem("dropped");
    return this.carry(worker);
  }

  private carry(worker: Destination): Promise<Sending> {
    const { platform, words } = this.chat;
    const { transfers } = this;
    return withProgress(platform, words.sendingHome(worker.name), (options) =>
      transfers.send(worker, options),
    );
  }

  private nameLeftOut({ leftOut }: Sending): void {
    const { store, words } = this.chat;
    const lines = Object.entries(words.notSent).flatMap(([reason, sentence]) => {
      const paths = leftOut.filter((file) => file.reason === reason).map(({ path }) => path);
      const more = paths.length > maxNamedFiles ? [words.moreFiles(paths.length - maxNamedFiles)] : [];
      return paths.length > 0 ? sentence([...paths.slice(0, maxNamedFiles), ...more].join(", ")) : [];
    });
    if (lines.length > 0) store.notify("info", revealHidden(lines.join("\n")));
  }
}
