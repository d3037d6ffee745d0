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
}

/** Follows one conversation across reconnects: every event once, in order. */
export class Feed {
  readonly events: LogEvent[] = [];
  /** Absent until the feed has first caught up. */
  live?: Live;

  /** The streams of the current connection. Their ids mean nothing on the next. */
  private streams = new Map<number, Stream>();
  private releaseAlert?: Unsubscribe;
  private readonly subscriptions: Unsubscribe[];

  constructor(
    private readonly link: Link,
    readonly conversation: string,
    private readonly listener: FeedListener,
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
    return this.events.length;
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
    this.releaseAlert?.();
    this.link.notify("unsubscribe", { id: this.conversation });
  }

  private subscribe(): void {
    if (this.link.state.kind !== "connected") return;
    this.streams = new Map();
    this.link.request("subscribe", { conversation: this.conversation, after: this.last }).catch((error) => {
      if (hasCode(error, "no_conversation")) this.listener.deleted();
    });
  }

  private receive(update: Update): void {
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
