import type { ChatContext, Handlers } from "../context.ts";
import { describeLink } from "../link-view.ts";

declare module "../port.ts" {
  interface Actions {
    /** Asks the platform for a connection string. */
    pair: object;
    reconnect: object;
  }
}

/** The link to the host. */
export class Connection {
  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    pair: () => this.chat.platform.pair?.(),
    reconnect: () => {
      const { link } = this.chat;
      return link.state.kind === "disconnected" ? link.start() : link.wake();
    },
  } satisfies Handlers;

  describe() {
    return { link: describeLink(this.chat.link.state, this.chat.words.language) };
  }
}
