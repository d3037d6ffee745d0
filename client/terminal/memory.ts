import { readFileSync } from "node:fs";
import { memoryStorage, type Storage } from "../chat/platform.ts";
import { attempt } from "../workspace/errors.ts";
import { writeState } from "../workspace/files/write.ts";

/**
 * What outlasts a chat, for the next one in the same folder. The rest stays in memory: above all, a message that
 * could not be sent must not start a turn unseen at the next launch.
 */
const lasting = ["history", "leftDraft", "model", "dismissed"];

/** Several chats may share the file, so each write starts from what the file holds then. */
export function folderStorage(path: string, initial: Record<string, unknown>): Storage {
  const passing = memoryStorage(initial);
  const read = (): Record<string, unknown> => Object(attempt(() => JSON.parse(readFileSync(path, "utf8"))));
  let known = read();
  return {
    get: <T>(key: string) => {
      if (key === "history" || key === "leftDraft") known = read();
      return lasting.includes(key) ? (known[key] as T | undefined) : passing.get<T>(key);
    },
    update(key, value) {
      if (!lasting.includes(key)) return passing.update(key, value);
      known = { ...read(), [key]: value };
      return writeState(path, JSON.stringify(known));
    },
  };
}
