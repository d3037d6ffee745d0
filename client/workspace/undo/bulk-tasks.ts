// What each of the bulk reader's two threads does with one path.

import type * as fs from "node:fs";
import type { stampOf } from "../files/stamp.ts";

type Path = string | Buffer;

/** Where each of a path's facts is, among that path's numbers. `readAt` is stored plus one, so that 0 means unread. */
export const factPlaces = { stamp: 0, size: 1, mode: 2, ino: 3, ctimeMs: 4, readAt: 5 };

/** For each task, the shared memory that it works on. */
export interface Memories {
  scan: { facts: Float64Array };
  /** `used` counts the bytes of `contents` that are taken. A file over `maxFileBytes` is not read. */
  scanAndReadSmall: { facts: Float64Array; contents: Uint8Array; used: Int32Array; maxFileBytes: number };
  /** `starts` has each file's place in `contents`, and then their end. `complete` gets a 1 for a file read whole. */
  read: { starts: Float64Array; contents: Uint8Array; complete: Uint8Array };
}

export type Tasks = { [Name in keyof Memories]: (memory: Memories[Name], path: Path, index: number) => void };

/**
 * A task that fails leaves zeros, so its file counts as changed, or as not copied.
 * This function is also sent to the other thread as text, so it uses nothing from outside itself.
 */
export function makeTasks(disk: typeof fs, stamp: typeof stampOf, places: typeof factPlaces): Tasks {
  const factsPerPath = Object.keys(places).length;
  const { O_NOFOLLOW, O_NONBLOCK, O_NOATIME } = disk.constants;
  // The file may have become a link or a pipe since it was listed.
  const flags = O_NOFOLLOW | O_NONBLOCK;
  const lenient = { throwIfNoEntry: false };

  function tryOpen(path: Path, how: number): number | undefined {
    try {
      return disk.openSync(path, how);
    } catch {
      return undefined;
    }
  }

  /** Returns whether the file could be opened. */
  function withFile(path: Path, use: (file: number) => void): boolean {
    // To note the access would be a write for each file. Only a file's owner may decline it.
    const file = tryOpen(path, flags | O_NOATIME) ?? tryOpen(path, flags);
    if (file === undefined) return false;
    try {
      use(file);
    } catch {
      // The zeros stay.
    }
    disk.closeSync(file);
    return true;
  }

  function note(facts: Float64Array, index: number, stats: fs.Stats): void {
    const at = index * factsPerPath;
    facts[at + places.stamp] = stamp(stats);
    facts[at + places.size] = stats.size;
    facts[at + places.mode] = stats.mode;
    facts[at + places.ino] = stats.ino;
    facts[at + places.ctimeMs] = stats.ctimeMs;
  }

  const tasks: Tasks = {
    scan({ facts }, path, index) {
      try {
        const stats = disk.lstatSync(path, lenient);
        if (stats) note(facts, index, stats);
      } catch {
        // The zeros stay.
      }
    },

    scanAndReadSmall(memory, path, index) {
      const { facts, contents, used, maxFileBytes } = memory;
      const opened =
        Atomics.load(used, 0) < contents.length &&
        withFile(path, (file) => {
          const stats = disk.fstatSync(file);
          const { size } = stats;
          note(facts, index, stats);
          if (size > maxFileBytes || !stats.isFile()) return;
          const at = Atomics.add(used, 0, size);
          if (at + size <= contents.length && disk.readSync(file, contents, at, size, 0) === size)
            facts[index * factsPerPath + places.readAt] = at + 1;
        });
      if (!opened) tasks.scan(memory, path, index);
    },

    read({ starts, contents, complete }, path, index) {
      const from = starts[index] ?? 0;
      const length = (starts[index + 1] ?? 0) - from;
      withFile(path, (file) => {
        if (disk.readSync(file, contents, from, length, 0) === length) complete[index] = 1;
      });
    },
  };
  return tasks;
}
