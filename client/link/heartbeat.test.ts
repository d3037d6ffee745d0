import { afterEach, expect, test, vi } from "vitest";
import type { Connection } from "./connection.ts";
import { Heartbeat } from "./heartbeat.ts";

afterEach(() => vi.useRealTimers());

test("a long interval never outlasts what the host expects", async () => {
  vi.useFakeTimers();
  const request = vi.fn(async () => ({}));
  const connection = { request, channel: { roundTripMillis: 0 }, closed: new Promise(() => {}) };
  Object.assign(connection, { heardAt: 0, largestPendingBytes: 0 });
  let intervalMillis = 120_000;
  const heartbeat = new Heartbeat(
    connection as unknown as Connection,
    () => intervalMillis,
    () => false,
  );

  await vi.advanceTimersByTimeAsync(89_000);
  expect(request.mock.calls).toEqual([["ping", { nextMillis: 120_000 }]]);

  intervalMillis = 600_000;
  heartbeat.reschedule();
  await vi.advanceTimersByTimeAsync(120_000);
  expect(request).toHaveBeenLastCalledWith("ping", { nextMillis: 600_000 });
});
