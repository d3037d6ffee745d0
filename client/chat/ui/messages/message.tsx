import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { describeWaiting } from "../../offers.ts";
import type { AnswerItem, ChatState, UserItem, WaitingMessage } from "../../port.ts";
import { Button, CopyButton, Fold, IconButton } from "../common/controls.tsx";
import { Icon } from "../common/icons.tsx";
import { fitToText, isSendKey } from "../common/keys.ts";
import { Thumbnail } from "../common/thumbnail.tsx";
import { useScreen } from "../context.ts";
import { Lines } from "../text/lines.tsx";
import { Markdown } from "../text/markdown.tsx";

/** A longer message is folded: laying out a pasted megabyte would stall the screen. */
const maxUnfoldedChars = 3000;

function Bubble({ text, attachments }: Pick<UserItem, "text" | "attachments">) {
  const { words } = useScreen();
  const [whole, setWhole] = useState(false);
  const folded = !whole && text.length > maxUnfoldedChars;
  return (
    <div class="bubble">
      {attachments.length > 0 && (
        <ul class="chips" aria-label={words.attachments}>
          {attachments.map(({ name, indexed, thumbnail }, index) => (
            <li class="chip" key={index} title={name}>
              {thumbnail ? <Thumbnail base64={thumbnail} /> : <Icon name="file" />}
              <span>{indexed ? `${name} (${words.indexed})` : name}</span>
            </li>
          ))}
        </ul>
      )}
      {text && <p dir="auto">{folded ? `${text.slice(0, maxUnfoldedChars)}…` : text}</p>}
      {folded && (
        <Button look="quiet" onClick={() => setWhole(true)}>
          {words.showMore}
        </Button>
      )}
    </div>
  );
}

export function UserMessage({ item, editable }: { item: UserItem; editable: boolean }) {
  const { words, post } = useScreen();
  const [editing, setEditing] = useState(false);
  return (
    <article class="user" aria-label={words.you}>
      {editing ? (
        <Editor item={item} onDone={() => setEditing(false)} />
      ) : (
        <>
          <div class="user-actions">
            {editable && (
              <IconButton icon="edit" label={words.editMessage} onClick={() => setEditing(true)} />
            )}
            {editable && (
              <IconButton
                icon="rewind"
                label={words.rewind}
                onClick={() => post({ type: "rewind", seq: item.seq })}
              />
            )}
            {item.plan && <span class="badge">{words.plan}</span>}
          </div>
          <Bubble text={item.text} attachments={item.attachments} />
        </>
      )}
    </article>
  );
}

function Editor({ item, onDone }: { item: UserItem; onDone(): void }) {
  const { words, post, focusComposer } = useScreen();
  const [text, setText] = useState(item.text);
  const area = useRef<HTMLTextAreaElement>(null);
  useEffect(() => area.current?.focus(), []);
  useLayoutEffect(() => fitToText(area.current));
  const close = () => {
    onDone();
    focusComposer();
  };
  const send = (event: Event) => {
    event.preventDefault();
    post({ type: "send", text, replaces: item.seq });
    close();
  };
  return (
    <form class="editor" onSubmit={send}>
      <textarea
        ref={area}
        class="field"
        aria-label={words.editMessage}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (isSendKey(event)) send(event);
          else if (event.key === "Escape") close();
        }}
      />
      <p class="muted">{words.editHint}</p>
      <div class="buttons">
        <Button look="primary">{words.send}</Button>
        <Button onClick={close}>{words.cancel}</Button>
      </div>
    </form>
  );
}

export function Waiting({ message, state }: { message: WaitingMessage; state: ChatState }) {
  const { words, post } = useScreen();
  const { text, attachments, error, unsaved } = message;
  const { status, held, offers } = describeWaiting(message, state, words);
  return (
    <article class="waiting" aria-label={words.you}>
      <Bubble text={text} attachments={attachments} />
      <div class={held ? "waiting-note" : "waiting-note late"}>
        <span class={error ? "error" : "muted"} role={error ? "alert" : "status"}>
          {status}
        </span>
        {offers.map(({ label, action }) => (
          <Button key={label} look="quiet" onClick={() => post(action)}>
            {label}
          </Button>
        ))}
      </div>
      {unsaved && held && (
        <div class="waiting-note">
          <span class="warning">{words.unsaved}</span>
        </div>
      )}
    </article>
  );
}

export function Answer({ item, retriable }: { item: AnswerItem; retriable: boolean }) {
  const { words, post } = useScreen();
  const { text, thinking, streaming, model, tokensPerSecond, cut } = item;
  const stillThinking = streaming && !text;
  const rate =
    tokensPerSecond &&
    words.tokensPerSecond(
      tokensPerSecond.toLocaleString(words.language, { maximumFractionDigits: tokensPerSecond < 10 ? 1 : 0 }),
    );
  return (
    <article class="answer" aria-label={words.assistant} aria-busy={streaming}>
      {thinking && (
        <Fold
          class="thinking"
          summary={stillThinking ? <span class="pulse">{words.thinking}</span> : words.thought}
        >
          {() => (
            <p dir="auto">
              <Lines text={thinking.trim()} />
            </p>
          )}
        </Fold>
      )}
      {text && <Markdown text={text} streaming={streaming} />}
      {model !== undefined && (
        <div class="answer-foot">
          {text && <CopyButton text={text} />}
          {retriable && (
            <IconButton icon="retry" label={words.retry} onClick={() => post({ type: "retry" })} />
          )}
          {cut && <span class="badge warning">{words.cuts[cut]}</span>}
          <span class="answer-facts">{[model, rate].filter(Boolean).join(" · ")}</span>
        </div>
      )}
    </article>
  );
}
