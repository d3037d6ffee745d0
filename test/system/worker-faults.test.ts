// Workers and hosts are killed at random points of tasks that run side by side. FAULTS sets how many times, and SEED when.

import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { makeLink } from "../support/link.ts";
import { type ChatRequest, call, type Reply, startModel } from "../support/model.ts";
import { startHostBehindProxies } from "../support/programs.ts";
import { git, makeRepository, startTask, startWorker } from "../support/worker.ts";

afterEach(cleanUp);

const faultCount = Number(process.env.FAULTS ?? 8);
const seed = Number(process.env.SEED ?? 1);
const patience = { timeout: 60_000, interval: 20 };
const names = ["first", "second", "third"];

const kinds = ["worker killed", "worker stopped", "host killed", "host stopped", "cut"] as const;
const fault = fc.noBias(
  fc.record({ kind: fc.constantFrom(...kinds), afterMillis: fc.integer({ min: 0, max: 500 }) }),
);

test(`${faultCount} faults fail no task, lose no work and repeat no command`, {
  timeout: 120_000 + faultCount * 5000,
}, async () => {
  let striking = true;
  /** Each task adds marks to a file of its own, until the faults are over. */
  const script = ({ messages }: ChatRequest): Reply => {
    const name = names.find((candidate) =>
      messages.some(({ content }) => content.includes(`the ${candidate} task`)),
    );
    const step = messages.filter(({ role }) => role === "tool").length;
    if (!striking && step > 0) return { text: "Done." };
    return {
      text: "One more mark.",
      gapMillis: 10,
      ...call("run_command", { command: `echo mark-${step} >> ${name}.txt` }),
    };
  };
  const model = await startModel([], { window: 1 << 22 });
  model.otherwise = script;
  const behind = await startHostBehindProxies({ model, config: `window = ${1 << 22}\nstep_limit = 100000` });
  let { host } = behind;
  const phone = makeLink("Phone");
  await phone.pair(await host.pair());
  const shop = await makeRepository({ "a.txt": "one\n" });
  let worker = await startWorker(host, ["--allow", "run_command", "--share", "Phone", shop]);
  const tasks = await Promise.all(names.map((name) => startTask(phone, `Do the ${name} task`)));

  for (const { kind, afterMillis } of fc.sample(fault, { seed, numRuns: faultCount })) {
    // Each fault strikes tasks that are moving again.
    const asked = model.requests.length;
    await expect.poll(() => model.requests.length, patience).toBeGreaterThan(asked);
    await sleep(afterMillis);
    const signal = kind.endsWith("killed") ? "SIGKILL" : "SIGTERM";
    if (kind.startsWith("worker")) worker = await worker.restart(signal);
    else if (kind.startsWith("host")) host = await host.restart({}, signal);
    else behind.proxies[0].cut();
  }
  striking = false;

  for (const [index, task] of tasks.entries()) {
    await expect
      .poll(() => task.feed.events.at(-1), patience)
      .toMatchObject({ type: "turn_end", reason: "answered" });
    await expect.poll(() => task.feed.live?.workspaceOnline, patience).toBe(true);
    await task.act("merge");
    const marks = git(shop, "show", `main:${names[index]}.txt`).split("\n");
    const calls = task.feed.events.flatMap((event) => (event.type === "assistant" && event.calls) || []);
    const results = task.feed.events.filter((event) => event.type === "tool_result");
    expect(results.map((result) => result.call)).toEqual(calls.map(({ id }) => id));
    for (const [step, { status }] of results.entries()) {
      const times = marks.filter((mark) => mark === `mark-${step}`).length;
      expect(`mark-${step} is ${status}, and was made ${times} times`).toMatch(
        /is ok.* 1 times|is unknown.* [01] times|is cancelled.* 0 times/,
      );
    }
  }
  expect([git(shop, "status", "--porcelain"), git(shop, "worktree", "list").split("\n").length]).toEqual([
    "",
    1,
  ]);
});
