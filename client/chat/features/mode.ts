import type { User } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { Sender } from "./sender.ts";

declare module "../port.ts" {
  interface Actions {
    setPlan: { plan: boolean };
    approvePlan: object;
  }
}

/** Plan mode. */
export class Modes {
  private planSource?: User;

  constructor(
    private readonly chat: ChatContext,
    private readonly sender: Sender,
  ) {}

  readonly actions = {
    setPlan: ({ plan }) => this.chat.store.set({ plan }),
    approvePlan: () => this.approvePlan(),
  } satisfies Handlers;

  /** Plan mode is as the newest message left it, unless that came from here, where the user may have moved on. */
  followLastMessage(): void {
    const { open, store } = this.chat;
    const message = open.transcript.lastMessage;
    if (!message || message === this.planSource) return;
    this.planSource = message;
    const plan = message.plan === true || (store.state.loading && store.state.plan);
    if (!store.state.waiting.some(({ id }) => id === message.id)) store.set({ plan });
  }

  private async approvePlan(): Promise<void> {
    const { open, store, words } = this.chat;
    if (!open.transcript.lastMessage?.plan) throw new Error(words.noPlan);
    store.set({ plan: false });
    await this.sender.say(words.planApproved);
  }
}
