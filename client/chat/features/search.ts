import type { Unsubscribe } from "../../link/emitter.ts";
import { hasCode } from "../../link/problems.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { SearchView } from "../search.ts";

declare module "../port.ts" {
  interface Actions {
    /** Has the host search the text of messages. A blank query ends the search. */
    search: { query: string };
    /** Opens a conversation at the message that a search found there. */
    openFound: { conversation: string; seq: number };
    /** A screen has scrolled to `ChatState.found`. */
    foundShown: object;
  }
}

/** A screen draws everything from the found message on. One further back opens at its conversation's end. */
const maxTurnsBack = 100;

/** The search of messages. It follows the conversations, so that it never shows text that was since edited out. */
export class Search {
  private readonly subscriptions: Unsubscribe[];
  /** One request is on its way at a time, however fast the user types. */
  private asking?: Promise<void>;
  private outdated = false;

  constructor(private readonly chat: ChatContext) {
    const again = () => void this.ask().catch(() => {}); // The user has heard of a failure already.
    this.subscriptions = [chat.link.onState(again), chat.link.on("conversation", again)];
  }

  readonly actions = {
    search: ({ query }) => {
      const { store } = this.chat;
      const { hits = [], more = false } = store.state.search ?? {};
      store.set({ search: query.trim() ? { query, hits, more, status: "searching" } : null });
      return this.ask();
    },
    openFound: async ({ conversation, seq }) => {
      if (conversation !== this.chat.open.id) this.chat.switchTo(conversation);
      const found = await this.chat.open.locate(seq, maxTurnsBack);
      if (found) this.chat.store.set({ found });
    },
    foundShown: () => this.opened(),
  } satisfies Handlers;

  opened(): void {
    this.chat.store.set({ found: null });
  }

  erase(): void {
    this.chat.store.set({ search: null });
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  private async ask(): Promise<void> {
    this.outdated = true;
    while (this.asking) await this.asking.catch(() => {});
    const { search } = this.chat.store.state;
    if (!search || !this.outdated) return;
    this.outdated = false;
    this.asking = this.request(search.query).finally(() => {
      this.asking = undefined;
    });
    await this.asking;
  }

  private async request(query: string): Promise<void> {
    const { link, store } = this.chat;
    const show = (found: Omit<SearchView, "query">) => {
      if (store.state.search?.query === query) store.set({ search: { query, ...found } });
    };
    try {
      const { hits, more = false } = await link.request("conversations.search", { query });
      show({ hits, more, status: "done" });
    } catch (error) {
      show({ hits: [], more: false, status: "offline" });
      if (!hasCode(error, "dropped")) throw error;
    }
  }
}
