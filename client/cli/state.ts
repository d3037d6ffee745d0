import { readFile } from "node:fs/promises";
import type { Slot } from "../link/credentials.ts";
import { writeState } from "../workspace/files/write.ts";

/** A file that only its owner can read, and that is replaced whole or not at all. */
export function fileSlot(path: string): Slot {
  return {
    async read() {
      try {
        return await readFile(path, "utf8");
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
        throw error;
      }
    },
    write: async (text) => writeState(path, text),
  };
}
