// "myai-agent serve": a worker in the foreground. Its log goes to standard output.

import { basename, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Link } from "../link/link.ts";
import { ProblemError } from "../link/problems.ts";
import type { WorkerNews } from "../worker/types.ts";
import { Worker } from "../worker/worker.ts";
import { findSandbox } from "../workspace/sandbox/sandbox.ts";
import { createLink, loadProxy } from "./connect.ts";
import { ConversationLock } from "./conversation-lock.ts";
import { explain } from "./explain.ts";
import { findDevices, lastingArguments, lastServeFile, parseServeOptions } from "./serve-options.ts";
import { startLink } from "./serve-pairing.ts";
import { serveWords } from "./serve-words.ts";
import { fileSlot } from "./state.ts";
import { oneLine, write } from "./write.ts";

export const say = (line: string) => write(process.stdout, `${oneLine(line)}\n`);

export async function run(args: string[], stopped: Promise<void>): Promise<void> {
  const options = parseServeOptions(args);
  if (options.help) return write(process.stdout, serveWords.usage);
  if (options.share.length === 0) throw new Error(serveWords.needsShare);
  const { stateDir, name } = options;
  const lock = new ConversationLock(join(stateDir, "running"));
  await lock.take("worker", (pid) => {
    throw new Error(serveWords.alreadyServing(pid));
  });
  const platform = (await loadProxy())?.platform;
  const link = createLink(stateDir, platform, name);
  let worker: Worker | undefined;

  const serve = async () => {
    await startLink(link, options, say);
    const all = await link.deliver("devices.list", {});
    const devices = findDevices(options.share, all, say);
    const sharedWith = devices.map(({ id }) => id);
    worker = new Worker(link, {
      ...options,
      sharedWith,
      createLink: () => createLink(stateDir, platform),
      tell,
    });
    await worker.start();
    await fileSlot(lastServeFile(stateDir)).write(JSON.stringify(lastingArguments(options, devices)));
    if (options.mode === "auto" && typeof (await findSandbox()) === "string") say(serveWords.noSandbox);
    const ownName = link.state.kind === "connected" ? link.state.welcome.device.name : name;
    const folders = worker.folders.map((folder) => basename(folder));
    say(serveWords.serving(ownName, folders, devices.map((device) => `"${device.name}"`).join(", ")));
    collectGarbage();
    await stopped;
  };
  try {
    await Promise.race([refusal(link), serve(), stopped]);
  } finally {
    link.disconnect();
    await worker?.close();
    lock.release();
  }
}

/** Rejects once the host no longer admits the device. A host that is away is waited for, however long. */
function refusal(link: Link): Promise<never> {
  let isAway = false;
  return new Promise((_, reject) => {
    link.onState((state) => {
      if (state.kind === "refused") reject(new ProblemError(state.problem));
      if (state.kind !== (isAway ? "connected" : "offline")) return;
      isAway = !isAway;
      say(isAway ? serveWords.hostAway : serveWords.hostBack);
    });
  });
}

/** Loading the program leaves megabytes behind, which an idle program would be slow to collect. Bun needs no such help. */
function collectGarbage(): void {
  if (process.versions.bun) return;
  setFlagsFromString("--optimize-for-size");
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
}

function tell(news: WorkerNews): void {
  if (news.kind === "failed") say(explain(news.error));
  else if ("folder" in news) say(serveWords[news.kind](news.folder));
  else say(serveWords[news.kind](news.task.worktree?.branch ?? news.task.conversation, news.task.root));
}
