import { firstBytes } from "./files/text.ts";
import { kibibyte, maxStreamedBytes } from "./limits.ts";

const gapMillis = 100;
const maxPieceBytes = 8 * kibibyte;

/** Passes a command's output on to its card, at a bounded rate and up to a bounded total. */
export class OutputStream {
  private waiting = "";
  private skipped = false;
  private sentBytes = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly send: (text: string) => void) {}

  write(text: string): void {
    if (this.sentBytes >= maxStreamedBytes || this.skipped) return;
    const all = this.waiting + text;
    this.waiting = firstBytes(all, maxPieceBytes);
    this.skipped = this.waiting.length < all.length;
    if (!this.timer) this.flush();
  }

  /** What still waits is dropped, as the result replaces the stream. */
  close(): void {
    clearTimeout(this.timer);
  }

  private flush(): void {
    this.timer = undefined;
    if (this.waiting === "") return;
    this.sentBytes += Buffer.byteLength(this.waiting);
    const full = this.sentBytes >= maxStreamedBytes;
    this.send(
      this.waiting + (full ? "\n[…] The end will show with the result.\n" : this.skipped ? "\n[…]\n" : ""),
    );
    this.waiting = "";
    this.skipped = false;
    this.timer = setTimeout(() => this.flush(), gapMillis);
  }
}
