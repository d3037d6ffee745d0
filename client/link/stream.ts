// The client's side of a stream. It needs Node, so the phone page does not load it. See docs/protocol.md.
import { randomId } from "./bytes.ts";
import type { Connection } from "./connection.ts";
import type { Link, LinkState } from "./link.ts";
import { linkProblem, ProblemError } from "./problems.ts";
import {
  type HTTPHead,
  type StreamOpen,
  type StreamPiece,
  streamLingerSeconds,
  streamWindowBytes,
  uploadChunkBytes,
} from "./protocol.gen.ts";
import { SendWindow } from "./window.ts";

/** How long a new request waits for a link that is down. One that the host has begun waits as long as the host does. */
const firstContactMillis = 10_000;
const lingerMillis = streamLingerSeconds * 1000;

export type StreamRequest = Pick<StreamOpen, "kind" | "http">;

export interface Answered {
  /** Comes once, with the first piece of an http stream. */
  head?: HTTPHead;
  data: Buffer;
}

/**
 * Asks the model server, and yields the answer as it comes, whole and once, across any drops of the link.
 * The host sends only a window beyond what was consumed. Aborting, or leaving the loop, stops the model.
 */
export async function* openStream(
  link: Link,
  request: StreamRequest,
  body: Uint8Array,
  signal: AbortSignal,
): AsyncGenerator<Answered> {
  signal.throwIfAborted();
  const stream = new Stream(link, request, body);
  const abort = () => stream.close(signal.reason);
  signal.addEventListener("abort", abort);
  try {
    for (let piece = await stream.next(); piece; piece = await stream.next()) {
      signal.throwIfAborted();
      yield piece;
      stream.consumed(piece.data.length);
    }
  } finally {
    signal.removeEventListener("abort", abort);
    stream.close();
  }
}

/** Resolves once the host has heard of the streams that were closed so far, or cannot be told. */
export async function flushStreams(link: Link): Promise<void> {
  await link.request("ping", { nextMillis: link.settings.heartbeatMillis }).catch(() => {});
}

class Stream {
  private readonly id = randomId();
  private readonly pieces: Answered[] = [];
  private readonly closing = new AbortController();
  private readonly closed = new Promise((resolve) => this.closing.signal.addEventListener("abort", resolve));
  private readonly subscriptions: (() => void)[];
  private failure?: unknown;
  private wakeReader = () => {};
  private outage?: ReturnType<typeof setTimeout>;
  private attempts = 0;
  /** Offsets in the answer. The first is undefined until a piece has come. */
  private received?: number;
  private taken = 0;
  private acknowledged = 0;

  constructor(
    private readonly link: Link,
    private readonly request: StreamRequest,
    private readonly body: Uint8Array,
  ) {
    this.subscriptions = [
      link.on("stream", (piece) => piece.id === this.id && this.receive(piece)),
      link.onState((state) => this.followLink(state)),
    ];
    if (link.state.kind === "offline") link.wake();
    this.followLink(link.state);
    link
      .persist((connection) => this.carry(connection), this.closing.signal)
      .catch((error) => this.close(error));
  }

  /** Undefined at the end. What came before a failure is given first. */
  async next(): Promise<Answered | undefined> {
    while (this.pieces.length === 0 && !this.closing.signal.aborted) {
      await new Promise<void>((resolve) => {
        this.wakeReader = resolve;
      });
    }
    if (this.pieces.length === 0 && this.failure) throw this.failure;
    return this.pieces.shift();
  }

  consumed(bytes: number): void {
    this.taken += bytes;
    if (this.taken - this.acknowledged >= streamWindowBytes / 4) this.acknowledge();
  }

  close(failure?: unknown): void {
    if (this.closing.signal.aborted) return;
    this.failure = failure;
    this.closing.abort();
    clearTimeout(this.outage);
    for (const unsubscribe of this.subscriptions) unsubscribe();
    this.wakeReader();
    // If the host cannot be told in time, it ends the stream by itself.
    if (this.attempts > 0)
      this.link.deliver("stream.close", { id: this.id }, AbortSignal.timeout(lingerMillis)).catch(() => {});
  }

  /** Keeps the stream on one connection, until either ends. */
  private async carry(connection: Connection): Promise<void> {
    const { id, body, received } = this;
    const attempt = this.attempts++;
    const params = { ...this.request, id, size: body.length, attempt, received };
    const window = new SendWindow(connection.channel.roundTripMillis);
    let offset = Math.min(body.length, uploadChunkBytes);
    if (attempt === 0) {
      // Nothing waits for this reply, so a request that fits the window takes one round trip.
      await window.add(offset, connection.request("stream.open", params, body.subarray(0, offset)));
    } else {
      offset = (await connection.request("stream.open", params)).bytes;
      this.acknowledge(); // The last one may have been lost with the link.
    }
    for (; offset < body.length && !this.closing.signal.aborted; offset += uploadChunkBytes) {
      const chunk = body.subarray(offset, offset + uploadChunkBytes);
      await window.add(chunk.length, connection.request("stream.write", { id, offset }, chunk));
    }
    await window.drain();
    await Promise.race([connection.closed, this.closed]);
    if (!this.closing.signal.aborted) throw linkProblem("dropped");
  }

  private acknowledge(): void {
    this.acknowledged = this.taken;
    this.link.notify("stream.ack", { id: this.id, offset: this.taken });
  }

  private receive({ head, data = "", end, error }: StreamPiece): void {
    const piece = { head: this.received === undefined ? head : undefined, data: Buffer.from(data, "base64") };
    this.received = (this.received ?? 0) + piece.data.length;
    if (piece.head || piece.data.length > 0) this.pieces.push(piece);
    if (end) this.close(error && new ProblemError(error));
    else this.wakeReader();
  }

  private followLink(state: LinkState): void {
    if (state.kind === "connected") {
      clearTimeout(this.outage);
      this.outage = undefined;
    } else if (state.kind === "unpaired" || state.kind === "refused" || state.kind === "disconnected") {
      this.close(linkFailure(state));
    } else {
      const patienceMillis = this.attempts > 0 ? lingerMillis : firstContactMillis;
      this.outage ??= setTimeout(() => this.close(linkFailure(this.link.state)), patienceMillis);
    }
  }
}

function linkFailure(state: LinkState): ProblemError {
  return "problem" in state && state.problem ? new ProblemError(state.problem) : linkProblem("dropped");
}
