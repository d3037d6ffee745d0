import { afterEach, expect, test, vi } from "vitest";
import { uploadChunkBytes } from "./protocol.gen.ts";
import { SendWindow } from "./window.ts";

afterEach(() => vi.useRealTimers());

/** Sends chunks over a simulated link. Returns the simulated time, and how long each chunk queued. */
async function send(chunks, bytesPerMilli, roundTrip) {
  vi.useFakeTimers();
  const startedAt = performance.now();
  const window = new SendWindow(roundTrip);
  const queued = [];
  let freeAt = 0;
  const sending = (async () => {
    for (let chunk = 0; chunk < chunks; chunk++) {
      const now = performance.now();
      queued.push(Math.max(0, freeAt - now));
      freeAt = Math.max(freeAt, now) + uploadChunkBytes / bytesPerMilli;
      await window.add(
        uploadChunkBytes,
        new Promise((answer) => setTimeout(answer, freeAt + roundTrip - now)),
      );
    }
    await window.drain();
  })();
  await vi.runAllTimersAsync();
  await sending;
  return { millis: performance.now() - startedAt, queued };
}

test("a fast, distant link carries 25 MiB in five round trips", async () => {
  expect((await send(100, 200_000, 150)).millis).toBeLessThan(5 * 150);
});

test.each([125, 2500, 6000, 12_500])(
  "a link of %i kB/s stays busy, and little queues on it",
  async (speed) => {
    const { millis, queued } = await send(200, speed, 150);
    expect(millis).toBeLessThan((1.15 * 200 * uploadChunkBytes) / speed);
    expect(Math.max(...queued.slice(100))).toBeLessThan(Math.max(600, (4 * uploadChunkBytes) / speed));
  },
);

test("a refused request fails the sender", async () => {
  const window = new SendWindow(1);
  await window.add(1, Promise.reject(new Error("refused")));
  await expect(window.drain()).rejects.toThrow("refused");
});
