// Which actions can be taken when. Every screen asks here, whether it shows buttons or a list.

import type { Mode } from "../link/protocol.gen.ts";
import { hasFailed } from "./debates.ts";
import type { Action, ChatState, DebateItem, EndItem, Offer, SideName, WaitingMessage } from "./port.ts";
import { isOpen } from "./tasks.ts";
import type { Words } from "./words/words.ts";

export const modes: Mode[] = ["ask", "auto", "plan"];

export const offer = (label: string, action: Action): Offer => ({ label, action });

/** No message is on its way: the host has stored or refused each one. */
export function nothingOnItsWay({ waiting }: ChatState): boolean {
  return waiting.every(({ error }) => error);
}

/** This device may act in the conversation, and the conversation is no closed task. */
export function takesMessages({ mayAct, task }: ChatState): boolean {
  return mayAct && (!task || isOpen(task));
}

/** The conversation has loaded, no turn runs and none is about to. */
export function isSettled(state: ChatState): boolean {
  return !state.loading && state.phase === "idle" && nothingOnItsWay(state);
}

/** This device may begin a turn from what is on screen, as Continue, Retry and an edit do. */
export function mayStartTurn(state: ChatState): boolean {
  return takesMessages(state) && isSettled(state) && !state.turnRequest;
}

/** Only the workspace's own user can turn auto mode on. */
export function mayChooseMode({ workspace }: ChatState, mode: Mode): boolean {
  return mode !== "auto" || workspace?.local === true;
}

/** The open task works on a repository that was sent, and has work that this device can fetch. */
export function mayBringBack({ task, can }: ChatState): boolean {
  return can.transfer && task?.sent === true && task.state !== "discarded" && task.state !== "working";
}

export function mayRetrySide(debate: DebateItem, side: SideName): boolean {
  return hasFailed(debate[side]) || debate[side].cut === "stopped";
}

/** The ways to go on from the end of the last turn. */
export function offersAtEnd({ reason, plan, withdrawn }: EndItem, words: Words): Offer[] {
  if (withdrawn) return [];
  if (reason === "answered") return plan ? [offer(words.approvePlan, { type: "approvePlan" })] : [];
  const retry = reason === "failed" ? [offer(words.retry, { type: "retry" })] : [];
  return [offer(words.continue, { type: "continue" }), ...retry];
}

/** What a message waits for, and what can be done about it. A `held` message does not leave by itself at present. */
export function describeWaiting(message: WaitingMessage, { link }: ChatState, words: Words) {
  const { id, uploaded = 1, error, awaitsWorkspace } = message;
  const progress = uploaded < 1 ? words.uploading(Math.round(100 * uploaded)) : words.sending;
  const obstacle =
    link.state === "connected" ? awaitsWorkspace && words.waitingForWorkspace : words.waitingForLink;
  const held = Boolean(error || obstacle);
  const offers = [
    ...(error ? [offer(words.retry, { type: "resend", id })] : []),
    ...(held || uploaded < 1 ? [offer(words.edit, { type: "unsend", id })] : []),
  ];
  return { status: error || obstacle || progress, held, offers };
}
