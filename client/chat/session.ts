import { Feed } from "../link/feed.ts";
import type { Link } from "../link/link.ts";
import type { Live, LogEvent, NewConversation } from "../link/protocol.gen.ts";
import type { Store } from "./store.ts";
import { Transcript } from "./transcript.ts";

export interface SessionListener {
  changed(events: LogEvent[]): void;
  /** The host does not have the conversation. */
  missing(): void;
}

/** The open conversation. Until its first message has reached the host, it exists only here. */
export class Session {
  readonly transcript: Transcript;
  /** What the user chose for a conversation that has not begun. */
  choices: NewConversation = {};
  /** An old conversation's log is shown in one go, once all of it is here. */
  loading = false;
  private feed?: Feed;

  constructor(
    readonly id: string,
    private readonly link: Link,
    private readonly store: Store,
    private readonly listener: SessionListener,
  ) {
    this.transcript = new Transcript(store, (update) =>
      this.loading ? store.apply(update) : store.publish(update),
    );
  }

  get begun(): boolean {
    return this.feed !== undefined;
  }

  get live(): Live | undefined {
    return this.feed?.live;
  }

  get events(): readonly LogEvent[] {
    return this.feed?.events ?? [];
  }

  load(): void {
    this.loading = true;
    this.follow();
  }

  follow(): void {
    this.feed ??= new Feed(this.link, this.id, {
      update: (events, live) => this.receive(events, live),
      delta: (stream, text) => this.transcript.addDelta(stream, text),
      deleted: () => {
        this.close();
        this.listener.missing();
      },
    });
  }

  close(): void {
    this.feed?.close();
    this.feed = undefined;
    this.loading = false;
  }

  private receive(events: LogEvent[], live: Live | undefined): void {
    for (const event of events) this.transcript.add(event);
    if (live) this.transcript.setLive(live);
    if (!this.loading) {
      this.listener.changed(events);
    } else if (live) {
      this.loading = false;
      this.store.publish({ type: "items", items: [...this.store.items] });
      this.listener.changed([]);
    }
  }
}
