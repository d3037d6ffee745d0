import { uploadChunkBytes } from "./protocol.gen.ts";

const minBytes = 4 * uploadChunkBytes;
const defaultMaxBytes = 16 << 20;
/** How long a request may queue, beyond the quickest round trip, before fewer are sent. */
const toleratedQueueMillis = 100;

/** Keeps as much bulk data in flight as fills the link, and little more, so that chat can overtake it. */
export class SendWindow {
  private allowedBytes = minBytes;
  private hasQueued = false;
  private bytesInFlight = 0;
  private readonly replies: Promise<void>[] = [];

  constructor(
    private roundTripMillis: number,
    private readonly maxBytes = defaultMaxBytes,
  ) {}

  /** Takes a request that was just sent, and resolves once there is room for another. Throws if an earlier one failed. */
  async add(bytes: number, reply: Promise<unknown>): Promise<void> {
    const sentAt = performance.now();
    this.bytesInFlight += bytes;
    const answered = reply.then(() => this.adjust(bytes, performance.now() - sentAt));
    // Its failure surfaces when its turn comes to be awaited.
    answered.catch(() => {});
    this.replies.push(answered);
    while (this.bytesInFlight >= this.allowedBytes) await this.replies.shift();
  }

  /** Resolves once every request has been answered. */
  async drain(): Promise<void> {
    await Promise.all(this.replies.splice(0));
  }

  /** The window triples in each round trip until the link is full, and then moves by a quarter. */
  private adjust(bytes: number, millis: number): void {
    this.bytesInFlight -= bytes;
    this.roundTripMillis = Math.min(this.roundTripMillis, millis);
    const queued = millis - this.roundTripMillis > toleratedQueueMillis;
    this.hasQueued ||= queued;
    const change = queued ? -bytes / 4 : this.hasQueued ? bytes / 4 : 2 * bytes;
    this.allowedBytes = Math.min(this.maxBytes, Math.max(minBytes, this.allowedBytes + change));
  }
}
