import { Feed } from "../link/feed.ts";
import type { Link } from "../link/link.ts";
import type { Live, LogEvent, TurnParams } from "../link/protocol.gen.ts";
import type { Item } from "./port.ts";
import type { Store } from "./store.ts";
import { Transcript } from "./transcript.ts";
import type { Words } from "./words/words.ts";

export interface ConversationListener {
  changed(events: LogEvent[]): void;
  /** The conversation was deleted, now or while it was closed. */
  missing(): void;
}

/** The open conversation, which may have no message yet. */
export class OpenConversation {
  readonly transcript: Transcript;
  readonly feed: Feed;
  /** A message was sent here in this run, though the host may not have it yet. */
  addressed = false;
  /** The last event that the listener was told of. */
  private told = 0;
  private readonly awaiting: (() => void)[] = [];

  /** While `loading`, the log of an old conversation is gathered, to be shown in one go. */
  constructor(
    readonly id: string,
    public loading: boolean,
    link: Link,
    private readonly store: Store,
    private readonly words: Words,
    private readonly listener: ConversationListener,
  ) {
    this.transcript = new Transcript(
      store,
      (update) => (this.loading ? store.apply(update) : store.publish(update)),
      words,
    );
    this.feed = new Feed(link, id, {
      update: (events, live) => this.receive(events, live),
      delta: (stream, text) => this.transcript.addDelta(stream, text),
      deleted: listener.missing,
    });
  }

  get begun(): boolean {
    return this.loading || this.feed.last > 0;
  }

  /** Shows a copy of the conversation's end, unless its log has begun to arrive. */
  preview(items: Item[]): void {
    if (this.loading && this.feed.last === 0) this.store.publish({ type: "items", items });
  }

  /** Returns the ID, and throws if the conversation has no message yet. */
  requireBegun(): string {
    if (!this.begun) throw new Error(this.words.notBegun);
    return this.id;
  }

  /** Returns the ID, and throws unless the conversation's messages are on screen. */
  requireLoaded(): string {
    if (this.loading) throw new Error(this.words.notLoaded);
    return this.requireBegun();
  }

  /** Starts a turn from the last event on screen. Resolves once that shows, which may be after the host's reply. */
  async startTurn(deliver: (turn: TurnParams) => Promise<unknown>): Promise<void> {
    const conversation = this.requireLoaded();
    const shown = new Promise<void>((resolve) => this.awaiting.push(resolve));
    await deliver({ conversation, after: this.feed.last });
    await shown;
  }

  private receive(events: LogEvent[], live: Live | undefined): void {
    if (this.loading && events.length === this.feed.events.length)
      this.store.apply({ type: "items", items: [] }); // The copy goes.
    for (const event of events) this.transcript.add(event);
    if (!live) return;
    this.transcript.setLive(live);
    const wasLoading = this.loading;
    const fresh = wasLoading ? [] : this.feed.events.slice(this.told);
    this.told = this.feed.last;
    if (wasLoading) {
      this.loading = false;
      this.store.publish({ type: "items", items: [...this.store.items] });
    }
    if (wasLoading && !this.begun) this.listener.missing();
    else this.listener.changed(fresh);
    for (const resolve of this.awaiting.splice(0)) resolve();
  }
}
