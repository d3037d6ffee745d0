import type { Unsubscribe } from "./emitter.ts";
import type { Link } from "./link.ts";
import { hasCode } from "./problems.ts";
import type { Live, LogEvent, Stream, Update } from "./protocol.gen.ts";

/** How much of a running command's output is kept. Its result has the start and the end. */
const maxLiveOutputChars = 32_768;

export interface FeedListener {
  /** New events, and the live state once the feed has caught up. Each stream in it has its whole text so far. */
  update(events: LogEvent[], live: Live | undefined): void;
  /** `text` was appended to the stream with this id. */
  delta(stream: number, text: string): void;
  deleted(): void;
  /** The host cannot read the conversation, or no longer has these events. The feed asks again on the next connection. */
  failed?(error: unknown): void;
}

/** Follows one conversation across reconnects: every event once, in order. */
export class Feed {
  events: LogEvent[] = [];
  /** How many events come before `events`. */
  skipped = 0;
  /** What still holds of those: the start, and the last change of model. */
  head: LogEvent[] = [];
  /** Absent until the feed has first caught up. */
  live?: Live;

  /** The streams of the current connection. Their ids mean nothing on the next. */
  private streams = new Map<number, Stream>();
  private releaseAlert?: Unsubscribe;
  private readonly subscriptions: Unsubscribe[];

  /** With `turns`, the feed begins so many turns before the end. */
  constructor(
    private readonly link: Link,
    readonly conversation: string,
    private readonly listener: FeedListener,
    private readonly turns?: number,
  ) {
    this.subscriptions = [
      link.onState(() => this.subscribe()),
      link.on("update", (update) => update.conversation === conversation && this.receive(update)),
      link.on("conversation.deleted", ({ id }) => id === conversation && listener.deleted()),
      link.onDelta(({ stream, text }) => this.append(stream, text)),
    ];
    this.subscribe();
  }

  /** The number of the last event, or 0. */
  get last(): number {
    return this.skipped + this.events.length;
  }

  /** Puts so many of the skipped turns ahead of `events`. The listener is not told. */
  async readEarlier(turns: number): Promise<void> {
    const through = this.skipped;
    const earlier = await this.link.request("events.earlier", {
      conversation: this.conversation,
      through,
      turns,
    });
    if (through !== this.skipped) return;
    this.events = [...earlier.events, ...this.events];
    this.skipped = earlier.after;
    this.head = earlier.head ?? [];
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
    this.releaseAlert?.();
    this.link.notify("unsubscribe", { id: this.conversation });
  }

  private subscribe(): void {
    if (this.link.state.kind !== "connected") return;
    this.streams = new Map();
    const { conversation, turns } = this;
    this.link
      .request("subscribe", { conversation, after: this.last, at: this.events.at(-1)?.at, turns })
      .catch((error) => {
        if (hasCode(error, "no_conversation")) this.listener.deleted();
        else if (!hasCode(error, "dropped", "timeout")) this.listener.failed?.(error);
      });
  }

  private receive(update: Update): void {
    if (update.head && this.turns && this.last === 0) {
      this.skipped = update.after;
      this.head = update.head;
    }
    // Updates for an earlier feed of this conversation may still have been on their way.
    if (update.after > this.last) return;
    const events = update.events.slice(this.last - update.after);
    this.events.push(...events);
    if (update.live) this.replaceLive(update.live);
    this.listener.update(events, update.live);
  }

  private replaceLive(live: Live): void {
    for (const stream of live.streams) extend(stream, this.streams.get(stream.id)?.text ?? "", stream.text);
    this.streams = new Map(live.streams.map((stream) => [stream.id, { ...stream }]));
    this.live = { ...live, streams: [...this.streams.values()] };
    if (live.phase !== "idle") {
      this.releaseAlert ??= this.link.keepAlert();
    } else {
      this.releaseAlert?.();
      this.releaseAlert = undefined;
    }
  }

  private append(id: number, text: string): void {
    const stream = this.streams.get(id);
    if (!stream) return;
    extend(stream, stream.text, text);
    this.listener.delta(id, text);
  }
}

function extend(stream: Stream, soFar: string, more: string): void {
  stream.text = stream.kind === "output" ? (soFar + more).slice(-maxLiveOutputChars) : soFar + more;
}
