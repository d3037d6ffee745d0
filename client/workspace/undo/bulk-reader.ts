import { once } from "node:events";
import type { Stats } from "node:fs";
import * as fs from "node:fs";
import { Worker } from "node:worker_threads";
import { stampOf } from "../files/stamp.ts";
import { kibibyte, mebibyte } from "../limits.ts";
import { Pace } from "../pace.ts";
import { factPlaces, type Memories, makeTasks } from "./bulk-tasks.ts";
import { isUtf8Path, onDisk } from "./disk-path.ts";

/** What a snapshot needs of a path's `Stats`. A path that could not be looked at has only zeros. */
export interface Facts extends Pick<Stats, "size" | "mode" | "ino" | "ctimeMs"> {
  stamp: number;
  /** Where `scanAndReadSmall` put its content, or -1. */
  readAt: number;
}

/** Work that two threads share. Each takes the next path that neither has taken. */
interface Order<Name extends keyof Memories> {
  task: Name;
  memory: Memories[Name];
  /** The paths, with a NUL between them. */
  joined: string;
  /** By index, the paths that are not UTF-8. */
  raw: Map<number, string | Buffer>;
  /** How many paths are taken. */
  taken: Int32Array;
}

const tasks = makeTasks(fs, stampOf, factPlaces);
const factsPerPath = Object.keys(factPlaces).length;
/** The largest file that a scan reads, and how much it may read in all. */
const smallFileBytes = 16 * kibibyte;
export const smallFilesBytes = 32 * mebibyte;

/** Below this, a second thread saves less than it costs. */
const minPathsForHelper = 2000;

/** Source text, because the client is bundled into one file and has no other to start a thread from. */
const helperSource = `
  const { parentPort } = require("node:worker_threads");
  const tasks = (${makeTasks})(require("node:fs"), ${stampOf}, ${JSON.stringify(factPlaces)});
  parentPort.on("message", ({ task, memory, joined, raw, taken }) => {
    const paths = joined.split("\\0");
    for (const [index, bytes] of raw) paths[index] = Buffer.from(bytes);
    for (let index; (index = Atomics.add(taken, 0, 1)) < paths.length; ) tasks[task](memory, paths[index], index);
    parentPort.postMessage(null);
  });`;

function shared<T>(
  Type: { new (buffer: SharedArrayBuffer): T; BYTES_PER_ELEMENT: number },
  length: number,
): T {
  return new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT));
}

function factsIn(facts: Float64Array): (index: number) => Facts {
  const at = (index: number, place: number) => facts[index * factsPerPath + place] ?? 0;
  // The engine then stores a small integer in place, and not as one more object for each file.
  const whole = (index: number, place: number) => Math.trunc(at(index, place));
  return (index) => ({
    stamp: at(index, factPlaces.stamp),
    size: whole(index, factPlaces.size),
    mode: whole(index, factPlaces.mode),
    ino: whole(index, factPlaces.ino),
    ctimeMs: at(index, factPlaces.ctimeMs),
    readAt: whole(index, factPlaces.readAt) - 1,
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
    const facts = shared(Float64Array, paths.length * factsPerPath);
    await this.run("scan", { facts }, paths);
    return factsIn(facts);
  }

  /** A scan of regular files that also reads the small ones while it has them open, which spares a second pass. */
  async scanAndReadSmall(paths: string[]): Promise<{ factsAt(index: number): Facts; bytes: Buffer }> {
    const facts = shared(Float64Array, paths.length * factsPerPath);
    const [contents, used] = [shared(Uint8Array, smallFilesBytes), shared(Int32Array, 1)];
    await this.run("scanAndReadSmall", { facts, contents, used, maxFileBytes: smallFileBytes }, paths);
    return { factsAt: factsIn(facts), bytes: Buffer.from(contents.subarray(0, used[0])) };
  }

  /** Reads files end to end. `complete` has a 1 for each that had the size that was given. */
  async read(files: { path: string; size: number }[]): Promise<{ bytes: Buffer; complete: Uint8Array }> {
    const starts = shared(Float64Array, files.length + 1);
    let total = 0;
    for (const [index, { size }] of files.entries()) {
      total += size;
      starts[index + 1] = total;
    }
    if (!this.contents || this.contents.length < total) this.contents = shared(Uint8Array, total);
    const memory = { starts, contents: this.contents, complete: shared(Uint8Array, files.length) };
    const paths = files.map(({ path }) => path);
    await this.run("read", memory, paths);
    return { bytes: Buffer.from(memory.contents.subarray(0, total)), complete: memory.complete };
  }

  /** Frees the memory that reading used. */
  rest(): void {
    this.contents = undefined;
  }

  async close(): Promise<void> {
    await this.helper?.terminate();
    this.helper = undefined;
  }

  private async run<Name extends keyof Memories>(task: Name, memory: Memories[Name], paths: string[]) {
    const taken = shared(Int32Array, 1);
    const joined = paths.join("\0");
    const raw = new Map(
      isUtf8Path(joined) ? [] : paths.flatMap((path, i) => (isUtf8Path(path) ? [] : [[i, onDisk(path)]])),
    );
    const helping = paths.length >= minPathsForHelper && this.askHelper({ task, memory, joined, raw, taken });
    const pace = new Pace();
    for (let index = Atomics.add(taken, 0, 1); index < paths.length; index = Atomics.add(taken, 0, 1)) {
      tasks[task](memory, raw.get(index) ?? paths[index] ?? "", index);
      if (index % 32 === 0 && pace.due) await pace.rest();
    }
    await helping;
  }

  /** Should it fail, what it took but did not finish looks changed, and is merely read again. */
  private async askHelper(order: Order<keyof Memories>): Promise<void> {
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
