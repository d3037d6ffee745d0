import { Spool } from "../files/spool.ts";
import { kibibyte, maxKeptOutputBytes, maxResultBytes } from "../limits.ts";
import { PlainText } from "./plain-text.ts";
import { type KnownSecrets, Withholder } from "./withholder.ts";

const headBytes = 4 * kibibyte;
const tailBytes = maxResultBytes - headBytes - kibibyte;
const pieceBytes = 256 * kibibyte;
const lineFeed = 10;

/** A command's output as plain text, and how much of it the model has read. */
export class Output {
  private readonly spool: Spool;
  private readonly plainText: PlainText;
  private readonly withholder?: Withholder;
  /** The start is kept even once the spool has dropped it. */
  private head = Buffer.alloc(0);
  private position = 0;

  /** With `secrets`, no secret is kept or shown. */
  constructor(spoolFolder: string, secrets?: KnownSecrets, show?: (text: string) => void) {
    this.spool = new Spool(spoolFolder, maxKeptOutputBytes);
    const keep = (text: string) => this.keep(Buffer.from(text));
    const [kept, shown] = [
      secrets && new Withholder(secrets, keep),
      secrets && show && new Withholder(secrets, show),
    ];
    this.withholder = kept;
    this.plainText = new PlainText(kept ? kept.write : keep, shown ? shown.write : show);
  }

  /** Whether a secret was withheld from the output so far. */
  get hasWithheld(): boolean {
    this.flush();
    return this.withholder?.hasWithheld ?? false;
  }

  write(text: string): void {
    this.plainText.write(text);
  }

  /** All of a short output, or the two ends of a long one. `next` then goes on from the end of the head. */
  ends(): { head: string; omittedBytes: number; tail: string } {
    this.flush();
    const { end } = this.spool;
    if (end <= headBytes + tailBytes) return { head: this.next().text, omittedBytes: 0, tail: "" };
    const head = this.head.subarray(0, cutPoint(this.head));
    const last = this.spool.read(end - tailBytes, end);
    const tail = last.subarray(startPoint(last));
    this.position = head.length;
    return { head: head.toString(), omittedBytes: end - head.length - tail.length, tail: tail.toString() };
  }

  /** The text since the last read, up to the limit of a result. */
  next(): { text: string; droppedBytes: number; unreadBytes: number } {
    this.flush();
    const { start, end } = this.spool;
    const droppedBytes = Math.max(0, start - this.position);
    const from = this.position + droppedBytes;
    const bytes = this.spool.read(from, Math.min(end, from + maxResultBytes));
    const length = from + bytes.length < end ? cutPoint(bytes) : bytes.length;
    this.position = from + length;
    const text = bytes.toString("utf8", droppedBytes > 0 ? startPoint(bytes) : 0, length);
    return { text, droppedBytes, unreadBytes: end - this.position };
  }

  /** The last `bytes` at most, and how many come before them. It does not count as read. */
  last(bytes: number): { text: string; bytesBefore: number } {
    this.flush();
    const { end } = this.spool;
    const last = this.spool.read(Math.max(0, end - bytes), end);
    const part = end > bytes ? last.subarray(startPoint(last)) : last;
    return { text: part.toString(), bytesBefore: end - part.length };
  }

  /** All that is kept, in pieces that end with a line where they can. It does not count as read. */
  *pieces(): Generator<string> {
    this.flush();
    const { end } = this.spool;
    // A running command may push old text out between two pieces.
    for (
      let from = this.spool.start;
      from < Math.min(end, this.spool.end);
      from = Math.max(from, this.spool.start)
    ) {
      const bytes = this.spool.read(from, Math.min(end, from + pieceBytes));
      const length = from + bytes.length < end ? cutPoint(bytes) : bytes.length;
      from += length;
      yield bytes.toString("utf8", 0, length);
    }
  }

  close(): void {
    this.spool.close();
  }

  private flush(): void {
    this.plainText.flush();
    this.withholder?.flush();
  }

  private keep(bytes: Buffer): void {
    if (this.head.length < headBytes) {
      this.head = Buffer.concat([this.head, bytes.subarray(0, headBytes - this.head.length)]);
    }
    this.spool.append(bytes);
  }
}

const continuesCharacter = (byte: number) => byte >> 6 === 0b10;

/** Where to end a piece of a longer text: after its last line if that wastes little, else before its last character. */
function cutPoint(bytes: Buffer): number {
  const afterLine = bytes.lastIndexOf(lineFeed) + 1;
  return afterLine > bytes.length / 2 ? afterLine : bytes.findLastIndex((byte) => !continuesCharacter(byte));
}

function startPoint(bytes: Buffer): number {
  const afterLine = bytes.indexOf(lineFeed) + 1;
  const wastesLittle = afterLine > 0 && afterLine < bytes.length / 2;
  return wastesLittle ? afterLine : bytes.findIndex((byte) => !continuesCharacter(byte));
}
