// Random faults at random points of real turns. FAULTS sets how many, and SEED which.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Feed } from "@myai-relay/client/link/feed.ts";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { makeLink } from "../support/link.ts";
import { type ChatRequest, call, type Reply, startModel } from "../support/model.ts";
import { makeAgent, startHostBehindProxies } from "../support/programs.ts";

afterEach(cleanUp);

const faultCount = Number(process.env.FAULTS ?? 28);
const seed = Number(process.env.SEED ?? 1);
/** Most of a fault is waiting, so several hosts run side by side. */
const rigCount = Number(process.env.HOSTS ?? 4);
const maxFaultsPerTurn = 4;
const patience = { timeout: 60_000, interval: 20 };

const kinds = ["cut", "stall", "deaf host", "deaf client", "slow", "client killed", "host killed"] as const;
const fault = fc.noBias(
  fc.record({ kind: fc.constantFrom(...kinds), afterMillis: fc.integer({ min: 0, max: 350 }) }),
);

const textOf = (turn: number, step: number) =>
  Array.from({ length: 12 }, (_, word) => `${turn}.${step}.${word}é`).join(" ");
const actions = [
  (mark: string) => call("edit_file", { path: "effects.txt", old_string: "END", new_string: `${mark}\nEND` }),
  (mark: string) => call("run_command", { command: `sleep 0.05; echo ${mark} >> commands.txt; sleep 0.05` }),
  () => call("read_file", { path: "effects.txt", limit: 1 }),
  () => ({}),
];

/** The script has no memory: it goes by how many results follow the last prompt. */
function script({ messages }: ChatRequest): Reply {
  const promptAt = messages.findLastIndex(
    ({ role, content }) => role === "user" && /^turn \d+/m.test(content),
  );
  const turn = Number(messages[promptAt].content.match(/(?<=^turn )\d+/gm)?.at(-1));
  const step = messages.slice(promptAt).filter(({ role }) => role === "tool").length;
  return { text: textOf(turn, step), gapMillis: 8, ...actions[step](`effect-${turn}-${step}`) };
}

async function startRig() {
  const model = await startModel([], { window: 1 << 22 });
  model.otherwise = script;
  const { host, proxies } = await startHostBehindProxies({ model, config: `window = ${1 << 22}` }, 2);
  const agent = await makeAgent({ "effects.txt": "END\n", "commands.txt": "" });
  const start = (...args: string[]) => agent.start("--allow", "edit_file,run_command", ...args);
  expect((await start("--connect", await host.pair(), "turn 0").exited).code).toBe(0);

  // A phone watches through the same faulty links.
  const phone = makeLink("Phone");
  await phone.pair(await host.pair());
  const [{ id }] = await phone.request("conversations.list", {});
  const garbled: string[] = [];
  const checkStreams = () => {
    for (const { kind, text } of feed.live?.streams ?? []) {
      const [turn, step] = text.split(".").map(Number);
      if (kind === "text" && !textOf(turn, step).startsWith(text)) garbled.push(text);
    }
  };
  const feed = new Feed(phone, id, { update: checkStreams, delta: checkStreams, deleted() {} });
  return { host, proxies, agent, start, phone, feed, garbled };
}

type Rig = Awaited<ReturnType<typeof startRig>>;

/** Reads the whole log afresh, once the turn can get no further without a workspace. */
async function restingLog(rig: Rig) {
  const link = makeLink("Auditor");
  await link.pair(await rig.host.pair());
  const feed = new Feed(link, rig.feed.conversation, { update() {}, delta() {}, deleted() {} });
  await expect.poll(() => feed.live?.phase, patience).toMatch(/idle|workspace_away/);
  link.disconnect();
  return feed.events;
}

async function inject(rig: Rig, kind: (typeof kinds)[number], client: ReturnType<Rig["start"]>) {
  if (kind === "host killed") rig.host = await rig.host.restart({}, "SIGKILL");
  if (kind === "client killed") await client.stop("SIGKILL");
  for (const proxy of rig.proxies) {
    if (kind === "cut" || kind === "client killed") proxy.cut();
    if (kind === "stall") proxy.stall();
    if (kind === "deaf host") proxy.stall("up");
    if (kind === "deaf client") proxy.stall("down");
    if (kind === "slow") Object.assign(proxy, { bytesPerSecond: 12_000, delayMillis: 150 });
  }
  if (kind !== "slow") return;
  await sleep(600);
  for (const proxy of rig.proxies)
    Object.assign(proxy, { bytesPerSecond: Number.POSITIVE_INFINITY, delayMillis: 0 });
}

/** Drives one turn to its answer, as a user would, and uses up faults on the way. */
async function runTurn(
  rig: Rig,
  turn: number,
  faults: { kind: (typeof kinds)[number]; afterMillis: number }[],
) {
  const whole = actions.map((_, step) => `${textOf(turn, step)}\n`).join("");
  let [prompt, budget] = [`turn ${turn}`, maxFaultsPerTurn];
  for (let run = 0; run <= maxFaultsPerTurn; run++) {
    const client = rig.start("--continue", prompt);
    const running = () => client.child.exitCode === null && client.child.signalCode === null;
    const underWay = () => client.stdout.length;
    let [killed, seen] = [false, 0];
    while (faults[0] && budget > 0) {
      // Each fault strikes a turn that is moving again.
      await expect.poll(() => !running() || underWay() > seen, patience).toBe(true);
      await sleep(faults[0].afterMillis);
      if (!running() || client.stdout.endsWith(`${textOf(turn, actions.length - 1)}\n`)) break;
      const { kind } = faults.shift();
      budget--;
      killed ||= kind.endsWith("killed");
      await inject(rig, kind, client);
      seen = underWay();
    }
    const result = await client.exited;
    if (run === 0 && !killed) return expect(result).toMatchObject({ code: 0, stdout: whole });
    const last = (await restingLog(rig)).at(-1);
    if (last?.type === "turn_end" && last.reason === "answered") return;
    prompt = "/continue";
  }
  throw new Error(`Turn ${turn} never ended.`);
}

async function audit(rig: Rig, turns: number) {
  const log = await restingLog(rig);
  const all = Array.from({ length: turns }, (_, turn) => turn);
  const ofType = (type: string) => log.filter((event) => event.type === type);
  expect(log.map(({ seq }) => seq)).toEqual(log.map((_, index) => index + 1));
  expect(ofType("user").map(({ text }) => text)).toEqual(all.map((turn) => `turn ${turn}`));
  expect(ofType("assistant").map(({ text }) => text)).toEqual(
    all.flatMap((turn) => actions.map((_, step) => textOf(turn, step))),
  );
  await expect.poll(() => rig.feed.last, patience).toBe(log.length);
  expect(rig.feed.events).toEqual(log);
  expect(rig.garbled).toEqual([]);

  const files = await Promise.all(
    ["effects.txt", "commands.txt"].map((name) => readFile(join(rig.agent.workspace, name), "utf8")),
  );
  const effects = files.join("").split("\n");
  const calls = ofType("assistant").flatMap(({ calls = [] }) => calls);
  const results = ofType("tool_result");
  expect(results.map(({ call }) => call)).toEqual(calls.map(({ id }) => id));
  for (const [index, { status }] of results.entries()) {
    const mark = /effect-\d+-\d+/.exec(JSON.stringify(calls[index].args))?.[0];
    const times = effects.filter((line) => line === mark).length;
    if (mark)
      expect(`${mark} is ${status}, and happened ${times} times`).toMatch(
        /is ok.* 1 times|is unknown.* [01] times/,
      );
  }
  return results.filter(({ status }) => status === "unknown").length;
}

test(`${faultCount} faults lose nothing and repeat nothing`, {
  timeout: 120_000 + faultCount * 3000,
}, async () => {
  const perRig = Math.ceil(faultCount / rigCount);
  const plan = fc.sample(fault, { seed, numRuns: perRig * rigCount });
  const outcomes = await Promise.all(
    Array.from({ length: rigCount }, async (_, index) => {
      const [rig, faults] = [await startRig(), plan.slice(index * perRig, (index + 1) * perRig)];
      let turns = 1;
      while (faults.length > 0) await runTurn(rig, turns++, faults);
      return { turns, unknown: await audit(rig, turns) };
    }),
  );
  console.log(`${plan.length} faults:`, JSON.stringify(outcomes));
});
