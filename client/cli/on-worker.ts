// --on and --detach: a task that a worker runs.

import type { Chat } from "../chat/chat.ts";
import type { Link } from "../link/link.ts";
import type { Mode, SharedWorkspace, Worker } from "../link/protocol.gen.ts";
import { byIdOrName } from "./names.ts";
import type { Options } from "./options.ts";
import { serveWords } from "./serve-words.ts";

/** Without a folder, the repository is to be sent. */
interface Destination {
  worker: Worker;
  folder?: SharedWorkspace;
}

/** Only a worker's own options can let a call run unasked. `actual` is the mode that the task has, or will start in. */
export function remarkOnGrants(chat: Chat, actual: Mode | undefined, { mode, allow }: Options): void {
  if (mode === "auto" && actual !== "auto") chat.notify("info", serveWords.notAuto);
  if (allow.length > 0) chat.notify("info", serveWords.allowsNothing);
}

/** A check reaches a task with a message, so a turn that goes on without one would not run a new check. */
export function requireMessageForCheck(chat: Chat, prompt: string, { check }: Options): void {
  const sendsNothing = /^(\/continue|\/retry)?$/.test(prompt.trim());
  if (check && sendsNothing && check !== chat.state.task?.check?.command)
    throw new Error(serveWords.checkNeedsPrompt);
}

/** Makes the chat's next message go to the worker that --on names. An earlier conversation of this folder moves there. */
export async function chooseWorker(chat: Chat, link: Link, on: string, options: Options): Promise<void> {
  const { worker, folder } = await findDestination(link, on);
  const isNew = chat.items.length === 0;
  if (folder || !isNew) await chat.until(({ listed }) => listed);
  const listed = chat.state.conversations.find(({ id }) => id === chat.state.conversation);
  // The first step would run before a narrower mode had reached the worker. Only a plan travels with its message.
  if (!listed?.task && options.mode === "ask" && worker.mode !== "ask")
    throw new Error(serveWords.notAsk(worker.name, worker.mode ?? ""));
  remarkOnGrants(chat, listed?.task ? chat.state.mode : worker.mode, options);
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

/** Whether the open conversation is a task, which the host's list says. */
export async function isListedTask(chat: Chat): Promise<boolean> {
  await chat.until(({ listed }) => listed);
  return chat.state.conversations.some(({ id, task }) => task && id === chat.state.conversation);
}

/** A task waits for as long as it takes, so each wait is named as it begins. With `canAnswer`, the terminal asks by itself. */
export function tellOfWaits(chat: Chat, canAnswer: boolean, note: (line: string) => void): void {
  let told: string[] = [];
  const tell = () => {
    const { approvals, asking, workspace, phase } = chat.state;
    const waits = [
      !canAnswer && approvals.some(({ local }) => !local) && serveWords.waitsForApproval,
      !canAnswer && asking && serveWords.waitsForAnswer,
      phase !== "idle" && workspace?.online === false && serveWords.waitsForWorker,
    ].filter((line) => line !== false);
    const fresh = waits.filter((line) => !told.includes(line));
    told = waits;
    for (const line of fresh) note(line);
  };
  chat.subscribe(tell);
  tell();
}
