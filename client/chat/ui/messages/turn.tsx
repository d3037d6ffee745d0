import type { Check } from "../../../link/protocol.gen.ts";
import { offersAtEnd } from "../../offers.ts";
import type { EndItem, MarkItem } from "../../port.ts";
import { revealHidden } from "../../text.ts";
import type { Words } from "../../words/words.ts";
import { TurnChanges } from "../changes/files.tsx";
import { Button, Fold } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { Markdown } from "../text/markdown.tsx";

interface TurnEndProps {
  item: EndItem;
  /** The turn is the last, and this device may go on from it. */
  current: boolean;
  undoable: boolean;
}

export function TurnEnd({ item, current, undoable }: TurnEndProps) {
  const { words, post, focusComposer } = useScreen();
  const { reason, error, check, files } = item;
  const changes = files.length > 0 && <TurnChanges item={item} restorable={undoable} />;
  if (item.withdrawn) return changes;
  const answered = reason === "answered";
  const buttons = (current ? offersAtEnd(item, words) : []).map(({ label, action }) => (
    <Button key={label} look={answered ? "primary" : undefined} onClick={() => post(action)}>
      {label}
    </Button>
  ));
  return (
    <>
      {changes}
      {check && <CheckLine check={check} />}
      {!answered && (
        <div class="ending" data-reason={reason}>
          <p>{error || words.endings[reason]}</p>
          {buttons}
        </div>
      )}
      {answered && buttons.length > 0 && (
        <div class="buttons">
          {buttons}
          <Button onClick={() => focusComposer(true)}>{words.revisePlan}</Button>
        </div>
      )}
    </>
  );
}

export function CheckLine({ check }: { check: Check }) {
  return (
    <p class="check" data-result={check.result}>
      {useScreen().words.checks[check.result]} <code>{revealHidden(check.command)}</code>
    </p>
  );
}

export function Mark({ item }: { item: MarkItem }) {
  const { words } = useScreen();
  if (item.kind !== "compaction") return <p class="mark">{describeMark(item, words)}</p>;
  const [before, after] = [item.tokensBefore, item.tokensAfter].map((count) =>
    count.toLocaleString(words.language),
  );
  return (
    <Fold class="compaction" summary={words.compacted(before as string, after as string)}>
      {() => <Markdown text={item.summary || words.shedOnly} />}
    </Fold>
  );
}

function describeMark(item: Exclude<MarkItem, { kind: "compaction" }>, words: Words): string {
  switch (item.kind) {
    case "model":
      return words.switchedModel(item.model);
    case "notice":
      return item.text;
    case "undo":
      return words.undoMark(item);
  }
}
