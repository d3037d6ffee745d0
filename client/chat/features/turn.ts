import type { ChatContext, Handlers } from "../context.ts";
import type { ChatState } from "../port.ts";

declare module "../port.ts" {
  interface Actions {
    stop: object;
    continue: object;
    retry: object;
    compact: object;
    answer: { call: string; answers: string[] };
  }
}

/** The open conversation's turn: its state, and the ways to stop it or to start it again. */
export class Turn {
  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    stop: () => this.chat.link.deliver("stop", { id: this.chat.open.id }),
    continue: () => this.start("continue"),
    retry: () => this.start("retry"),
    compact: () => this.start("compact"),
    answer: ({ call, answers }) =>
      this.chat.link.deliver("answer", { conversation: this.chat.open.id, call, answers }),
  } satisfies Handlers;

  describe(): Partial<ChatState> {
    const { open, words } = this.chat;
    const { live } = open.feed;
    return {
      phase: live?.phase ?? "idle",
      phaseDetail: words.error(live?.detail ?? ""),
      mayAct: live?.mayAct ?? true,
      window: open.transcript.window,
    };
  }

  private start(method: "continue" | "retry" | "compact"): Promise<void> {
    return this.chat.open.startTurn((turn) => this.chat.link.deliver(method, turn));
  }
}
