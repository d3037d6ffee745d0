/** What the encrypted link adds, through the real host and the real TypeScript client. Linux only. */

import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Feed } from "../../client/link/feed.ts";
import type { Link } from "../../client/link/link.ts";
import { hashForUpload, upload } from "../../client/link/upload.ts";
import { cleanUp } from "../../test/support/cleanup.ts";
import { makeLink } from "../../test/support/link.ts";
import { type Step, startModel } from "../../test/support/model.ts";
import {
  type Host,
  makeAgent,
  startAll,
  startHost,
  startHostBehindProxies,
} from "../../test/support/programs.ts";
import { percentile, row, spread, timed } from "./measure.ts";

const conversation = "benchmark";
const words = "the agent reads a file , then edits one line and runs its tests again .".split(" ");

async function paired(host: Host): Promise<Link> {
  const link = makeLink("Benchmark");
  await link.pair(await host.pair());
  return link;
}

/** Follows the conversation. `onText` hears how many characters of the answer are on screen. */
function follow(link: Link, onText: (length: number) => void = () => {}) {
  return new Promise<void>((ended) => {
    const report = () => onText(feed.live?.streams[0]?.text.length ?? 0);
    const feed: Feed = new Feed(link, conversation, {
      update: (events) => (events.some(({ type }) => type === "turn_end") ? ended() : report()),
      delta: report,
      deleted() {},
    });
  });
}

const say = (link: Link, text = "go", id = "1") =>
  link.deliver("send", { conversation, id, text, start: {} });

async function hostStart() {
  let host = await startHost({ model: await startModel() });
  const times: number[] = [];
  for (let run = 0; run < 15; run++) {
    await host.process.stop();
    times.push(await timed(async () => (host = await host.restart())));
  }
  await sleep(3000);
  const status = await readFile(`/proc/${host.process.child.pid}/status`, "utf8");
  row("Host start, median", `${percentile(times, 0.5).toFixed(0)} ms`, "50 ms");
  row("Host idle memory", `${(Number(/VmRSS:\s*(\d+)/.exec(status)?.[1]) / 1024).toFixed(1)} MiB`, "30 MiB");
}

/** 2,000 tokens at 50 a second. One client is direct and timed; the other's bytes are counted. */
async function streaming() {
  const sent: { at: number; length: number }[] = [];
  async function* tokens() {
    for (let token = 0, length = 0; token < 2000; token++) {
      await sleep(20);
      // The host cuts off a reply that repeats itself.
      const text = ` ${token % 50 === 0 ? token : words[token % words.length]}`.replace(/^ (?=[,.])/, "");
      length += text.length;
      sent.push({ at: performance.now(), length });
      yield text;
    }
  }
  const model = await startModel([{ text: tokens() }]);
  const { host, proxies } = await startHostBehindProxies({ model });
  const counted = await paired(host);
  const directHost = await host.restart({ args: [] });
  const direct = await paired(directHost);

  const delays: number[] = [];
  const note = (length: number) => {
    while ((sent[delays.length]?.length ?? Number.POSITIVE_INFINITY) <= length)
      delays.push(performance.now() - (sent[delays.length]?.at ?? 0));
  };
  await counted.deliver("ping", { nextMillis: 10_000 });
  const bytes = () => proxies.reduce((sum, { bytes }) => sum + bytes.up + bytes.down, 0);
  const before = bytes();
  await Promise.all([follow(direct, note), follow(counted), say(counted)]);
  row("Delay added to a token, p50 / p99", spread(delays), "1 / 5 ms");
  row(
    `Wire bytes for 2,000 tokens (${((sent.at(-1)?.length ?? 0) / 1000).toFixed(1)} kB of text)`,
    `${((bytes() - before) / 1000).toFixed(1)} kB`,
    "100 kB",
  );
}

async function uploading(
  name: string,
  target: string,
  far?: { delayMillis: number; bytesPerSecond?: number },
) {
  const model = await startModel();
  const { host, proxies } = far
    ? await startHostBehindProxies({ model })
    : { host: await startHost({ model }), proxies: [] };
  for (const proxy of proxies) Object.assign(proxy, far);
  const link = await paired(host);
  const [size, runs] = far?.bytesPerSecond ? [5 * far.bytesPerSecond, 1] : [25 << 20, 9];
  const [times, pings]: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    const bytes = randomBytes(size);
    const hash = await hashForUpload(link, "file", bytes);
    let done = false;
    const ping = async () => {
      for (; !done; await sleep(5))
        pings.push(await timed(() => link.request("ping", { nextMillis: 10_000 })));
    };
    const pinging = ping();
    times.push(await timed(() => upload(link, hash, bytes)));
    done = true;
    await pinging;
  }
  row(name, `${(size / 1000 / percentile(times, 0.5)).toFixed(1)} MB/s`, target);
  row("A request during it, p50 / p99", spread(pings));
}

/** From a fault on the address in use to the next text on screen. The other address is alive. */
async function recovery(fault: "cut" | "stall", target: string) {
  const counting = Array.from({ length: 100_000 }, (_, token) => ` ${token}`);
  const model = await startModel([{ text: counting, gapMillis: 20 }]);
  const { host, proxies } = await startHostBehindProxies({ model }, 2);
  const link = await paired(host);
  let [shown, onText] = [0, () => {}];
  void follow(link, (length) => {
    if (length > shown) onText();
    shown = Math.max(shown, length);
  });
  await say(link);

  const times: number[] = [];
  for (let run = 0; run < 7; run++) {
    await sleep(600);
    for (const proxy of proxies) {
      const inUse = link.state.kind === "connected" && link.state.route.url === proxy.url;
      proxy.delayMillis = 15;
      proxy.arrivals = inUse ? "ignore" : "pass";
      if (inUse) proxy[fault]();
    }
    const reconnected = new Promise<void>((resolve) => link.onOpen(resolve));
    times.push(await timed(() => reconnected.then(() => new Promise<void>((resolve) => (onText = resolve)))));
  }
  row(
    `From a ${fault} to the next text, 30 ms round trip, worst`,
    `${(Math.max(...times) / 1000).toFixed(2)} s`,
    target,
  );
}

async function largeInputs() {
  const hang: Step = () => new Promise(() => {});
  const { host, agent, model } = await startAll(["Hi.", "Hi.", hang], {}, { window: 1 << 22 });
  await host.restart({ config: `window = ${1 << 22}` });
  model.otherwise = "Hi.";
  const run = async (...args: string[]) => {
    const running = agent.start(...args);
    running.child.stdin.end(args[0] === "-" ? "word ".repeat((1 << 20) / 5) : "");
    const { code, stderr } = await running.exited;
    if (code !== 0) throw new Error(stderr);
  };
  row("myai-agent, launch to exit: one line", `${(await timed(() => run("hi"))).toFixed(0)} ms`);
  row("myai-agent, launch to exit: a 1 MiB prompt", `${(await timed(() => run("-"))).toFixed(0)} ms`);

  const link = await paired(host);
  for (let id = 0; id < 10_000; id++) await say(link, words.join(" ").repeat(3), String(id));
  await link.request("stop", { id: conversation });
  row("Opening a conversation of 10,000 messages", `${(await timed(() => follow(link))).toFixed(0)} ms`);
}

async function farAway() {
  const { host, proxies } = await startHostBehindProxies({ model: await startModel(Array(10).fill("Hi.")) });
  const agent = await makeAgent();
  await agent.run("--connect", await host.pair());
  for (const proxy of proxies) proxy.delayMillis = 75;
  for (const [kind, prompt, target] of [
    ["a greeting", "hi", "0.65 s"],
    ["about code", "Where is the total?", ""],
  ] as const) {
    const times: number[] = [];
    for (let run = 0; run < 5; run++) {
      const startedAt = performance.now();
      const running = agent.start(prompt);
      await running.printed(/Hi/);
      times.push(performance.now() - startedAt);
      await running.exited;
    }
    row(`Launch to first text at 150 ms, ${kind}`, `${percentile(times, 0.5).toFixed(0)} ms`, target);
  }
}

row("", "Measured", "Target");
const benchmarks = [
  hostStart,
  streaming,
  () => uploading("Upload of 25 MiB, median", "168 MB/s"),
  () => uploading("The same at 150 ms round trip", "30 MB/s", { delayMillis: 75 }),
  () =>
    uploading("An upload at 150 ms on a link of 2.5 MB/s", "", { delayMillis: 75, bytesPerSecond: 2.5e6 }),
  () => recovery("cut", "0.5 s"),
  () => recovery("stall", "3 s"),
  largeInputs,
  farAway,
];
for (const benchmark of benchmarks) await benchmark().finally(cleanUp);
process.exit();
