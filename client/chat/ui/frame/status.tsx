import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { sides } from "../../debates.ts";
import type { ChatState, Item, Notice } from "../../port.ts";
import { isOpen } from "../../tasks.ts";
import type { Words } from "../../words/words.ts";
import { Button, IconButton } from "../common/controls.tsx";
import { useScreen } from "../context.ts";

const noticeMillis = 6000;
const noticeMillisPerChar = 40;
/** The rest of a longer answer is there to be read in the conversation. */
const maxAnnouncedChars = 5000;

export function LinkLine({ state: { link, workspace } }: { state: ChatState }) {
  const { words } = useScreen();
  const text = link.via ? words.connectedVia(link.via) : words.link[link.state];
  const line = workspace ? `${text} · ${workspace.name}` : text;
  return (
    <p class="link-line" data-link={link.state} role="status">
      <span class="dot" />
      <span>{line}</span>
    </p>
  );
}

/** Whatever keeps the conversation from going on, with the way out. */
export function Banners({ state }: { state: ChatState }) {
  const { link, workspace, mayAct, handedTo, project, turnRequest, task } = state;
  const owner = state.conversations.find(({ id }) => id === state.conversation)?.owner;
  const { words, post } = useScreen();
  const down = link.state === "offline" || link.state === "disconnected";
  return (
    <>
      {down && (
        <Banner text={link.error ?? words.link[link.state]}>
          <Button onClick={() => post({ type: "reconnect" })}>
            {link.state === "offline" ? words.tryNow : words.connect}
          </Button>
        </Banner>
      )}
      {link.state === "connected" &&
        workspace &&
        !workspace.online &&
        !workspace.local &&
        (!owner || owner !== link.device) &&
        (!task || isOpen(task)) && (
          <Banner text={task ? words.workerOffline(task.worker) : words.workspaceOffline(workspace.name)} />
        )}
      {!mayAct && (
        <Banner
          text={
            state.refusal ||
            (owner === link.device ? words.otherFolder : words.watching)(workspace?.name ?? "")
          }
        />
      )}
      {turnRequest && link.state !== "connected" && (
        <Banner text={words.requestWaits(words.turnRequests[turnRequest])}>
          <Button onClick={() => post({ type: "cancelTurnRequest" })}>{words.cancel}</Button>
        </Banner>
      )}
      {project && (
        <Banner text={project.awaiting ? words.awaitingTrust : words.projectProblems(project.problems)}>
          <Button onClick={() => post({ type: "openReview" })}>{words.review}</Button>
          <IconButton icon="close" label={words.notNow} onClick={() => post({ type: "dismissProject" })} />
        </Banner>
      )}
      {handedTo.length > 0 && (
        <Banner text={words.handedOver}>
          <Button onClick={() => post({ type: "takeBack" })}>{words.takeBack}</Button>
        </Banner>
      )}
    </>
  );
}

function Banner({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="banner">
      <p role="status">{text}</p>
      {children}
    </div>
  );
}

/** An error stays until it is closed. */
export function NoticeView({ notice, onClose }: { notice: Notice; onClose(): void }) {
  const { words, post } = useScreen();
  const { level, text, offer } = notice;
  useEffect(() => {
    if (level === "error" || offer) return undefined;
    const timer = setTimeout(onClose, noticeMillis + noticeMillisPerChar * text.length);
    return () => clearTimeout(timer);
  }, [notice]);
  const accept = () => {
    if (offer) post(offer.action);
    onClose();
  };
  return (
    <div class={`banner notice notice-${level}`}>
      <p role={level === "error" ? "alert" : "status"}>{text}</p>
      {offer && <Button onClick={accept}>{offer.label}</Button>}
      <IconButton icon="close" label={words.close} onClick={onClose} />
    </div>
  );
}

/** Tells a screen reader what a turn needs and how it ends. Streamed words would only interrupt each other. */
export function Announcer({ state, items }: { state: ChatState; items: Item[] }) {
  const { words } = useScreen();
  const [heard, setHeard] = useState(false);
  if (state.phase !== "idle" && !heard) setHeard(true);
  return (
    <div class="unseen" aria-live="polite" aria-atomic="true">
      {(heard || state.approvals.length > 0) && announcement(state, items, words).slice(0, maxAnnouncedChars)}
    </div>
  );
}

function announcement({ phase, approvals }: ChatState, items: Item[], words: Words): string {
  const asking = approvals[0]?.approval;
  if (asking) return `${words.statuses.approval}. ${words.asks[asking.reason]}`;
  const recent = items.slice(-10);
  if (recent.some((item) => item.kind === "tool" && item.questions)) return words.statuses.question;
  if (phase !== "idle") return words.phases[phase];
  const last = recent.at(-1);
  if (last?.kind === "debate") {
    const told = sides.map((side) => {
      const { error, text } = last[side];
      return `${words.sides[side]}. ${error ?? text}`;
    });
    return last.noSides ? words.noSides : told.join("\n");
  }
  const end = recent.findLast((item) => item.kind === "end");
  if (end && end.reason !== "answered") return end.error || words.endings[end.reason];
  return recent.findLast((item) => item.kind === "answer")?.text ?? "";
}
