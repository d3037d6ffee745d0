// Links are cut, and workers and hosts are killed, at random points of sends and fetches. FAULTS sets how many times, and SEED where.

import { createCipheriv } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Platform } from "@myai-relay/client/chat/platform.ts";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { startModel } from "../support/model.ts";
import { startHost, startHostBehindProxies } from "../support/programs.ts";
import { commitFiles, followTask, git, startWorker } from "../support/worker.ts";

afterEach(cleanUp);

const faultCount = Number(process.env.FAULTS ?? 4);
const seed = Number(process.env.SEED ?? 1);
const fileBytes = 3 << 20;

/** They strike in turn, so ten faults try each on a send and on a fetch. A deaf host takes ten seconds to notice. */
const kinds = ["cut", "worker killed", "host killed", "deaf client", "deaf host"] as const;
const percent = fc.noBias(fc.integer({ min: 0, max: 60 }));

/** Bytes that git cannot compress. */
const noise = (key: number) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, key), Buffer.alloc(16)).update(Buffer.alloc(fileBytes));

test(`${faultCount} faults in transfers lose nothing`, {
  timeout: 120_000 + faultCount * 10_000,
}, async () => {
  const model = await startModel();
  model.otherwise = "Done.";
  const behind = await startHostBehindProxies({ model });
  let { host } = behind;
  const [proxy] = behind.proxies;
  let armed: { kind: (typeof kinds)[number]; atPercent: number } | undefined;
  let struck: Promise<unknown> | undefined;
  const strike = async (kind: (typeof kinds)[number]) => {
    if (kind === "cut") proxy.cut();
    else if (kind === "worker killed") worker = await worker.restart("SIGKILL");
    else if (kind === "host killed") host = await host.restart({}, "SIGKILL");
    else proxy.stall(kind === "deaf host" ? "up" : "down");
  };
  const onProgress = (done: number, total: number) => {
    if (!armed || (100 * done) / total < armed.atPercent) return;
    struck = strike(armed.kind);
    armed = undefined;
  };
  const laptop = await startLaptop(await host.pair(), {}, { showTransfer: (_, job) => job({ onProgress }) });
  const { chat, folder } = laptop;
  git(folder, "init", "--quiet");
  await commitFiles(folder, {});
  let worker = await startWorker(host, ["--share", "Laptop"]);
  const errors = () => laptop.notices.filter(({ level }) => level === "error");
  const workerIsBack = async () => {
    expect([armed, errors()]).toEqual([undefined, []]);
    await struck;
    await eventually(async () => (await laptop.link.deliver("workers.list", {}))[0]?.online).toBe(true);
  };

  const faults = fc
    .sample(percent, { seed, numRuns: faultCount + (faultCount % 2) })
    .map((atPercent, index) => ({ kind: kinds[index % kinds.length], atPercent }));
  for (let round = 0; faults.length > 0; round += 2) {
    await chat.dispatch({ type: "new" });
    await ask(chat, "Begin here");
    writeFileSync(join(folder, "sent.bin"), noise(round));
    armed = faults.shift();
    await chat.dispatch({ type: "sendHome" });
    await workerIsBack();
    const task = followTask(laptop.link, chat.state.conversation);
    await eventually(task.root).not.toBe("");
    expect(readFileSync(join(task.root(), "sent.bin")).equals(noise(round))).toBe(true);

    writeFileSync(join(task.root(), "made.bin"), noise(round + 1));
    armed = faults.shift();
    await chat.dispatch({ type: "bringBack" });
    await workerIsBack();
    await chat.dispatch({ type: "applyTask" });
    expect(readFileSync(join(folder, "made.bin")).equals(noise(round + 1))).toBe(true);
    expect(errors()).toEqual([]);
    task.feed.close();
  }
  git(folder, "fsck", "--strict");
  // A worker keeps a cut transfer for some minutes, but not past a restart.
  worker = await worker.restart("SIGKILL");
  await eventually(() => readdirSync(join(worker.stateDir, "transfers"))).toEqual([]);
});

test("a move waits for a worker that goes away once it has the files", async () => {
  const host = await startHost({ model: await startModel(["Done."]) });
  let restarted: Promise<unknown> | undefined;
  const showTransfer: Platform["showTransfer"] = async (_, job) => {
    const result = await job({});
    await worker.process.stop("SIGKILL");
    restarted = worker.restart();
    return result;
  };
  const { chat, notices } = await startLaptop(await host.pair(), {}, { showTransfer });
  const worker = await startWorker(host, ["--share", "Laptop"]);
  await ask(chat, "Begin here");
  await chat.dispatch({ type: "sendHome" });
  await restarted;
  expect(notices.map(({ text }) => text)).toContainEqual(expect.stringContaining("is now a task on home"));
});
