import { offer } from "./offers.ts";
import type { Action, ChatState, Offer } from "./port.ts";
import { isOpen } from "./tasks.ts";
import type { Words } from "./words/words.ts";

export interface Banner {
  text: string;
  offer?: Offer;
  /** Hides the banner. */
  dismiss?: Action;
}

/** Whatever keeps the conversation from going on, with the way out. */
export function listBanners(state: ChatState, words: Words): Banner[] {
  const { link, workspace, mayAct, handedTo, project, turnRequest, task } = state;
  const owner = state.conversations.find(({ id }) => id === state.conversation)?.owner;
  const banners: (Banner | false | null)[] = [
    (link.state === "offline" || link.state === "disconnected") && {
      text: link.error ?? words.link[link.state],
      offer: offer(link.state === "offline" ? words.tryNow : words.connect, { type: "reconnect" }),
    },
    link.state === "connected" &&
      workspace &&
      !workspace.online &&
      !workspace.local &&
      (!owner || owner !== link.device) &&
      (!task || isOpen(task)) && {
        text: task ? words.workerOffline(task.worker) : words.workspaceOffline(workspace.name),
      },
    !mayAct && {
      text:
        state.refusal || (owner === link.device ? words.otherFolder : words.watching)(workspace?.name ?? ""),
    },
    turnRequest &&
      link.state !== "connected" && {
        text: words.requestWaits(words.turnRequests[turnRequest]),
        offer: offer(words.cancel, { type: "cancelTurnRequest" }),
      },
    project && {
      text: project.awaiting ? words.awaitingTrust : words.projectProblems(project.problems),
      offer: offer(words.review, { type: "openReview" }),
      dismiss: { type: "dismissProject" },
    },
    handedTo.length > 0 && { text: words.handedOver, offer: offer(words.takeBack, { type: "takeBack" }) },
  ];
  return banners.filter((banner) => banner !== false && banner !== null);
}
