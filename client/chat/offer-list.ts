// The offers of the moment as one list, for a screen that has no buttons.

import { listBanners } from "./banners.ts";
import { offerToRunOutside } from "./calls.ts";
import { sides } from "./debates.ts";
import { describeWaiting, mayBringBack, mayRetrySide, mayStartTurn, offer, offersAtEnd } from "./offers.ts";
import type { ChatState, Item, Offer } from "./port.ts";
import { isOpen, mergeLabel } from "./tasks.ts";
import type { Words } from "./words/words.ts";

/** In a list, an offer has to name the thing beside which its button would stand. */
export interface ListWords extends Words {
  labelled(label: string, subject: string): string;
  stopIndexing: string;
}

type Maybe = Offer | false | null | undefined;

/** Only the end of the last turn has something to offer. */
const recentItems = 20;
const maxQuotedChars = 24;

export function listOffers(state: ChatState, items: readonly Item[], words: ListWords): Offer[] {
  const recent = items.slice(-recentItems);
  const lastTurn = recent.slice(recent.findLastIndex(({ kind }) => kind === "user") + 1);
  // A turn that was continued has several ends.
  const sinceLastEnd = lastTurn.filter(
    (item) => item.kind !== "end" || item === lastTurn.findLast(({ kind }) => kind === "end"),
  );
  const free = mayStartTurn(state);
  const offers: Maybe[] = [
    ...(free ? sinceLastEnd.flatMap((item) => offersOf(item, words)) : []),
    mayBringBack(state) && offer(words.bringBack, { type: "bringBack" }),
    ...(free ? taskOffers(state, words) : []),
    ...listBanners(state, words).map((banner) => banner.offer),
    ...state.waiting.flatMap((message) =>
      describeWaiting(message, state, words).offers.map(({ label, action }) =>
        offer(message.text ? words.labelled(label, startOf(message.text)) : label, action),
      ),
    ),
    ...state.approvals.map(
      ({ call, hash, withdrawable }) =>
        withdrawable && offer(words.withdrawAnswer, { type: "withdrawDecision", call, hash }),
    ),
    ...state.chips.map(({ id, name }) => offer(words.remove(name), { type: "removeChip", id })),
    ...state.background.map(({ id, command }) =>
      offer(words.labelled(words.stop, command), { type: "stopBackground", id }),
    ),
    state.codebase.progress && offer(words.stopIndexing, { type: "cancelIndexing" }),
  ];
  return offers.filter((each) => !!each);
}

function startOf(text: string): string {
  const characters = [...text.slice(0, 4 * maxQuotedChars)];
  return characters.length > maxQuotedChars ? `${characters.slice(0, maxQuotedChars).join("")}…` : text;
}

/** A task's work is merged only after its review. */
function taskOffers({ task, changeReview }: ChatState, words: Words): Maybe[] {
  if (!task || !isOpen(task)) return [];
  if (!changeReview?.task) return [offer(words.reviewTask, { type: "reviewChanges" })];
  const merge = mergeLabel(task, changeReview.task.into, words);
  return [!!merge && offer(merge, { type: "mergeTask" }), offer(words.discardTask, { type: "discardTask" })];
}

function offersOf(item: Item, words: ListWords): Maybe[] {
  if (item.kind === "tool") return [offerToRunOutside(item, words)];
  if (item.kind === "end") return offersAtEnd(item, words);
  if (item.kind !== "debate" || item.noSides) return [];
  const { question, key } = item;
  return [
    ...sides.map(
      (side) =>
        mayRetrySide(item, side) &&
        offer(words.labelled(words.retry, words.sides[side]), { type: "retrySide", question, side }),
    ),
    offer(words.saveToWorkspace, { type: "saveDebate", key }),
  ];
}
