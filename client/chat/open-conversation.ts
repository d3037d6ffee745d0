import { Feed } from "../link/feed.ts";
import type { Link } from "../link/link.ts";
import { hasCode } from "../link/problems.ts";
import type { Live, LogEvent, TurnParams } from "../link/protocol.gen.ts";
import { describeError } from "./link-view.ts";
import type { Item } from "./port.ts";
import type { Store } from "./store.ts";
import { Transcript } from "./transcript.ts";
import { WordedError } from "./worded-error.ts";
import type { Words } from "./words/words.ts";

export interface ConversationListener {
  changed(events: LogEvent[]): void;
  /** The conversation was deleted, now or while it was closed. */
  missing(): void;
  /** After a restore or a repair, the host has another log than the one on screen. */
  replaced(): void;
}

const turnsPerRead = 500;

/** The open conversation, which may have no message yet. */
export class OpenConversation {
  transcript: Transcript;
  readonly feed: Feed;
  /** A message was sent here in this run, though the host may not have it yet. */
  addressed = false;
  /** The last event that the listener was told of. */
  private told = 0;
  /** Changes to the items are gathered, to be shown in one go. */
  private gathering: boolean;
  private closed = false;
  private readonly awaiting: (() => void)[] = [];

  /** `loading` is true for an old conversation. With `turns`, only so many are fetched at a time, from its end. */
  constructor(
    readonly id: string,
    public loading: boolean,
    link: Link,
    private readonly store: Store,
    private readonly words: Words,
    private readonly listener: ConversationListener,
    private readonly turns?: number,
  ) {
    this.gathering = loading;
    this.transcript = this.newTranscript();
    this.feed = new Feed(
      link,
      id,
      {
        update: (events, live) => this.receive(events, live),
        delta: (stream, text) => this.transcript.addDelta(stream, text),
        deleted: listener.missing,
        failed: (error) => {
          if (this.closed) return;
          if (hasCode(error, "log_replaced")) listener.replaced();
          else store.notify("error", describeError(error, words.language));
        },
      },
      turns,
    );
  }

  get begun(): boolean {
    return this.loading || this.feed.last > 0;
  }

  get hasEarlier(): boolean {
    return this.feed.skipped > 0;
  }

  async loadEarlier(): Promise<void> {
    if (!this.turns || !this.hasEarlier || this.loading) return;
    await this.feed.readEarlier(this.turns);
    this.rebuild();
  }

  async loadAll(): Promise<void> {
    if (!this.hasEarlier) return;
    while (this.hasEarlier) await this.feed.readEarlier(turnsPerRead);
    this.rebuild();
    if (this.closed) throw new WordedError(this.words.notLoaded);
  }

  /** Returns the key of the item that shows an event, unless that is more than so many turns before what has loaded. */
  async locate(seq: number, maxTurns: number): Promise<string | undefined> {
    if (this.loading) await new Promise<void>((resolve) => this.awaiting.push(resolve));
    if (seq <= this.feed.skipped && !this.closed) {
      await this.feed.readEarlier(maxTurns);
      this.rebuild();
    }
    return this.closed || seq <= this.feed.skipped ? undefined : this.transcript.keyAt(seq);
  }

  close(): void {
    this.closed = true;
    this.feed.close();
  }

  /** Shows a copy of the conversation's end, unless its log has begun to arrive. */
  preview(items: Item[]): void {
    if (this.loading && this.feed.last === 0) this.store.publish({ type: "items", items });
  }

  /** Returns the ID, and throws if the conversation has no message yet. */
  requireBegun(): string {
    if (!this.begun) throw new WordedError(this.words.notBegun);
    return this.id;
  }

  /** Returns the ID, and throws unless the conversation's messages are on screen. */
  requireLoaded(): string {
    if (this.loading) throw new WordedError(this.words.notLoaded);
    return this.requireBegun();
  }

  /** Starts a turn from the last event on screen. Resolves once that shows, which may be after the host's reply. */
  async startTurn(deliver: (turn: TurnParams) => Promise<unknown>): Promise<void> {
    const conversation = this.requireLoaded();
    const shown = new Promise<void>((resolve) => this.awaiting.push(resolve));
    await deliver({ conversation, after: this.feed.last });
    await shown;
  }

  private newTranscript(): Transcript {
    const { store } = this;
    return new Transcript(
      store,
      (update) => (this.gathering ? store.apply(update) : store.publish(update)),
      this.words,
    );
  }

  private rebuild(): void {
    const { store, feed } = this;
    if (this.closed) return;
    this.gathering = true;
    store.apply({ type: "items", items: [] });
    this.transcript = this.newTranscript();
    this.transcript.addHead(feed.head);
    for (const event of feed.events) this.transcript.add(event);
    if (feed.live) this.transcript.setLive(feed.live);
    this.showGathered();
    this.listener.changed([]);
  }

  private showGathered(): void {
    this.gathering = false;
    this.store.publish({ type: "items", items: [...this.store.items] });
  }

  private receive(events: LogEvent[], live: Live | undefined): void {
    if (events.length === this.feed.events.length) {
      if (this.loading) this.store.apply({ type: "items", items: [] }); // The device's own copy goes.
      this.transcript.addHead(this.feed.head);
    }
    for (const event of events) this.transcript.add(event);
    if (!live) return;
    this.transcript.setLive(live);
    const wasLoading = this.loading;
    const fresh = wasLoading ? [] : this.feed.events.slice(Math.max(0, this.told - this.feed.skipped));
    this.told = this.feed.last;
    if (wasLoading) {
      this.loading = false;
      this.showGathered();
    }
    if (wasLoading && !this.begun) this.listener.missing();
    else this.listener.changed(fresh);
    for (const resolve of this.awaiting.splice(0)) resolve();
  }
}
