/** Sending a repository to a worker and bringing the work back, at a round trip of 150 ms. */

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Worker } from "@myai-relay/client/link/protocol.gen.ts";
import { openWorkspace } from "@myai-relay/client/workspace/open.ts";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { writeProject } from "../../test/support/large-inputs.ts";
import { makeLink } from "../../test/support/link.ts";
import { call, startModel } from "../../test/support/model.ts";
import { makeAgent, startHostBehindProxies } from "../../test/support/programs.ts";
import type { FaultProxy } from "../../test/support/proxy.ts";
import { commitFiles, git, startWorker } from "../../test/support/worker.ts";

const roundTripMillis = 150;
const changedFiles = 10;
const repeats = 3;

interface Figures {
  millis: number;
  bytes: number;
}

async function measure(files: number): Promise<void> {
  const model = await startModel();
  model.otherwise = ({ messages }) =>
    messages.at(-1)?.role === "tool"
      ? { text: "Done." }
      : call("write_file", { path: "made.txt", content: "made\n" });
  const { host, proxies } = await startHostBehindProxies({ model }, 2);
  const [proxy, atHome] = proxies as [FaultProxy, FaultProxy];
  atHome.arrivals = "refuse";
  const agent = await makeAgent();
  writeProject(agent.workspace, files);
  git(agent.workspace, "init", "--quiet");
  await commitFiles(agent.workspace, {});
  await agent.run("--name", "laptop", "--connect", await host.pair());
  const editor = makeLink("Editor");
  await editor.pair(await host.pair());
  // The worker is at home, so it alone gets the address that has no delay.
  [proxy.arrivals, atHome.arrivals] = ["refuse", "pass"];
  await startWorker(host, ["--mode", "auto", "--share", "laptop", "Editor"]);
  [proxy.arrivals, atHome.arrivals] = ["pass", "refuse"];
  proxy.delayMillis = roundTripMillis / 2;

  const time = async (job: () => Promise<unknown>): Promise<Figures> => {
    const [startedAt, before] = [performance.now(), proxy.bytes.up];
    await job();
    const figures = { millis: performance.now() - startedAt, bytes: proxy.bytes.up - before };
    // The next measure must not share the machine with a task.
    while ((await editor.deliver("conversations.list", {})).some(({ running }) => running)) await sleep(100);
    return figures;
  };
  const run = async (...args: string[]) => {
    const { code, stderr } = await agent.run(...args);
    if (code !== 0) throw new Error(stderr);
  };
  const show = (name: string, { millis, bytes }: Figures) =>
    console.log(`| ${files} | ${name} | ${(millis / 1000).toFixed(2)} s | ${Math.round(bytes / 1024)} KiB |`);
  const paths = git(agent.workspace, "ls-files")
    .split("\n")
    .filter((_, index) => index % (files / changedFiles) === 0);
  const repeat = async (job: () => Promise<unknown>) => {
    const runs = [];
    while (runs.length < repeats) {
      for (const path of paths) appendFileSync(join(agent.workspace, path), "// A change\n");
      runs.push(await time(job));
    }
    return runs.sort((a, b) => a.millis - b.millis)[repeats >> 1] as Figures;
  };

  const local = openWorkspace(editor, { folders: [agent.workspace], stateDir: await tempDir() });
  const [worker] = await editor.deliver("workers.list", {});
  const send = () => local.transfers.send(worker as Worker);
  show("The first send, on an open link", await time(send));
  show("A repeat send, on an open link", await repeat(send));
  await local.close();

  const start = () => run("--on", "home", "--detach", "Make a file");
  await time(start);
  show("A repeat `--on WORKER --detach`", await repeat(start));
  show("`/fetch`", await time(() => run("/fetch")));
  show("`/apply`", await time(() => run("/apply")));
}

console.log("| Files | Command | Time | Sent |\n|---|---|---|---|");
const sizes = process.argv.slice(2).map(Number);
for (const files of sizes.length > 0 ? sizes : [2000, 20_000]) await measure(files).finally(cleanUp);
