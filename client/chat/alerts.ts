import type { Conversation } from "../link/protocol.gen.ts";
import type { Words } from "./words/words.ts";

/** What the user should hear of a change to a conversation that is not on screen. */
export function alertFor(before: Conversation, now: Conversation, words: Words): string | undefined {
  const { running, waitsFor, ending, task } = now;
  if (waitsFor && waitsFor !== before.waitsFor)
    return waitsFor === "question" ? words.modelAsks : `${words.statuses.approval}.`;
  if (running || !before.running) return undefined;
  const reason = ending ?? task?.ending;
  if (reason === "answered") return task && `${words.taskStates[task.state]}.`;
  // The host goes on with an interrupted task by itself.
  return reason && reason !== "stopped" && task?.state !== "working" ? words.endings[reason] : undefined;
}
