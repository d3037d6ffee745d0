import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Feed } from "@myai-relay/client/link/feed.ts";
import { Outbox } from "@myai-relay/client/link/outbox.ts";
import { hashForUpload, upload } from "@myai-relay/client/link/upload.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer } from "../support/cleanup.ts";
import { heldStep } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { type Step, startModel } from "../support/model.ts";
import { startHostBehindProxies } from "../support/programs.ts";
import { startProxy } from "../support/proxy.ts";

afterEach(cleanUp);

const conversation = "conversation-1";
const longAnswer = Array.from({ length: 60 }, (_, word) => `w${word}`).join(" ");

async function setUp(steps: Step[], addresses = 1) {
  const model = await startModel(steps);
  const { host, proxies } = await startHostBehindProxies({ model }, addresses);
  const link = makeLink("Device");
  await link.pair(await host.pair());
  const states: string[] = [];
  link.onState(({ kind }) => states.push(kind));
  const feed = new Feed(link, conversation, { update() {}, delta() {}, deleted() {} });
  const outbox = new Outbox(link);
  defer(() => outbox.close());
  const say = (text: string) => outbox.add({ conversation, id: text.slice(0, 20), text, start: {} });
  const texts = () => feed.events.flatMap((event) => ("text" in event ? [event.text] : []));
  return { model, host, proxies, proxy: proxies[0], link, states, feed, outbox, say, texts };
}

test("a link that dies silently mid-answer is noticed, shown and replaced by another address", async () => {
  const rest = heldStep(longAnswer.slice(100));
  async function* answer() {
    yield longAnswer.slice(0, 100);
    yield rest.step();
  }
  const { proxies, link, states, feed, say, texts } = await setUp([{ text: answer() }], 2);
  await say("hi");
  await eventually(() => feed.live?.streams[0]?.text).toContain("w3");
  const inUse = proxies.find(({ url }) => url === link.state.route.url);
  inUse.arrivals = "ignore";
  inUse.stall();
  rest.release();

  await eventually(texts).toEqual(["hi", longAnswer]);
  expect(states).toEqual(["reconnecting", "connected"]);
  expect(link.state.route.url).not.toBe(inUse.url);
});

test("heartbeats hold a gateway that closes idle connections, through a long wait for the first token", async () => {
  const { proxy, link, states, say, texts } = await setUp([() => sleep(6000, { text: "At last." })]);
  link.settings.heartbeatMillis = 500;
  proxy.idleMillis = 2500;
  proxy.cut();
  await eventually(() => states).toEqual(["reconnecting", "connected"]);
  await say("hi");

  await eventually(texts).toEqual(["hi", "At last."]);
  expect(states).toHaveLength(2);
});

test("messages typed offline wait, and arrive once and in order", async () => {
  const { model, proxy, link, outbox, say, feed } = await setUp([]);
  model.otherwise = "Noted.";
  proxy.arrivals = "refuse";
  proxy.cut();
  await say("first");
  await say("second");
  await eventually(() => link.state.kind).toBe("offline");
  expect(outbox.entries).toHaveLength(2);

  proxy.arrivals = "pass";
  link.wake();
  await eventually(() => outbox.entries).toEqual([]);
  await eventually(() => feed.events.filter(({ type }) => type === "user").map(({ text }) => text)).toEqual([
    "first",
    "second",
  ]);
});

test("a message whose acknowledgement is lost is stored once", async () => {
  const { model, proxy, outbox, say, texts } = await setUp(["Once."]);
  proxy.stall("down");
  await say("hi");
  await eventually(() => model.requests.length).toBe(1);
  proxy.cut();

  await eventually(() => outbox.entries).toEqual([]);
  await eventually(texts).toEqual(["hi", "Once."]);
});

test("a slow uplink is not taken for a dead one", async () => {
  const { proxy, states, outbox, say } = await setUp(["Got it."]);
  proxy.bytesPerSecond = 40_000;
  await say("x".repeat(150_000));

  await eventually(() => outbox.entries).toEqual([]);
  expect(states).toEqual([]);
});

test("an upload goes on where it stopped", async () => {
  const { proxy, link, states } = await setUp([]);
  const bytes = randomBytes(12 << 20);
  // The end of the file is swallowed, so the upload cannot finish before the cut.
  proxy.tamper = (chunk) => {
    if (proxy.bytes.up > 10 << 20 && states.length === 0) proxy.stall("up");
    return chunk;
  };
  let bytesAtCut = 0;
  const onProgress = (received: number) => {
    if (received > 8 << 20 && states.length === 0) proxy.cut();
  };
  link.onOpen(() => {
    bytesAtCut = proxy.bytes.up;
  });
  await upload(link, await hashForUpload(link, "big.bin", bytes), bytes, { onProgress });

  expect(states).toEqual(["reconnecting", "connected"]);
  expect(proxy.bytes.up - bytesAtCut).toBeLessThan(4 << 20);
});

test("without autoReconnect a drop waits for the user", async () => {
  const { proxy, link, states } = await setUp([]);
  link.settings.autoReconnect = false;
  proxy.cut();
  await eventually(() => states).toEqual(["disconnected"]);
  await link.start();
  await eventually(() => link.state.kind).toBe("connected");
});

test("a request that the host never answers times out", async () => {
  const { proxy, link } = await setUp([]);
  link.settings.requestTimeoutMillis = 100;
  proxy.stall();
  await expect(link.request("conversations.list", {})).rejects.toThrow(/did not answer in time/);
});

test("an address that works is kept, although the host does not list it", async () => {
  const { host, proxy, link } = await setUp([]);
  const unlisted = await startProxy();
  await host.restart({ args: ["--advertise", unlisted.url] });
  await eventually(() => link.state.welcome?.routes[0].url).toBe(unlisted.url);

  unlisted.arrivals = "refuse";
  await link.start();
  await eventually(() => link.state.route?.url).toBe(proxy.url);
});

test("a connection string works again for its device after its addresses have gone", async () => {
  const { host, proxy } = await setUp([]);
  const [link, connectionString, later] = [makeLink("Script"), await host.pair(), await startProxy()];
  await link.pair(connectionString);
  later.target = host.port;
  await host.restart({ args: ["--advertise", later.url] });
  await eventually(() => link.state.welcome?.routes[0].url).toBe(later.url);

  proxy.arrivals = "refuse";
  await link.pair(connectionString);
  expect(link.state.route.url).toBe(later.url);
});
