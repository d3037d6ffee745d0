import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatState } from "../../port.ts";
import { placeholder, type Suggestion } from "../../suggestions.ts";
import { fitToText, isComposing, isSendKey } from "../common/keys.ts";
import { useScreen } from "../context.ts";
import { attachPasted, useFileDrop } from "./files.ts";
import { SuggestionList, suggestionId, useSuggestions } from "./suggestions.tsx";
import { ChipList, Toolbar } from "./toolbar.tsx";

const draftMillis = 250;

/** A focused composer raises an on-screen keyboard, so on touch screens it takes `always` to move the focus. */
export function focusComposer(always = false): void {
  if (always || !matchMedia("(pointer: coarse)").matches) document.getElementById("composer")?.focus();
}

/** Its key must be the conversation's ID, so that each has its own text. */
export function Composer({ state }: { state: ChatState }) {
  const screen = useScreen();
  const { words, post } = screen;
  const area = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useDraft(state);
  const [caret, setCaret] = useState(0);
  const [menu, setMenu] = useState({ active: 0, closed: true });
  const offered = useSuggestions(menu.closed ? "" : text.slice(0, caret), state.commands);
  const active = Math.min(menu.active, offered.length - 1);
  const dragging = useFileDrop(screen);
  const sendable = text.trim() !== "" || state.chips.some(({ kind }) => kind !== "auto");
  useLayoutEffect(() => fitToText(area.current), [text]);

  const send = (message: string) => {
    setText("");
    post({ type: "draft", text: "", conversation: state.conversation });
    post({ type: "send", text: message.trimEnd() });
  };
  const edited = ({ value, selectionStart }: HTMLTextAreaElement) => {
    setText(value);
    setCaret(selectionStart);
    setMenu({ active: 0, closed: false });
  };
  const choose = (suggestion: Suggestion, run = true) => {
    if (suggestion.attach) post({ type: "attachPath", path: suggestion.attach });
    if (run && suggestion.complete && caret === text.length) return send(suggestion.text);
    area.current?.setRangeText(suggestion.text, 0, caret, "end");
    if (area.current) edited(area.current);
    if (suggestion.attach) setMenu({ active: 0, closed: true });
  };
  const menuKeys: Record<string, () => void> = {
    ArrowDown: () => setMenu({ ...menu, active: (active + 1) % offered.length }),
    ArrowUp: () => setMenu({ ...menu, active: (active + offered.length - 1) % offered.length }),
    Enter: () => choose(offered[active] as Suggestion),
    Tab: () => choose(offered[active] as Suggestion, false),
    Escape: () => setMenu({ ...menu, closed: true }),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    const menuKey = offered.length > 0 && !event.shiftKey ? menuKeys[event.key] : undefined;
    if (menuKey || isSendKey(event)) event.preventDefault();
    if (menuKey) menuKey();
    else if (isSendKey(event) && sendable) send(text);
    else if (event.key === "Escape" && state.phase !== "idle") post({ type: "stop" });
  };

  return (
    <form
      class={dragging ? "composer dragging" : "composer"}
      onSubmit={(event) => {
        event.preventDefault();
        if (sendable) send(text);
      }}
    >
      {offered.length > 0 && <SuggestionList suggestions={offered} active={active} onChoose={choose} />}
      <ChipList state={state} />
      <textarea
        id="composer"
        ref={area}
        rows={1}
        aria-label={words.message}
        aria-autocomplete="list"
        aria-controls={offered.length > 0 ? "suggestions" : undefined}
        aria-activedescendant={offered.length > 0 ? suggestionId(active) : undefined}
        placeholder={dragging ? words.dropHere : placeholder(state, words)}
        value={text}
        onInput={(event) => edited(event.currentTarget)}
        onKeyDown={onKeyDown}
        onPaste={(event) => attachPasted(event, screen)}
        onFocus={() => post({ type: "warm" })}
        onClick={() => setMenu({ ...menu, closed: true })}
      />
      <Toolbar state={state} sendable={sendable} />
    </form>
  );
}

/** The composer's text. It outlasts the screen, and text that comes back from the controller joins it. */
function useDraft({ draft: initial, conversation }: ChatState) {
  const { post, subscribe } = useScreen();
  // A text that is sent and comes straight back is a new draft, though it reads the same.
  const [draft, setDraft] = useState({ text: initial });
  const first = useRef(draft);
  const unsaved = useRef<string>(undefined);
  const save = () => {
    if (unsaved.current !== undefined) post({ type: "draft", text: unsaved.current, conversation });
    unsaved.current = undefined;
  };
  useLayoutEffect(() => {
    if (draft === first.current) return undefined;
    unsaved.current = draft.text;
    const timer = setTimeout(save, draftMillis);
    return () => clearTimeout(timer);
  }, [draft]);
  // A phone may end a page at any time once it is hidden, and timers stop before that.
  useLayoutEffect(() => {
    document.addEventListener("visibilitychange", save);
    addEventListener("pagehide", save);
    return () => {
      document.removeEventListener("visibilitychange", save);
      removeEventListener("pagehide", save);
      save();
    };
  }, []);
  useLayoutEffect(
    () =>
      subscribe((update) => {
        if (update.type !== "compose") return;
        setDraft(({ text }) => ({ text: [update.text, text].filter(Boolean).join("\n\n") }));
        focusComposer();
      }),
    [subscribe],
  );
  return [draft.text, (text: string) => setDraft({ text })] as const;
}
