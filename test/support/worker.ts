/** A real worker on a real host, and the devices that it serves. */

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { approvalHash } from "@myai-relay/client/link/approval.ts";
import { Feed } from "@myai-relay/client/link/feed.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import type { Approval, TaskAction, TaskParams } from "@myai-relay/client/link/protocol.gen.ts";
import { git } from "../../client/workspace/testing/git.ts";
import { tempDir } from "./cleanup.ts";
import { eventually } from "./eventually.ts";
import { dist, type Host, launch } from "./programs.ts";

export { git };

export async function writeFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
}

export async function commitFiles(folder: string, files: Record<string, string>): Promise<void> {
  await writeFiles(folder, files);
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "By the user");
}

/** A repository on the branch main, with one commit. */
export async function makeRepository(files: Record<string, string>, name = "shop"): Promise<string> {
  const folder = join(await tempDir(), name);
  await mkdir(folder);
  git(folder, "init", "--quiet", "--initial-branch=main");
  await commitFiles(folder, files);
  return folder;
}

/** Starts "myai-agent serve" as the device "home". It pairs by itself. `args` needs a --share. */
export async function startWorker(host: Pick<Host, "stateDir">, args: string[], knownStateDir?: string) {
  const stateDir = knownStateDir ?? join(await tempDir(), "worker");
  const own = ["--state-dir", stateDir, "--host-state-dir", host.stateDir, "--name", "home"];
  const process = launch(dist("myai-agent"), ["serve", ...own, ...args]);
  await process.printed(/is serving/);
  return {
    process,
    stateDir,
    async restart(signal: NodeJS.Signals = "SIGTERM", newArgs = args) {
      await process.stop(signal);
      return startWorker(host, newArgs, stateDir);
    },
  };
}

/** Starts a task in a served folder, from a device that the worker serves. */
export async function startTask(link: Link, text: string, folder = "shop") {
  const conversation = crypto.randomUUID();
  const shared = await link.deliver("workspace.shared", {});
  const instance = shared.find(({ name }) => name === folder)?.id ?? "none";
  await link.deliver("send", { conversation, id: "first", text, start: { instance } });
  return followTask(link, conversation);
}

export function followTask(link: Link, conversation: string) {
  const feed = new Feed(link, conversation, { update() {}, delta() {}, deleted() {} });
  const listed = async () =>
    (await link.deliver("conversations.list", {})).find(({ id }) => id === conversation)?.task;
  return {
    conversation,
    feed,
    listed,
    state: async () => (await listed())?.state,
    branch: async () => (await listed())?.branch ?? "",
    /** The folder in which its tools run. */
    root: () => feed.events.find((event) => event.type === "task_start")?.workspace.folders[0] ?? "",
    say: (text: string) => link.deliver("send", { conversation, id: crypto.randomUUID(), text }),
    /** Waits for a call that asks and passes the test, and allows it once. */
    async allow(test: (call: { id: string; approval: Approval }) => boolean) {
      const asking = () => feed.live.calls.find(({ id, approval }) => approval && test({ id, approval }));
      await eventually(asking).toBeDefined();
      const { id, approval } = asking();
      await link.deliver("decide", { conversation, call: id, hash: approvalHash(id, approval), allow: true });
    },
    act: (action: TaskAction, more: Partial<TaskParams> = {}) =>
      link.deliver("task.act", { conversation, action, ...more }),
  };
}

export type FollowedTask = ReturnType<typeof followTask>;
