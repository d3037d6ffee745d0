import { useRef } from "preact/hooks";
import type { ChatState } from "../../port.ts";
import { revealHidden } from "../../text.ts";
import { Button, IconButton } from "../common/controls.tsx";
import { Icon } from "../common/icons.tsx";
import { Thumbnail } from "../common/thumbnail.tsx";
import { useScreen } from "../context.ts";
import { attachFiles } from "./files.ts";
import { ModelPicker, ModePicker } from "./pickers.tsx";

const fillingShare = 0.8;
/** Stop appears where Send was, so for this long a tap there is the second half of a double tap. */
const doubleTapMillis = 600;

export function Toolbar({ state, sendable }: { state: ChatState; sendable: boolean }) {
  const screen = useScreen();
  const { words, post } = screen;
  const picker = useRef<HTMLInputElement>(null);
  const sentAt = useRef(Number.NEGATIVE_INFINITY);
  const modeIsKnown = !state.loading || state.workspace?.local;
  const running = state.phase !== "idle";
  return (
    <div class="toolbar">
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget: input }) => {
          void attachFiles(input.files ?? [], screen);
          input.value = "";
        }}
      />
      <IconButton icon="plus" label={words.attach} onClick={() => picker.current?.click()} />
      {(state.workspace || state.mode !== "ask") && modeIsKnown && <ModePicker state={state} />}
      <button
        type="button"
        class="pill"
        title={words.debateHint}
        aria-pressed={state.debate}
        onClick={() => post({ type: "setDebate", debate: !state.debate })}
      >
        {words.debate}
      </button>
      <div class="toolbar-end">
        <ModelPicker state={state} />
        {state.window && <Meter {...state.window} />}
        {running && (
          <button
            type="button"
            class="round stop"
            title={words.stop}
            aria-label={words.stop}
            onClick={({ timeStamp }) =>
              timeStamp - sentAt.current > doubleTapMillis && post({ type: "stop" })
            }
          >
            <Icon name="stop" />
          </button>
        )}
        {(sendable || !running) && (
          <button
            type="submit"
            class="round"
            title={words.send}
            aria-label={words.send}
            disabled={!sendable}
            onMouseDown={(event) => event.preventDefault()}
            onClick={({ timeStamp }) => {
              sentAt.current = timeStamp;
            }}
          >
            <Icon name="up" />
          </button>
        )}
      </div>
    </div>
  );
}

function Meter({ used, size }: { used: number; size: number }) {
  const { words } = useScreen();
  const percent = Math.min(100, Math.round((100 * used) / size));
  const label = words.window(used.toLocaleString(words.language), size.toLocaleString(words.language));
  return (
    <span
      class={used >= fillingShare * size ? "meter filling" : "meter"}
      role="img"
      aria-label={label}
      title={label}
    >
      <svg viewBox="0 0 20 20" aria-hidden="true">
        <circle cx="10" cy="10" r="7" />
        <circle cx="10" cy="10" r="7" pathLength="100" stroke-dasharray={`${percent} 100`} />
      </svg>
      {(percent / 100).toLocaleString(words.language, { style: "percent" })}
    </span>
  );
}

/** The lasting @codebase attachments, then what goes with the next message. */
export function ChipList({ state: { chips, codebase, workspace, replacing } }: { state: ChatState }) {
  const { words, post } = useScreen();
  if (chips.length + codebase.paths.length === 0 && !codebase.progress && !replacing) return null;
  return (
    <ul class="chips" aria-label={words.attachments}>
      {codebase.paths.map((path) => {
        const name = `@${path === "." ? (workspace?.name ?? "codebase") : path}`;
        return (
          <li class="chip lasting" key={`@${path}`} title={words.lasting(path)}>
            <span>{name}</span>
            <IconButton
              icon="close"
              label={words.remove(name)}
              onClick={() => post({ type: "detachPath", path })}
            />
          </li>
        );
      })}
      {codebase.progress && (
        <li class="chip">
          <span>{words.indexing(codebase.progress.done, codebase.progress.total)}</span>
          <IconButton icon="close" label={words.cancel} onClick={() => post({ type: "cancelIndexing" })} />
        </li>
      )}
      {replacing && (
        <li class="chip" title={words.editHint}>
          <Icon name="edit" />
          <span>{words.replacing}</span>
          <IconButton icon="close" label={words.cancel} onClick={() => post({ type: "stopReplacing" })} />
        </li>
      )}
      {chips.map(({ id, name, kind, thumbnail }) => (
        <li class={`chip ${kind}`} key={id} title={kind === "auto" ? `${words.activeFile} · ${name}` : name}>
          {thumbnail ? (
            <Thumbnail base64={thumbnail} />
          ) : (
            <Icon name={kind === "auto" ? "activeFile" : "file"} />
          )}
          <span>{name}</span>
          <IconButton
            icon="close"
            label={words.remove(name)}
            onClick={() => post({ type: "removeChip", id })}
          />
        </li>
      ))}
    </ul>
  );
}

export function BackgroundList({ commands }: { commands: ChatState["background"] }) {
  const { words, post } = useScreen();
  if (commands.length === 0) return null;
  return (
    <ul class="background" aria-label={words.background}>
      {commands.map(({ id, command }) => (
        <li key={id}>
          <span class="dot pulse" />
          <code class="tool-subject" title={command}>
            {revealHidden(command)}
          </code>
          <Button look="quiet" onClick={() => post({ type: "stopBackground", id })}>
            {words.stop}
          </Button>
        </li>
      ))}
    </ul>
  );
}
