import type { Storage } from "@myai-relay/client/chat/platform.ts";

/** Other sites may share the origin, as on GitHub Pages. */
const prefix = "myai-relay.";

export const lastingStorage: Storage = {
  get: (key) => JSON.parse(localStorage.getItem(prefix + key) ?? "null") ?? undefined,
  update(key, value) {
    if (value === undefined) localStorage.removeItem(prefix + key);
    else localStorage.setItem(prefix + key, JSON.stringify(value));
  },
};
