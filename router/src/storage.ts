import type { Storage } from "@myai-relay/client/chat/platform.ts";
import type { BlobStore } from "@myai-relay/client/link/outbox.ts";
import { clear, createStore, del, get, set } from "idb-keyval";

/** Other sites may share the origin, as on GitHub Pages. */
const prefix = "myai-relay.";

export const lastingStorage: Storage = {
  get: (key) => JSON.parse(localStorage.getItem(prefix + key) ?? "null") ?? undefined,
  update(key, value) {
    if (value === undefined) localStorage.removeItem(prefix + key);
    else localStorage.setItem(prefix + key, JSON.stringify(value));
  },
};

function inDatabase(database: string, table: string): BlobStore {
  const store = createStore(database, table);
  return {
    read: (key) => get(key, store),
    write: (key, value) => (value === undefined ? del(key, store) : set(key, value, store)),
    clear: () => clear(store),
  };
}

/** Local storage holds a few megabytes of text, so files and conversations go in IndexedDB. */
export const lastingBlobs = inDatabase("myai-relay", "files");
export const lastingCopies = inDatabase("myai-relay-copies", "conversations");
