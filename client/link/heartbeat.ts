import type { Connection } from "./connection.ts";
import { maxFrameBytes } from "./noise.ts";

/** During a turn, this much silence calls for a ping. */
const alertQuietMillis = 600;
/** How long a ping may go without any frame coming back, on top of two round trips. */
const alertPatienceMillis = 1400;
const idlePatienceMillis = 5000;
/** A ping may queue behind a large frame. This is the slowest uplink on which that is not taken for a stall. */
const slowUplinkBytesPerMilli = 8;
/** A timer this late means that the process was frozen, and frames may be waiting unread. */
const frozenMillis = 250;
/** The host drops a new connection after 90 s of silence, so the first ping cannot wait longer than this. */
const firstPingMillis = 60_000;

/** Keeps idle gateways open, and closes a connection that has gone silent. */
export class Heartbeat {
  private timer?: ReturnType<typeof setTimeout>;
  private pingedAt = performance.now();
  /** How soon the host expects the next ping, whatever the setting has become since. */
  private promisedMillis = firstPingMillis;
  private awaitingReply = false;
  private urgent = false;
  private roundTripMillis: number;

  constructor(
    private readonly connection: Connection,
    private readonly idleMillis: () => number,
    private readonly isAlert: () => boolean,
  ) {
    this.roundTripMillis = connection.channel.roundTripMillis;
    void connection.closed.then(() => clearTimeout(this.timer));
    this.reschedule();
  }

  /** Checks the connection now, and gives it little time to answer. */
  probe(): void {
    this.urgent = true;
    if (!this.awaitingReply) this.ping();
    this.reschedule();
  }

  /** Call when the answer of `isAlert` has changed. */
  reschedule(): void {
    clearTimeout(this.timer);
    if (this.connection.isClosed) return;
    const now = performance.now();
    const firesAt = Math.max(now, Math.min(this.nextPingAt(), this.deadline()));
    this.timer = setTimeout(() => this.tick(performance.now() - firesAt), firesAt - now);
  }

  private nextPingAt(): number {
    const routine = this.pingedAt + Math.min(this.promisedMillis, this.idleMillis());
    if (this.awaitingReply) return Number.POSITIVE_INFINITY;
    return this.isAlert() ? Math.min(routine, this.connection.heardAt + alertQuietMillis) : routine;
  }

  private deadline(): number {
    if (!this.awaitingReply) return Number.POSITIVE_INFINITY;
    const patience = this.urgent || this.isAlert() ? alertPatienceMillis : idlePatienceMillis;
    const queued = Math.min(this.connection.largestPendingBytes, maxFrameBytes) / slowUplinkBytesPerMilli;
    return Math.max(this.pingedAt, this.connection.heardAt) + patience + 2 * this.roundTripMillis + queued;
  }

  private tick(lateMillis: number): void {
    const now = performance.now();
    if (this.awaitingReply && lateMillis > frozenMillis) this.pingedAt = now;
    else if (now >= this.deadline()) this.connection.close();
    else if (now >= this.nextPingAt()) this.ping();
    this.reschedule();
  }

  private ping(): void {
    this.awaitingReply = true;
    this.pingedAt = performance.now();
    this.promisedMillis = Math.round(this.idleMillis());
    this.connection.request("ping", { nextMillis: this.promisedMillis }).then(
      () => {
        this.roundTripMillis = 0.75 * this.roundTripMillis + 0.25 * (performance.now() - this.pingedAt);
        this.awaitingReply = false;
        this.urgent = false;
        this.reschedule();
      },
      () => {}, // The connection closed.
    );
  }
}
