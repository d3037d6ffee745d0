import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { kibibyte } from "../limits.ts";

const memoryBytes = 256 * kibibyte;

/**
 * Bytes that are appended and read back by position. Beyond a small buffer they go to a file that
 * has no name, so that even a crash leaves nothing behind. Only the last `capacity` bytes are kept.
 */
export class Spool {
  private file?: number;
  private flushed = 0;
  private recent: Buffer[] = [];
  private recentBytes = 0;

  constructor(
    private readonly folder: string,
    private readonly capacity = Number.POSITIVE_INFINITY,
  ) {}

  /** The position of the oldest byte that is kept. */
  get start(): number {
    return Math.max(0, this.flushed - this.capacity);
  }

  get end(): number {
    return this.flushed + this.recentBytes;
  }

  append(bytes: Buffer): void {
    if (this.recentBytes >= memoryBytes) this.flush();
    this.recent.push(bytes);
    this.recentBytes += bytes.length;
  }

  /** The range must lie between `start` and `end`. */
  read(from: number, to: number): Buffer {
    const bytes = Buffer.alloc(to - from);
    const onDisk = Math.max(0, Math.min(to, this.flushed) - from);
    this.transfer(readSync, bytes.subarray(0, onDisk), from);
    if (onDisk < bytes.length) this.joined().copy(bytes, onDisk, from + onDisk - this.flushed);
    return bytes;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
    this.recent = [];
    this.flushed = this.recentBytes = 0;
  }

  private joined(): Buffer {
    const joined = (this.recent.length === 1 && this.recent[0]) || Buffer.concat(this.recent);
    this.recent = [joined];
    return joined;
  }

  private flush(): void {
    this.transfer(writeSync, this.joined(), this.flushed);
    this.flushed += this.recentBytes;
    this.recent = [];
    this.recentBytes = 0;
  }

  private transfer(move: Transfer, bytes: Buffer, position: number): void {
    for (let done = 0; done < bytes.length; ) {
      const at = (position + done) % this.capacity;
      const moved = move(this.open(), bytes, done, Math.min(bytes.length - done, this.capacity - at), at);
      if (moved === 0) throw new Error("A temporary file was cut short.");
      done += moved;
    }
  }

  private open(): number {
    if (this.file === undefined) {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const path = join(this.folder, `spool-${randomUUID()}`);
      this.file = openSync(path, "wx+", 0o600);
      unlinkSync(path);
    }
    return this.file;
  }
}

type Transfer = (file: number, bytes: Buffer, offset: number, length: number, position: number) => number;
