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

const files = createStore("myai-relay", "files");

/** Local storage holds a few megabytes of text, so files go in IndexedDB. */
export const lastingBlobs: BlobStore = {
  read: (key) => get(key, files),
  write: (key, value) => (value === undefined ? del(key, files) : set(key, value, files)),
  clear: () => clear(files),
};
