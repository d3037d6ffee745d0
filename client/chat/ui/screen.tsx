import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Language } from "../../link/problems.ts";
import { mayBringBack, takesMessages } from "../offers.ts";
import type { Action, ChatState, ChatUpdate, Notice, Port } from "../port.ts";
import { isOpen } from "../tasks.ts";
import { View } from "../view.ts";
import { type Words, wordsFor } from "../words/words.ts";
import { ChangeDialogs } from "./changes/dialogs.tsx";
import { Button, Dialog, IconButton } from "./common/controls.tsx";
import { Icon } from "./common/icons.tsx";
import { lateModule } from "./common/late.ts";
import { Composer, focusComposer } from "./composer/composer.tsx";
import { BackgroundList } from "./composer/toolbar.tsx";
import { type Screen, ScreenContext, useScreen } from "./context.ts";
import { useBackButton } from "./frame/back-button.ts";
import { History } from "./frame/history.tsx";
import { Announcer, Banners, LinkLine, NoticeView } from "./frame/status.tsx";
import { Messages } from "./messages/messages.tsx";
import { TaskBar } from "./tasks/task.tsx";

const wideScreen = "(min-width: 900px)";
const maxNotices = 3;

const useLocalDialogs = lateModule(() => import("./dialogs/local.tsx"));

export interface ChatScreenProps {
  port: Port;
  language: Language;
  /** Replaces the button that asks the platform for a connection string. */
  pairing?: ComponentChildren;
  /** Replaces the words above it. */
  pairingWords?: Pick<Words, "pairTitle" | "pairHint">;
  /** A banner of the platform's own, above the composer. */
  banner?: ComponentChildren;
  /** Links under the list of conversations. */
  places?: Place[];
  /** The index of the place that shows first, in the conversation's stead. */
  startAt?: number;
  /** The screen is a page of its own, whose Back button is to close the drawer or a place. */
  ownsHistory?: boolean;
}

/** A page of the platform's own, such as the host's console. */
export interface Place {
  title: string;
  icon: "server" | "phone";
  content: ComponentChildren;
}

export function ChatScreen(props: ChatScreenProps) {
  const { port, language } = props;
  const view = useView(port);
  const [notices, setNotices] = useState<Notice[]>([]);
  const screen = useMemo(
    (): Screen => ({
      words: { ...wordsFor(language), ...props.pairingWords },
      can: view.state.can,
      post: (action) => port.post(action),
      subscribe: (listener) => port.subscribe(listener),
      notify: (notice) =>
        setNotices((old) => [...old.filter(({ text }) => text !== notice.text), notice].slice(-maxNotices)),
      focusComposer,
    }),
    [port, language, view.state.can],
  );
  useLayoutEffect(
    () =>
      port.subscribe((update) => {
        if (update.type === "notice") screen.notify(update);
        // A notice, and what it offers, is about the conversation in which it came.
        if (changesConversation(update)) setNotices([]);
        // A new try at merging or discarding outdates the last refusal.
        if (update.type === "state" && update.patch.task?.closing) setNotices([]);
      }),
    [port, screen],
  );
  const newestWaiting = view.state.waiting.at(-1)?.id;
  useEffect(() => {
    if (newestWaiting) setNotices([]);
  }, [newestWaiting]);

  if (!view.state.conversation) return null;
  const noticeViews = notices.map((notice) => (
    <NoticeView
      key={notice.text}
      notice={notice}
      onClose={() => setNotices((old) => old.filter((other) => other !== notice))}
    />
  ));
  return (
    <ScreenContext.Provider value={screen}>
      {view.state.link.state === "unpaired" ? (
        <Unpaired error={view.state.link.error} pairing={props.pairing} notices={noticeViews} />
      ) : (
        <Paired {...props} view={view} notices={noticeViews} />
      )}
    </ScreenContext.Provider>
  );
}

const changesConversation = (update: ChatUpdate) => update.type === "state" && "conversation" in update.patch;

/** Follows the port, and draws once a frame however fast updates come. */
function useView(port: Port): View {
  const view = useMemo(() => new View(), [port]);
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    let started = false;
    let drawing = false;
    const unsubscribe = port.subscribe((update) => {
      started ||= update.type === "snapshot";
      if (!started) return;
      view.apply(update);
      // The composer has to be there for the updates that follow either.
      if (update.type === "snapshot" || changesConversation(update)) redraw({});
      if (drawing) return;
      drawing = true;
      requestAnimationFrame(() => {
        drawing = false;
        redraw({});
      });
    });
    port.post({ type: "ready" });
    return unsubscribe;
  }, [port, view]);
  return view;
}

function useMedia(query: string): boolean {
  const media = useMemo(() => matchMedia(query), [query]);
  const [matches, setMatches] = useState(media.matches);
  useEffect(() => {
    const update = () => setMatches(media.matches);
    media.addEventListener("change", update);
    return () => media.removeEventListener("change", update);
  }, [media]);
  return matches;
}

function Unpaired({
  error,
  pairing,
  notices,
}: {
  error?: string;
  pairing: ComponentChildren;
  notices: ComponentChildren;
}) {
  const { words, post } = useScreen();
  return (
    <main class="chat unpaired">
      <div class="empty">
        <Icon name="relay" />
        <h1>{words.pairTitle}</h1>
        <p class="muted">{words.pairHint}</p>
        {error && (
          <p class="error" role="alert">
            {error}
          </p>
        )}
        {pairing ?? (
          <Button look="primary" onClick={() => post({ type: "pair" })}>
            {words.pasteString}
          </Button>
        )}
        {notices}
      </div>
    </main>
  );
}

function Paired(props: ChatScreenProps & { view: View; notices: ComponentChildren }) {
  const { view, notices, places = [], startAt } = props;
  const { words, post, subscribe, notify } = useScreen();
  const { state, items } = view;
  const wide = useMedia(wideScreen);
  const local = useLocalDialogs(state.review !== null || state.phone !== null);
  const [drawer, setDrawer] = useState(false);
  const [placeIndex, setPlaceIndex] = useState(startAt);
  const place = placeIndex === undefined ? undefined : places[placeIndex];
  const show = (index: number | undefined) => {
    setPlaceIndex(index);
    setDrawer(false);
  };
  useLayoutEffect(
    () =>
      subscribe((update) => {
        if (update.type === "attention" && (place || update.offer))
          notify({ level: "info", text: update.text, offer: update.offer });
        if (place && changesConversation(update) && startAt === undefined) show(undefined); // A conversation was handed over.
      }),
    [placeIndex, subscribe],
  );
  useBackButton((drawer && !wide) || placeIndex !== startAt, () => show(startAt), props.ownsHistory);
  const go = (action: Action) => {
    post(action);
    show(undefined);
    requestAnimationFrame(() => focusComposer());
  };
  const footer = places.map(({ title, icon }, index) => (
    <button
      key={title}
      type="button"
      class="row"
      aria-current={index === placeIndex}
      onClick={() => show(index)}
    >
      <Icon name={icon} />
      {title}
    </button>
  ));
  // Streamed text changes the items but not the state, and so draws neither of these again.
  const history = useMemo(() => <History state={state} onGo={go} footer={footer} />, [state, placeIndex]);
  const composer = useMemo(() => <Composer key={state.conversation} state={state} />, [state]);

  return (
    <div class="chat">
      {wide && <div class="sidebar">{history}</div>}
      <main class="conversation">
        <header class="top">
          {!wide && <IconButton icon="menu" label={words.history} onClick={() => setDrawer(true)} />}
          <h1>
            {place?.title ??
              (state.conversations.find(({ id }) => id === state.conversation)?.title || words.newChat)}
          </h1>
          <div class="top-actions">
            {!place && <TopActions state={state} begun={items.length > 0} />}
            {!wide && <IconButton icon="compose" label={words.newChat} onClick={() => go({ type: "new" })} />}
          </div>
          <LinkLine state={place ? { ...state, workspace: null } : state} />
        </header>
        {place ? (
          <div class="place">{place.content}</div>
        ) : (
          <Messages key={`${state.conversation} ${state.loading}`} state={state} items={items} />
        )}
        <div class="dock">
          <div class="banners">
            {(wide || !drawer) && !state.changeReview && notices}
            <Banners state={place ? { ...state, workspace: null, mayAct: true } : state} />
            {!place && props.banner}
            <BackgroundList commands={state.background} />
            {!place && state.task && <TaskBar task={state.task} returns={mayBringBack(state)} />}
          </div>
          <div hidden={place !== undefined || !takesMessages(state)}>{composer}</div>
        </div>
        <Announcer key={state.conversation} state={state} items={items} />
      </main>
      {drawer && !wide && (
        <Dialog title={words.history} class="drawer" onClose={() => setDrawer(false)}>
          <div class="banners">{notices}</div>
          {history}
        </Dialog>
      )}
      <ChangeDialogs state={state} notices={notices} />
      {local && <local.LocalDialogs state={state} />}
    </div>
  );
}

function TopActions({ state, begun }: { state: ChatState; begun: boolean }) {
  const { words, can, post } = useScreen();
  return (
    <>
      {can.autoAttach && (
        <IconButton
          icon="activeFile"
          label={words.autoAttach}
          pressed={state.autoAttach}
          onClick={() => post({ type: "toggleAutoAttach" })}
        />
      )}
      {can.transfer && state.workspace?.local && (
        <IconButton icon="home" label={words.continueAtHome} onClick={() => post({ type: "sendHome" })} />
      )}
      {can.handOver && (
        <IconButton
          icon="phone"
          label={begun ? words.continueOnPhone : words.pairPhone}
          onClick={() => post({ type: "openPhone", handOver: begun })}
        />
      )}
      {begun && state.workspace && !isOpen(state.task) && (
        <IconButton
          icon="changes"
          label={words.reviewConversation}
          onClick={() => post({ type: "reviewChanges" })}
        />
      )}
      {begun && <IconButton icon="download" label={words.export} onClick={() => post({ type: "export" })} />}
    </>
  );
}
