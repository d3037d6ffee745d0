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

  private receive(events: LogEvent[], live: Live | undefined): void {
    for (const event of events) this.transcript.add(event);
    if (live) this.transcript.setLive(live);
    if (!this.loading) {
      this.listener.changed(events);
    } else if (live) {
      this.loading = false;
      this.store.publish({ type: "items", items: [...this.store.items] });
      if (this.begun) this.listener.changed([]);
      else this.listener.missing();
    }
  }
}
