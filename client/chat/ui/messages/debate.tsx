import { sides } from "../../debates.ts";
import { debateMarkdown } from "../../export.ts";
import { mayRetrySide } from "../../offers.ts";
import type { DebateItem, SideName } from "../../port.ts";
import { Button, CopyButton } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { Markdown } from "../text/markdown.tsx";

interface DebateProps {
  item: DebateItem;
  /** No turn runs, and this device may start one. */
  retriable: boolean;
}

export function DebateCard({ item, retriable }: DebateProps) {
  const { words, can, post } = useScreen();
  if (item.noSides) return <p class="mark no-sides">{words.noSides}</p>;
  return (
    <article class="debate" aria-label={words.debate} aria-busy={item.running}>
      <div class="debate-sides">
        {sides.map((name) => (
          <Side key={name} name={name} item={item} retriable={retriable} />
        ))}
      </div>
      {!item.running && (
        <div class="buttons">
          <CopyButton text={debateMarkdown(item, words)} label={words.copy} />
          <Button onClick={() => post({ type: "saveDebate", key: item.key })}>
            {can.saveToWorkspace ? words.saveToWorkspace : words.save}
          </Button>
        </div>
      )}
    </article>
  );
}

function Side({ name, item, retriable }: DebateProps & { name: SideName }) {
  const { words, post } = useScreen();
  const { model, text, writing, cut, error } = item[name];
  const silence = item.running ? words.awaitingTurn : words.notArgued;
  return (
    <div class="side" data-side={name}>
      <div class="side-head">
        <strong>{words.sides[name]}</strong>
        <span class="answer-facts">{model}</span>
        {cut && text && <span class="badge warning">{words.cuts[cut]}</span>}
      </div>
      {text && <Markdown text={text} streaming={writing} />}
      {!text && !error && (
        <p class={writing ? "muted pulse" : "muted"}>{writing ? words.thinking : silence}</p>
      )}
      {error && <p class="error">{error}</p>}
      {retriable && mayRetrySide(item, name) && (
        <div class="buttons">
          <Button onClick={() => post({ type: "retrySide", question: item.question, side: name })}>
            {words.retry}
          </Button>
        </div>
      )}
    </div>
  );
}
