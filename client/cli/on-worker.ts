// --on and --detach: a task that a worker runs.

import type { Chat } from "../chat/chat.ts";
import type { Link } from "../link/link.ts";
import type { SharedWorkspace, Worker } from "../link/protocol.gen.ts";
import { byIdOrName } from "./names.ts";
import type { Options } from "./options.ts";
import { serveWords } from "./serve-words.ts";

/** Without a folder, the repository is to be sent. */
interface Destination {
  worker: Worker;
  folder?: SharedWorkspace;
}

/** Throws for an option that a worker would not honour, and returns a remark on one that is merely of no use there. */
export function checkTaskOptions({ on, detach, check, mode, allow }: Options): string | undefined {
  if (on === undefined && detach) throw new Error(serveWords.detachNeedsOn);
  if (on === undefined) return undefined;
  if (check || mode === "ask") throw new Error(serveWords.workersOwn(check ? "--check" : "--mode ask"));
  return mode === "auto" || allow.length > 0 ? serveWords.grantsNothing : undefined;
}

/** Makes the chat's next message go to the worker that --on names. An earlier conversation of this folder moves there. */
export async function chooseWorker(chat: Chat, link: Link, on: string): Promise<void> {
  const { worker, folder } = await findDestination(link, on);
  const isNew = chat.items.length === 0;
  if (folder || !isNew) await until(chat, () => chat.state.listed);
  const listed = chat.state.conversations.find(({ id }) => id === chat.state.conversation);
  if (!folder && !listed?.task) await sendTo(chat, worker);
  else if (folder && isNew) await chat.dispatch({ type: "new", instance: folder.id });
  else if (!listed?.task || `${listed.owner}/${listed.workspaceId}` !== (folder?.id ?? worker.inbox))
    throw new Error(serveWords.worksElsewhere(on));
}

/** It throws if that fails, or the prompt would run on this machine. */
async function sendTo(chat: Chat, worker: Worker): Promise<void> {
  let failure: string | undefined;
  const unsubscribe = chat.subscribe((update) => {
    if (update.type === "notice" && update.level === "error") failure = update.text;
  });
  await chat.dispatch({ type: "sendTo", worker });
  unsubscribe();
  if (failure) throw new Error(failure);
}

/** `on` is WORKER or WORKER:FOLDER. Either name may hold a colon. */
async function findDestination(link: Link, on: string): Promise<Destination> {
  const workers = await link.deliver("workers.list", {});
  if (workers.length === 0) throw new Error(serveWords.noWorkers);
  for (const end of [on.length, ...[...on.matchAll(/:/g)].map(({ index }) => index)]) {
    const [worker] = byIdOrName(workers, on.slice(0, end), ({ device }) => device);
    if (!worker) continue;
    if (!worker.online) throw new Error(serveWords.workerAway(worker.name));
    if (end === on.length) return { worker };
    const name = on.slice(end + 1);
    const [folder] = byIdOrName(worker.folders, name, ({ id }) => id);
    if (folder) return { worker, folder };
    throw new Error(
      serveWords.noSuchFolder(worker.name, name, worker.folders.map((one) => one.name).join(", ")),
    );
  }
  throw new Error(
    serveWords.noSuchWorker(on.split(":")[0] ?? on, workers.map(({ name }) => `"${name}"`).join(", ")),
  );
}

function until(chat: Chat, holds: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    chat.subscribe(() => holds() && resolve());
    if (holds()) resolve();
  });
}

/** Whether the open conversation is a task, which the host's list says. */
export async function isListedTask(chat: Chat): Promise<boolean> {
  await until(chat, () => chat.state.listed);
  return chat.state.conversations.some(({ id, task }) => task && id === chat.state.conversation);
}

/** Resolves once the host has the message that was just sent, or has refused it. */
export function underWay(chat: Chat): Promise<void> {
  return until(chat, () => chat.state.waiting.every(({ error }) => error));
}

/** With no terminal, nobody here can answer. The task goes on once another device has. */
export function tellOfApprovals(chat: Chat, note: (line: string) => void): void {
  const told = new Set<string>();
  chat.subscribe(() => {
    for (const { hash, local } of chat.state.approvals) {
      if (!local && !told.has(hash)) note(serveWords.waitsForApproval);
      told.add(hash);
    }
  });
}
