/** A real worker that serves a repository of 20,000 files, with a scripted model. Linux only. */

import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp } from "../../test/support/cleanup.ts";
import { makeLink } from "../../test/support/link.ts";
import { call, startModel } from "../../test/support/model.ts";
import { startHost } from "../../test/support/programs.ts";
import { type FollowedTask, git, makeRepository, startTask, startWorker } from "../../test/support/worker.ts";

const fileCount = 20_000;
const restMillis = 3000;

const row = (name: string, value: string, target = "") =>
  console.log(name.padEnd(54), value.padEnd(24), target);

async function memoryOf(pid: number | undefined): Promise<string> {
  const status = await readFile(`/proc/${pid}/status`, "utf8");
  return `${(Number(/VmRSS:\s*(\d+)/.exec(status)?.[1]) / 1024).toFixed(1)} MiB`;
}

async function endOf(task: FollowedTask) {
  while ((await task.state()) === "working") await sleep(20);
  return task.state();
}

const source = (index: number) =>
  Array.from({ length: 20 }, (_, line) => `export const value${index}x${line} = ${index * line};\n`).join("");
const files = Array.from({ length: fileCount }, (_, index) => [
  `src/part${index % 200}/file${index}.ts`,
  source(index),
]);

try {
  const shop = await makeRepository(Object.fromEntries(files));
  git(shop, "gc", "--quiet");
  const model = await startModel();
  const requestedAt: number[] = [];
  model.otherwise = ({ messages }) => {
    requestedAt.push(performance.now());
    return messages.some(({ role }) => role === "tool")
      ? { text: "Done." }
      : call("write_file", { path: "note.txt", content: "note\n" });
  };
  const host = await startHost({ model });
  const phone = makeLink("Phone");
  await phone.pair(await host.pair());
  const worker = await startWorker(host, ["--mode", "auto", "--share", "Phone", shop]);
  await sleep(restMillis);
  row("Idle worker", await memoryOf(worker.process.child.pid), "80 MiB");

  const delays: number[] = [];
  for (let run = 0; run < 3; run++) {
    const [sentAt, first] = [performance.now(), requestedAt.length];
    const task = await startTask(phone, "Write a note about value7x3");
    await endOf(task);
    delays.push((requestedAt[first] ?? Number.NaN) - sentAt);
    await task.act("discard");
    await sleep(restMillis);
  }
  row("Send to the first request, three tasks", `${delays.map(Math.round).join(", ")} ms`, "2000 ms");

  const startedAt = performance.now();
  const tasks = await Promise.all(
    Array.from({ length: 8 }, (_, index) => startTask(phone, `Write note ${index}`)),
  );
  const ready = (await Promise.all(tasks.map(endOf))).filter((state) => state === "ready");
  row(
    "Eight tasks at once",
    `${ready.length} ready in ${((performance.now() - startedAt) / 1000).toFixed(1)} s`,
    "8 ready",
  );
  row("Worker with eight tasks open", await memoryOf(worker.process.child.pid));
} finally {
  await cleanUp();
}
