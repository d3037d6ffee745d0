import { once } from "node:events";
import type { Stats } from "node:fs";
import { Worker } from "node:worker_threads";
import { Pace } from "../pace.ts";
import { statsAt } from "./version.ts";

/**
 * A number that changes whenever the file does, and is 0 for a missing one. The irrational weights
 * keep a change in one field from cancelling out a change in another.
 */
export function stampOf(stats: Stats | undefined): number {
  if (!stats) return 0;
  const times = (stats.ctimeMs % 1e9) + (stats.mtimeMs % 1e9) * Math.SQRT2;
  return times + stats.size * Math.PI + (stats.ino % 1e9) * Math.E;
}

/** Below this, a second thread saves less than it costs. */
const minPathsForHelper = 5000;

/** Source text, because the client is bundled into one file and has no other to start a thread from. */
const helperSource = `
  const { lstatSync } = require("node:fs");
  const { parentPort } = require("node:worker_threads");
  const stampOf = ${stampOf};
  parentPort.on("message", ({ joined, stamps, taken }) => {
    const paths = joined.split("\\0");
    for (let index; (index = Atomics.add(taken, 0, 1)) < paths.length; ) {
      try {
        stamps[index] = stampOf(lstatSync(paths[index], { throwIfNoEntry: false }));
      } catch {}
    }
    parentPort.postMessage(null);
  });`;

/** Stamps many files. Nearly all of a checkpoint's time goes here, so a second thread shares the work. */
export class StampReader {
  private helper?: Worker;

  /** Not for concurrent use. */
  async read(paths: string[]): Promise<Float64Array> {
    const stamps = new Float64Array(new SharedArrayBuffer(paths.length * Float64Array.BYTES_PER_ELEMENT));
    const taken = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const helping = paths.length >= minPathsForHelper && this.askHelper(paths, stamps, taken);
    const pace = new Pace();
    for (let index = Atomics.add(taken, 0, 1); index < paths.length; index = Atomics.add(taken, 0, 1)) {
      stamps[index] = stampOf(statsAt(paths[index] ?? ""));
      if (index % 32 === 0 && pace.due) await pace.rest();
    }
    await helping;
    return stamps;
  }

  async close(): Promise<void> {
    await this.helper?.terminate();
    this.helper = undefined;
  }

  /** Should it fail, what it took but did not stamp looks changed, and is merely read again. */
  private async askHelper(paths: string[], stamps: Float64Array, taken: Int32Array): Promise<void> {
    try {
      this.helper ??= new Worker(helperSource, { eval: true, execArgv: [] });
      this.helper.ref();
      this.helper.postMessage({ joined: paths.join("\0"), stamps, taken });
      await once(this.helper, "message");
      this.helper.unref();
    } catch {
      this.helper = undefined;
    }
  }
}
