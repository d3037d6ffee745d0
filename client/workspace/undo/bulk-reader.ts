import { once } from "node:events";
import type { Stats } from "node:fs";
import * as fs from "node:fs";
import { Worker } from "node:worker_threads";
import { mebibyte } from "../limits.ts";
import { Pace } from "../pace.ts";
import { isUtf8Path, onDisk } from "./disk-path.ts";

/**
 * A number that changes whenever the file does, and is 0 for a missing one. The irrational weights
 * keep a change in one field from cancelling out a change in another.
 */
export function stampOf(stats: Stats | undefined): number {
  if (!stats) return 0;
  const times = (stats.ctimeMs % 1e9) + (stats.mtimeMs % 1e9) * Math.SQRT2;
  return times + stats.size * Math.PI + (stats.ino % 1e9) * Math.E;
}

/** What a snapshot needs of a path's `Stats`. A path that could not be looked at has only zeros. */
export interface Facts extends Pick<Stats, "size" | "mode" | "ino" | "ctimeMs"> {
  stamp: number;
  /** Where `scanAndReadSmall` put its content, or -1. */
  readAt: number;
}

const factsPerPath = 6;
/** How much of small files a scan may read. */
const smallFilesBytes = 32 * mebibyte;

/** Work that two threads share. Each takes the next path that neither has taken. */
interface Job {
  /** How many paths are taken and, for a scan, how much of `contents`. */
  taken: Int32Array;
  /** For a scan, the facts of each path. For a read, where each file starts in `contents`, and then their end. */
  numbers: Float64Array;
  contents?: Uint8Array;
  /** For a read, 1 for each file that was read whole. */
  complete?: Uint8Array;
}

/** It is also sent to the other thread as text, so it uses nothing from outside itself. */
function workOn(
  disk: typeof fs,
  stamp: typeof stampOf,
  job: Job,
  path: string | Buffer,
  index: number,
): void {
  const smallFileBytes = 16_384;
  const { numbers, contents, complete, taken } = job;
  let file: number | undefined;
  if (contents && (complete || Atomics.load(taken, 1) < contents.length)) {
    // The file may have become a link or a pipe since it was listed.
    const flags = disk.constants.O_NOFOLLOW | disk.constants.O_NONBLOCK;
    // To note the access would be a write for each file. Only a file's owner may decline it.
    for (const tried of [flags | disk.constants.O_NOATIME, flags]) {
      try {
        file = disk.openSync(path, tried);
        break;
      } catch {
        // It is then not copied.
      }
    }
  }
  try {
    if (complete && contents) {
      const from = numbers[index] ?? 0;
      const length = (numbers[index + 1] ?? 0) - from;
      if (file !== undefined && disk.readSync(file, contents, from, length, 0) === length)
        complete[index] = 1;
      return;
    }
    const stats = file === undefined ? disk.lstatSync(path, { throwIfNoEntry: false }) : disk.fstatSync(file);
    if (!stats) return;
    const { size } = stats;
    numbers.set([stamp(stats), size, stats.mode, stats.ino, stats.ctimeMs], index * 6);
    if (file === undefined || !contents || size > smallFileBytes || !stats.isFile()) return;
    const at = Atomics.add(taken, 1, size);
    if (at + size <= contents.length && disk.readSync(file, contents, at, size, 0) === size)
      numbers[index * 6 + 5] = at + 1;
  } catch {
    // It then counts as changed, or as not copied.
  } finally {
    if (file !== undefined) disk.closeSync(file);
  }
}

/** Below this, a second thread saves less than it costs. */
const minPathsForHelper = 2000;

/** Source text, because the client is bundled into one file and has no other to start a thread from. */
const helperSource = `
  const fs = require("node:fs");
  const { parentPort } = require("node:worker_threads");
  const [stampOf, workOn] = [${stampOf}, ${workOn}];
  parentPort.on("message", ({ joined, raw, job }) => {
    const paths = joined.split("\\0");
    for (const [index, bytes] of raw) paths[index] = Buffer.from(bytes);
    for (let index; (index = Atomics.add(job.taken, 0, 1)) < paths.length; )
      workOn(fs, stampOf, job, paths[index], index);
    parentPort.postMessage(null);
  });`;

function shared<T>(
  Type: { new (buffer: SharedArrayBuffer): T; BYTES_PER_ELEMENT: number },
  length: number,
): T {
  return new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT));
}

function factsIn(numbers: Float64Array): (index: number) => Facts {
  const at = (index: number, field: number) => numbers[index * factsPerPath + field] ?? 0;
  return (i) => ({
    stamp: at(i, 0),
    size: at(i, 1),
    mode: at(i, 2),
    ino: at(i, 3),
    ctimeMs: at(i, 4),
    readAt: at(i, 5) - 1,
  });
}

/**
 * Looks at and reads many files. Nearly all of a checkpoint's time goes here, so a second thread shares the work.
 * Not for concurrent use.
 */
export class BulkReader {
  private helper?: Worker;
  private contents?: Uint8Array;

  /** Returns a function that gives the facts of the path at an index. */
  async scan(paths: string[]): Promise<(index: number) => Facts> {
    const numbers = shared(Float64Array, paths.length * factsPerPath);
    await this.run(paths, { numbers });
    return factsIn(numbers);
  }

  /** A scan of regular files that also reads the small ones while it has them open, which spares a second pass. */
  async scanAndReadSmall(paths: string[]): Promise<{ factsAt(index: number): Facts; bytes: Buffer }> {
    const numbers = shared(Float64Array, paths.length * factsPerPath);
    const contents = shared(Uint8Array, smallFilesBytes);
    const { taken } = await this.run(paths, { numbers, contents });
    return { factsAt: factsIn(numbers), bytes: Buffer.from(contents.subarray(0, taken[1])) };
  }

  /** Reads files end to end. `complete` has a 1 for each that had the size that was given. */
  async read(files: { path: string; size: number }[]): Promise<{ bytes: Buffer; complete: Uint8Array }> {
    const numbers = shared(Float64Array, files.length + 1);
    let total = 0;
    for (const [index, { size }] of files.entries()) {
      total += size;
      numbers[index + 1] = total;
    }
    if (!this.contents || this.contents.length < total) this.contents = shared(Uint8Array, total);
    const job = { numbers, contents: this.contents, complete: shared(Uint8Array, files.length) };
    await this.run(
      files.map(({ path }) => path),
      job,
    );
    return { bytes: Buffer.from(job.contents.subarray(0, total)), complete: job.complete };
  }

  /** Frees the memory that reading used. */
  rest(): void {
    this.contents = undefined;
  }

  async close(): Promise<void> {
    await this.helper?.terminate();
    this.helper = undefined;
  }

  private async run(paths: string[], work: Omit<Job, "taken">): Promise<Job> {
    const job = { ...work, taken: shared(Int32Array, 2) };
    const joined = paths.join("\0");
    const raw = new Map(
      isUtf8Path(joined) ? [] : paths.flatMap((path, i) => (isUtf8Path(path) ? [] : [[i, onDisk(path)]])),
    );
    const helping = paths.length >= minPathsForHelper && this.askHelper({ joined, raw, job });
    const pace = new Pace();
    for (
      let index = Atomics.add(job.taken, 0, 1);
      index < paths.length;
      index = Atomics.add(job.taken, 0, 1)
    ) {
      workOn(fs, stampOf, job, raw.get(index) ?? paths[index] ?? "", index);
      if (index % 32 === 0 && pace.due) await pace.rest();
    }
    await helping;
    return job;
  }

  /** Should it fail, what it took but did not finish looks changed, and is merely read again. */
  private async askHelper(order: {
    joined: string;
    raw: Map<number, string | Buffer>;
    job: Job;
  }): Promise<void> {
    try {
      this.helper ??= new Worker(helperSource, { eval: true, execArgv: [] });
      this.helper.ref();
      this.helper.postMessage(order);
      await once(this.helper, "message");
      this.helper.unref();
    } catch {
      this.helper = undefined;
    }
  }
}
