import { expect } from "vitest";

/** `expect.poll`, with patience for a loaded machine. */
export function eventually<T>(read: () => T | Promise<T>) {
  return expect.poll(read, { timeout: 30_000 });
}
