import { Feed } from "../link/feed.ts";
import type { Link } from "../link/link.ts";
import type { Live, LogEvent, NewConversation } from "../link/protocol.gen.ts";
import type { Store } from "./store.ts";
import { Transcript } from "./transcript.ts";

export interface SessionListener {
  changed(events: LogEvent[]): void;
  /** The conversation was deleted, now or while it was closed. */
  missing(): void;
}

/** The open conversation, which may have no message yet. */
export class Session {
  readonly transcript: Transcript;
  readonly feed: Feed;
  /** What the user chose for a conversation that has not begun. */
  choices: NewConversation = {};
  /** The last event that the listener was told of. */
  private told = 0;
  private readonly awaiting: (() => void)[] = [];

  /** While `loading`, the log of an old conversation is gathered, to be shown in one go. */
  constructor(
    readonly id: string,
    public loading: boolean,
    link: Link,
    private readonly store: Store,
    private readonly listener: SessionListener,
  ) {
    this.transcript = new Transcript(store, (update) =>
      this.loading ? store.apply(update) : store.publish(update),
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

  /** Resolves once the next news of the conversation is shown, which may be after the reply to a request. */
  nextChange(): Promise<void> {
    return new Promise((resolve) => this.awaiting.push(resolve));
  }

  private receive(events: LogEvent[], live: Live | undefined): void {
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
