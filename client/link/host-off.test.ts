// How often a device asks the rendezvous while its host is off.
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Link } from "./link.ts";
import { nodePlatform } from "./node.ts";

const minute = 60_000;
afterEach(() => vi.useRealTimers());

/** Returns the link, and the times at which it has asked. */
async function lostDevice(answer: () => ResponseInit) {
  const key = "B".repeat(42).concat("A");
  const routes = [{ url: "http://127.0.0.1:1", kind: "direct" }];
  const pairing = {
    secretKey: key,
    hostKey: key,
    routes,
    routesAt: 1,
    rendezvous: "http://127.0.0.1:1/topic",
  };
  const asked: number[] = [];
  const link = new Link({
    deviceName: "laptop",
    credentials: { read: async () => JSON.stringify({ seed: key, pairing }), write: async () => {} },
    platform: {
      ...nodePlatform,
      canDial: () => false,
      fetch: async () => {
        asked.push(performance.now());
        return new Response(null, answer());
      },
    },
  });
  onTestFinished(() => link.disconnect());
  await link.start();
  return { link, asked };
}

const gaps = (times: number[]) => times.slice(1).map((time, i) => time - (times[i] ?? 0));

test("eight windows stay within ntfy.sh's allowance, and still notice the host within minutes", async () => {
  vi.useFakeTimers();
  const { link, asked } = await lostDevice(() => ({ status: 200 }));
  await vi.advanceTimersByTimeAsync(30 * minute);
  const windows = 8;
  for (const [i, time] of asked.entries()) expect(windows * (i + 1)).toBeLessThan(60 + time / 5000);
  expect(asked[1]).toBeLessThan(minute / 4);
  expect(Math.max(...gaps([...asked, performance.now()]))).toBeLessThan(2.5 * minute);

  const before = asked.length;
  for (let i = 0; i < 6; i++) {
    link.wake();
    await vi.advanceTimersByTimeAsync(1000);
  }
  expect(asked.length - before).toBeOneOf([1, 2]);
});

test("a 429 brings a silence that doubles, that the server can lengthen, and that nothing cuts short", async () => {
  vi.useFakeTimers();
  const answers: ResponseInit[] = [
    { status: 429 },
    { status: 429 },
    { status: 429, headers: { "retry-after": "600" } },
    { status: 200 },
    { status: 429 },
  ];
  const { link, asked } = await lostDevice(() => answers.shift() ?? { status: 200 });
  while (asked.length < 6) {
    await vi.advanceTimersByTimeAsync(10_000);
    link.wake();
  }
  expect(gaps(asked.slice(0, 6)).map((gap) => Math.floor(gap / minute))).toEqual([1, 2, 10, 0, 1]);
});
