import { useEffect, useState } from "preact/hooks";
import { listBanners } from "../../banners.ts";
import { sides } from "../../debates.ts";
import type { ChatState, Item, Notice } from "../../port.ts";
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
  // A narrow screen cuts off the end of the line, and a tunnel's address is long.
  const line = workspace ? `${workspace.name} · ${text}` : text;
  return (
    <p class="link-line" data-link={link.state} role="status">
      <span class="dot" />
      <span>{line}</span>
    </p>
  );
}

export function Banners({ state }: { state: ChatState }) {
  const { words, post } = useScreen();
  return (
    <>
      {listBanners(state, words).map(({ text, offer, dismiss }) => (
        <div class="banner" key={offer?.action.type ?? text}>
          <p role="status">{text}</p>
          {offer && <Button onClick={() => post(offer.action)}>{offer.label}</Button>}
          {dismiss && <IconButton icon="close" label={words.notNow} onClick={() => post(dismiss)} />}
        </div>
      ))}
    </>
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
