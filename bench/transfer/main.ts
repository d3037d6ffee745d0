/** Sending a repository to a worker and bringing the work back, from launch to exit, at a round trip of 150 ms. */

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp } from "../../test/support/cleanup.ts";
import { writeProject } from "../../test/support/large-inputs.ts";
import { makeLink } from "../../test/support/link.ts";
import { call, startModel } from "../../test/support/model.ts";
import { makeAgent, startHostBehindProxies } from "../../test/support/programs.ts";
import { commitFiles, git, startWorker } from "../../test/support/worker.ts";

const roundTripMillis = 150;
const changedFiles = 10;
const repeats = 3;

async function measure(files: number): Promise<void> {
  const model = await startModel();
  model.otherwise = ({ messages }) =>
    messages.at(-1)?.role === "tool"
      ? { text: "Done." }
      : call("write_file", { path: "made.txt", content: "made\n" });
  const { host, proxies } = await startHostBehindProxies({ model });
  const [proxy] = proxies;
  const agent = await makeAgent();
  writeProject(agent.workspace, files);
  git(agent.workspace, "init", "--quiet");
  await commitFiles(agent.workspace, {});
  await agent.run("--name", "laptop", "--connect", await host.pair());
  await startWorker(host, ["--mode", "auto", "--share", "laptop"]);
  const watcher = makeLink("Watcher");
  await watcher.pair(await host.pair());
  if (!proxy) return;
  proxy.delayMillis = roundTripMillis / 2;

  const time = async (...args: string[]) => {
    const [startedAt, before] = [performance.now(), proxy.bytes.up + proxy.bytes.down];
    const { code, stderr } = await agent.run(...args);
    if (code !== 0) throw new Error(stderr);
    return { millis: performance.now() - startedAt, bytes: proxy.bytes.up + proxy.bytes.down - before };
  };
  const show = (name: string, { millis, bytes }: { millis: number; bytes: number }) =>
    console.log(`| ${files} | ${name} | ${(millis / 1000).toFixed(2)} s | ${Math.round(bytes / 1024)} KiB |`);
  const send = async () => {
    const figures = await time("--on", "home", "--detach", "Make a file");
    // The next measure must not share the machine with this task.
    while ((await watcher.deliver("conversations.list", {})).some(({ running }) => running)) await sleep(100);
    return figures;
  };

  show("The first send", await send());
  const paths = git(agent.workspace, "ls-files").split("\n");
  const runs = [];
  for (let run = 0; run < repeats; run++) {
    for (let number = 0; number < changedFiles; number++) {
      const path = paths[Math.floor((number * files) / changedFiles) + run] ?? "";
      appendFileSync(join(agent.workspace, path), `// Change ${run}\n`);
    }
    runs.push(await send());
  }
  show(
    `A repeat send, ${changedFiles} files changed`,
    runs.sort((a, b) => a.millis - b.millis)[1] ?? { millis: 0, bytes: 0 },
  );
  show("/fetch", await time("/fetch"));
  show("/apply", await time("/apply"));
}

console.log("| Files | Command | Time | On the wire |\n|---|---|---|---|");
const sizes = process.argv.slice(2).map(Number);
for (const files of sizes.length > 0 ? sizes : [2000, 20_000]) await measure(files).finally(cleanUp);
