import { listBanners } from "../chat/banners.ts";
import { offerToRunOutside } from "../chat/calls.ts";
import { hasFailed, sides } from "../chat/debates.ts";
import type { Action, ChatState, Item } from "../chat/port.ts";
import { isOpen, mergeLabel } from "../chat/tasks.ts";
import { cliWords, words } from "../cli/words.ts";
import { terminalWords } from "./words.ts";

export interface Offer {
  label: string;
  action: Action;
}

/** Only the end of the last turn has something to offer. */
const recentItems = 20;

/** What other screens offer with buttons at this moment. Tab lists them. */
export function listOffers(state: ChatState, items: readonly Item[]): Offer[] {
  const offer = (label: string, action: Action): Offer => ({ label, action });
  const recent = items.slice(-recentItems);
  const lastTurn = recent.slice(recent.findLastIndex(({ kind }) => kind === "user") + 1);
  const free =
    state.mayAct && state.phase === "idle" && !state.turnRequest && state.waiting.every(({ error }) => error);
  const offers = [
    ...(free ? lastTurn.flatMap(offersOf) : []),
    state.task?.sent && state.task.state === "ready" && offer(words.bringBack, { type: "bringBack" }),
    ...(free ? taskOffers(state) : []),
    ...listBanners(state, words).map((banner) => banner.offer),
    ...state.waiting.flatMap(({ id, error, awaitsWorkspace }) => [
      error !== undefined && offer(terminalWords.sendAgain, { type: "resend", id }),
      (error !== undefined || awaitsWorkspace || state.link.state !== "connected") &&
        offer(terminalWords.editWaiting, { type: "unsend", id }),
    ]),
    ...state.approvals.map(
      ({ call, hash, withdrawable }) =>
        withdrawable && offer(words.withdrawAnswer, { type: "withdrawDecision", call, hash }),
    ),
    ...state.chips.map(({ id, name }) => offer(words.remove(name), { type: "removeChip", id })),
    ...state.background.map(({ id, command }) =>
      offer(cliWords.labelled(words.stop, command), { type: "stopBackground", id }),
    ),
    state.codebase.progress && offer(terminalWords.stopIndexing, { type: "cancelIndexing" }),
  ];
  return offers.filter((each) => !!each);
}

/** A task's work is merged only after its review. */
function taskOffers({ task, changeReview }: ChatState): (Offer | undefined)[] {
  if (!task || !isOpen(task)) return [];
  if (!changeReview?.task) return [{ label: words.reviewTask, action: { type: "reviewChanges" } }];
  const merge = mergeLabel(task, changeReview.task.into, words);
  return [
    merge ? { label: merge, action: { type: "mergeTask" } } : undefined,
    { label: words.discardTask, action: { type: "discardTask" } },
  ];
}

function offersOf(item: Item): (Offer | false | undefined)[] {
  if (item.kind === "tool") return [offerToRunOutside(item, words)];
  if (item.kind === "debate" && !item.noSides) {
    const failed = sides.filter((side) => hasFailed(item[side]) || item[side].cut === "stopped");
    return [
      ...failed.map(
        (side): Offer => ({
          label: cliWords.labelled(words.retry, words.sides[side]),
          action: { type: "retrySide", question: item.question, side },
        }),
      ),
      { label: words.saveToWorkspace, action: { type: "saveDebate", key: item.key } },
    ];
  }
  if (item.kind !== "end" || item.withdrawn) return [];
  return [
    item.reason === "answered" && item.plan && { label: words.approvePlan, action: { type: "approvePlan" } },
    item.reason !== "answered" && { label: words.continue, action: { type: "continue" } },
    item.reason === "failed" && { label: words.retry, action: { type: "retry" } },
  ];
}
