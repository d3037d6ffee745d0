import { Fragment } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { newDebate } from "../../debates.ts";
import { mayStartTurn, takesMessages } from "../../offers.ts";
import type { ApprovalView, ChatState, Item } from "../../port.ts";
import { groupTasks } from "../../tasks.ts";
import { ApprovalBox } from "../calls/approval.tsx";
import { TaskCard } from "../calls/task.tsx";
import { Sources, ToolCard } from "../calls/tool.tsx";
import { Button, IconButton } from "../common/controls.tsx";
import { Icon } from "../common/icons.tsx";
import { useScreen } from "../context.ts";
import { loadMarkdown } from "../text/markdown.tsx";
import { DebateCard } from "./debate.tsx";
import { Answer, UserMessage, Waiting } from "./message.tsx";
import { useFollowing } from "./scroll.ts";
import { Mark, TurnEnd } from "./turn.tsx";

/** Only the newest items are drawn. Scrolling up adds this many at a time. */
const pageItems = 30;
const maxRunningShown = 3;
const quietSeconds = 3;

/** One conversation. Its key must be the conversation's ID, so that it starts afresh for each. */
export function Messages({ state, items }: { state: ChatState; items: Item[] }) {
  const { words, post } = useScreen();
  const { box, away, toEnd, showAt, stopAt } = useFollowing();
  const { outer, work } = splitByTask(items);
  const { first, showEarlier } = usePaging(box, outer, away, state.found);
  const shown = outer.slice(first);
  const expectsText = state.loading || state.waiting.length + items.length > 0;
  useEffect(() => void (expectsText && loadMarkdown()), [expectsText]);
  const newestWaiting = state.waiting.at(-1)?.id;
  useLayoutEffect(() => {
    if (newestWaiting) toEnd();
  }, [newestWaiting]);
  // The answers above the found one have their height only once the parser is there.
  useEffect(() => {
    if (!state.found) return;
    void loadMarkdown().then(() =>
      requestAnimationFrame(() => {
        const found = box.current?.querySelector(".found-next + *");
        if (found) showAt(found);
        post({ type: "foundShown" });
      }),
    );
  }, [state.found]);
  // Blank lines could push the start of a command out of sight, and leave a harmless end beside the buttons.
  const asking = state.approvals.map(({ hash }) => hash).join();
  useLayoutEffect(() => {
    const card = box.current?.querySelector(".approval .command")?.closest(".tool");
    return card && stopAt(card) ? toEnd : undefined;
  }, [asking]);

  const free = mayStartTurn(state);
  const lastMessage = shown.findLastIndex(({ kind }) => kind === "user");
  const newest = (kind: Item["kind"]) =>
    shown.findLast((item, index) => item.kind === kind && index > lastMessage);
  const current = [newest("answer"), newest("end")];
  const approvalOf = ({ key }: Item) => state.approvals.find(({ call }) => call === key);
  const drawn = shown.flatMap((item) => [item, ...(work.get(item.key) ?? [])]);
  const elsewhere = state.approvals.filter(({ call }) => !drawn.some(({ key }) => key === call));
  const empty = items.length + state.waiting.length + elsewhere.length === 0;
  const isActive = (item: Item) => {
    if (item.kind === "tool") return takesMessages(state);
    return free && (item.kind === "user" || item.kind === "debate" || current.includes(item));
  };
  const draw = (item: Item) => {
    const steps = work.get(item.key);
    if (item.kind === "tool" && steps)
      return <TaskCard key={item.key} item={item} steps={steps} approvalOf={approvalOf} draw={draw} />;
    const undoable =
      item.kind === "end" &&
      state.phase === "idle" &&
      takesMessages(state) &&
      state.workspace?.online === true;
    return (
      <ItemView
        key={item.key}
        item={item}
        approval={approvalOf(item)}
        active={isActive(item)}
        undoable={undoable}
      />
    );
  };

  return (
    <div class="messages-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it. */}
      <section class="messages" ref={box} aria-label={words.messages} tabIndex={0}>
        <div class="column">
          {first > 0 && <Earlier onReach={showEarlier} />}
          {first === 0 && state.hasEarlier && (
            <Earlier key={outer.length} onReach={() => post({ type: "loadEarlier" })} />
          )}
          {empty && <Empty state={state} />}
          {shown.flatMap((item) =>
            item.key === state.found
              ? [<span key="found" class="found-next" hidden />, draw(item)]
              : draw(item),
          )}
          {elsewhere.map((view) => (
            <LooseApproval key={view.hash} view={view} here={view.conversation === state.conversation} />
          ))}
          <Activity key={state.phase} state={state} />
          {state.waiting.map((message) => (
            <Fragment key={message.id}>
              <Waiting message={message} state={state} />
              {message.debate && !message.error && (
                <DebateCard item={newDebate(0, message.text)} retriable={false} />
              )}
            </Fragment>
          ))}
        </div>
      </section>
      {away && (
        <div class="to-latest">
          <IconButton icon="down" label={words.latest} onClick={toEnd} />
        </div>
      )}
    </div>
  );
}

/** Sets each agent's work apart, under the key of its task. */
function splitByTask(items: Item[]) {
  const outer: Item[] = [];
  const work = new Map<string, Item[]>();
  for (const item of items) {
    const task = "task" in item ? item.task : undefined;
    if (task && !work.has(task)) work.set(task, []);
    (task ? work.get(task) : outer)?.push(item);
  }
  return { outer, work };
}

function usePaging(box: { current: HTMLElement | null }, items: Item[], away: boolean, found: string | null) {
  const count = items.length;
  const newestPage = Math.max(0, count - pageItems);
  const first = useRef(newestPage);
  const wasEmpty = useRef(true);
  const fromEnd = useRef<number>(undefined);
  const [, redraw] = useState({});
  // Earlier turns that arrive go above what is drawn. Only a user's message keeps its key through that.
  const top = useRef<string>(undefined);
  const added = items[0]?.key === top.current ? 0 : items.findIndex(({ key }) => key === top.current);
  top.current = items[0]?.kind === "user" ? items[0].key : undefined;
  if (added > 0 && box.current) {
    fromEnd.current = box.current.scrollHeight - box.current.scrollTop;
    first.current += Math.max(0, added - pageItems);
  }
  // A reader who follows a long turn has no use for its start, and one who looks back keeps their place.
  const overgrown = !away && fromEnd.current === undefined && count - first.current > 4 * pageItems;
  // The device's own copy of a conversation arrives in one piece, after the first drawing.
  if (overgrown || wasEmpty.current || first.current > newestPage) first.current = newestPage;
  wasEmpty.current = count === 0;
  const foundAt = found ? items.findIndex(({ key }) => key === found) : -1;
  if (foundAt >= 0) {
    first.current = Math.min(first.current, Math.max(0, foundAt - pageItems));
    fromEnd.current = undefined;
  }

  useLayoutEffect(() => {
    if (fromEnd.current === undefined || !box.current) return;
    box.current.scrollTop = box.current.scrollHeight - fromEnd.current;
    fromEnd.current = undefined;
  });
  const showEarlier = () => {
    if (box.current) fromEnd.current = box.current.scrollHeight - box.current.scrollTop;
    first.current = Math.max(0, first.current - pageItems);
    redraw({});
  };
  return { first: first.current, showEarlier };
}

function Earlier({ onReach }: { onReach(): void }) {
  const { words } = useScreen();
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && onReach());
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div class="earlier" ref={element}>
      <Button look="quiet" onClick={onReach}>
        {words.earlier}
      </Button>
    </div>
  );
}

interface ItemProps {
  item: Item;
  approval?: ApprovalView;
  /** Its actions can be taken now. */
  active: boolean;
  undoable: boolean;
}

/** Draws again only when its own item changes, so streaming costs the same in any conversation. */
function ItemView({ item, approval, active, undoable }: ItemProps) {
  return useMemo(() => {
    switch (item.kind) {
      case "user":
        return <UserMessage item={item} editable={active} />;
      case "answer":
        return <Answer item={item} retriable={active} />;
      case "tool":
        return <ToolCard item={item} approval={approval} mayAct={active} />;
      case "debate":
        return <DebateCard item={item} retriable={active} />;
      case "sources":
        return <Sources sources={item.sources} />;
      case "end":
        return <TurnEnd item={item} current={active} undoable={undoable} />;
      default:
        return <Mark item={item} />;
    }
  }, [item, approval, active, undoable]);
}

/** The local workspace asks about a call that has no card here. */
function LooseApproval({ view, here }: { view: ApprovalView; here: boolean }) {
  const { words, post } = useScreen();
  return (
    <div class="tool" data-tool={view.approval.tool} data-status="approval">
      <div class="changes-head">
        <span class="tool-status">{words.statuses.approval}</span>
        {!here && (
          <Button look="quiet" onClick={() => post({ type: "open", conversation: view.conversation })}>
            {words.otherConversation}
          </Button>
        )}
      </div>
      <ApprovalBox view={view} />
    </div>
  );
}

function Empty({ state: { loading, workspace, conversations } }: { state: ChatState }) {
  const { words, post } = useScreen();
  if (loading) return <p class="empty muted late">{words.loading}</p>;
  const underWay = [
    ...groupTasks(conversations).flatMap(({ tasks }) => tasks),
    ...conversations.filter(({ running, task }) => running && !task),
  ];
  return (
    <div class="empty">
      <Icon name="relay" />
      <h2>{words.emptyTitle}</h2>
      <p class="muted">
        {workspace
          ? (workspace.worker ? words.emptyTask : words.emptyWorkspace)(workspace.name)
          : words.emptyPlain}
      </p>
      {underWay.slice(0, maxRunningShown).map(({ id, title, task }) => (
        <Button key={id} onClick={() => post({ type: "open", conversation: id })}>
          <span class={task ? "dot" : "dot pulse"} data-task={task?.state} />
          {`${task ? words.taskStates[task.state] : words.running} · ${title}`}
        </Button>
      ))}
    </div>
  );
}

/** Says what a turn waits for, and for how long. Writing and tools show for themselves. */
function Activity({ state: { phase, phaseDetail } }: { state: ChatState }) {
  const { words } = useScreen();
  const [seconds, setSeconds] = useState(0);
  const waits = phase !== "idle" && phase !== "writing" && phase !== "tools";
  useEffect(() => {
    if (!waits) return undefined;
    const began = Date.now();
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - began) / 1000)), 1000);
    return () => clearInterval(timer);
  }, [waits]);
  if (phase === "idle")
    return phaseDetail ? (
      <p class="error" role="alert">
        {phaseDetail}
      </p>
    ) : null;
  const parts = waits ? [words.phases[phase], phaseDetail, seconds >= quietSeconds && `${seconds} s`] : [];
  return (
    <p class="activity" data-phase={phase}>
      {phase !== "tools" && <span class="dot pulse" />}
      {parts.filter(Boolean).join(" · ")}
    </p>
  );
}
