import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { attempt } from "./errors.ts";
import { hashOf } from "./files/text.ts";

const keptMillis = 90 * 86_400_000;

/**
 * What a workspace remembers of each conversation, so that a turn goes on as it was after a reload.
 * A record is read each time, as other windows share it. One that is missing or damaged must grant nothing.
 */
export class ConversationRecords {
  /** What the disk did not take still holds in this run. */
  private readonly unsaved = new Map<string, unknown>();

  constructor(private readonly folder: string) {}

  read<T>(conversation: string, kind: string): T | undefined {
    const path = this.path(conversation, kind);
    if (this.unsaved.has(path)) return this.unsaved.get(path) as T;
    return attempt(() => JSON.parse(readFileSync(path, "utf8"))) ?? undefined;
  }

  write(conversation: string, kind: string, value: unknown): void {
    const path = this.path(conversation, kind);
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(path, JSON.stringify(value ?? null));
      this.unsaved.delete(path);
    } catch {
      this.unsaved.set(path, value);
    }
  }

  /** Removes the records that have not changed for a long time. It never rejects. */
  async prune(): Promise<void> {
    for (const name of await readdir(this.folder).catch(() => [])) {
      const path = join(this.folder, name);
      await stat(path)
        .then(({ mtimeMs }) => (Date.now() - mtimeMs > keptMillis ? rm(path) : undefined))
        .catch(() => {});
    }
  }

  /** The ID comes from the host, so it is no safe name for a file. */
  private path(conversation: string, kind: string): string {
    return join(this.folder, `${hashOf(conversation).slice(0, 32)}.${kind}.json`);
  }
}
