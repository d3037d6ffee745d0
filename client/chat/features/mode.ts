import type { Mode } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { describeWorkspace } from "../conversation-workspace.ts";
import { WordedError } from "../worded-error.ts";
import type { Sender } from "./sender.ts";

declare module "../port.ts" {
  interface Actions {
    setMode: { mode: Mode };
    /** Sends a message in plan mode. */
    plan: { text: string };
    approvePlan: object;
  }
}

/** The open conversation's mode. At its workspace that is the workspace's own, and elsewhere the one in the log. */
export class Modes {
  constructor(
    private readonly chat: ChatContext,
    private readonly sender: Sender,
  ) {}

  readonly actions = {
    setMode: ({ mode }) => this.set(mode),
    plan: ({ text }) => {
      if (this.workspace || !this.isOnHost) void this.set("plan");
      return this.sender.plan(text);
    },
    approvePlan: () => this.approvePlan(),
  } satisfies Handlers;

  describe() {
    const { open, drafts } = this.chat;
    const logged = open.feed.last > 0 ? open.feed.live?.mode : undefined;
    const chosen = drafts.of(open.id).start?.plan ? "plan" : "ask";
    return { mode: this.workspace?.modes.of(open.id) ?? logged ?? chosen };
  }

  private get workspace() {
    return describeWorkspace(this.chat)?.local ? this.chat.local?.workspace : undefined;
  }

  private get isOnHost(): boolean {
    const { open, store } = this.chat;
    return open.feed.last > 0 || store.state.conversations.some(({ id }) => id === open.id);
  }

  private async set(mode: Mode): Promise<void> {
    const { open, link, drafts } = this.chat;
    const { workspace } = this;
    workspace?.setMode(open.id, mode);
    // A conversation that has a draft is the one that a reload opens.
    if (!this.isOnHost)
      await this.chat.updateDraft({ start: { ...drafts.of(open.id).start, plan: mode === "plan" } });
    else if (!workspace) await link.request("mode.set", { conversation: open.id, mode });
  }

  private async approvePlan(): Promise<void> {
    const { open, words } = this.chat;
    const plan = open.transcript.standingPlan;
    if (!plan) throw new WordedError(words.noPlan);
    this.workspace?.modes.approvePlan(open.id);
    await this.sender.approve(plan);
  }
}
