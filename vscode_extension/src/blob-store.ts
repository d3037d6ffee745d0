import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { BlobStore } from "@myai-relay/client/link/outbox.ts";
import { isMissing } from "@myai-relay/client/workspace/errors.ts";
import { writeState } from "@myai-relay/client/workspace/files/write.ts";
import { Queue } from "@myai-relay/client/workspace/pace.ts";

/** Keeps attached files until they are sent, in one file for each key. */
export class FileBlobStore implements BlobStore {
  private readonly jobs = new Queue();

  constructor(private readonly folder: string) {}

  read<T>(key: string): Promise<T | undefined> {
    return this.jobs.run(async () => {
      try {
        return deserialize(await readFile(join(this.folder, key)));
      } catch (error) {
        if (!isMissing(error)) throw error;
      }
    });
  }

  write(key: string, value: unknown): Promise<void> {
    const path = join(this.folder, key);
    return this.jobs.run(async () => {
      if (value === undefined) return rm(path, { force: true });
      writeState(path, serialize(value));
    });
  }

  clear(): Promise<void> {
    return this.jobs.run(() => rm(this.folder, { recursive: true, force: true }));
  }

  settled(): Promise<void> {
    return this.jobs.run(async () => {});
  }
}
