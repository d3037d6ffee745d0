import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Storage } from "../chat/platform.ts";
import type { Slot } from "../link/credentials.ts";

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
    async write(text) {
      const draft = `${path}.${process.pid}.new`;
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(draft, text, { mode: 0o600, flush: true });
      await rename(draft, path);
    },
  };
}

/** Lasts for one run: a prompt that could not be sent must not go out with the next one. */
export function memoryStorage(initial: Record<string, unknown>): Storage {
  const values = new Map(Object.entries(initial));
  return {
    get: <T>(key: string) => values.get(key) as T | undefined,
    update: (key, value) => values.set(key, value),
  };
}
