import type { ChangedFile, EndItem, MarkItem } from "../../port.ts";
import { revealHidden } from "../../text.ts";
import type { Words } from "../../words/words.ts";
import { Button, Fold } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { Diff, DiffCount } from "../text/code.tsx";
import { FileLink, Markdown } from "../text/markdown.tsx";

interface TurnEndProps {
  item: EndItem;
  /** The turn is the last, and this device may go on from it. */
  current: boolean;
  undoable: boolean;
}

export function TurnEnd({ item, current, undoable }: TurnEndProps) {
  const { words, post, focusComposer } = useScreen();
  const { reason, error, check, plan, files, turn } = item;
  return (
    <>
      {files.length > 0 && <ChangedFiles files={files} turn={turn} undoable={undoable} />}
      {check && (
        <p class="check" data-result={check.result}>
          {words.checks[check.result]} <code>{revealHidden(check.command)}</code>
        </p>
      )}
      {reason !== "answered" && (
        <div class="ending" data-reason={reason}>
          <p>{error || words.endings[reason]}</p>
          {current && <Button onClick={() => post({ type: "continue" })}>{words.continue}</Button>}
          {current && reason === "failed" && (
            <Button onClick={() => post({ type: "retry" })}>{words.retry}</Button>
          )}
        </div>
      )}
      {reason === "answered" && plan && current && (
        <div class="buttons">
          <Button look="primary" onClick={() => post({ type: "approvePlan" })}>
            {words.approvePlan}
          </Button>
          <Button onClick={() => focusComposer(true)}>{words.revisePlan}</Button>
        </div>
      )}
    </>
  );
}

function ChangedFiles({ files, turn, undoable }: { files: ChangedFile[]; turn: number; undoable: boolean }) {
  const { words, post, can } = useScreen();
  const restorable = (file: ChangedFile) => undoable && !file.undone && !file.permanent;
  return (
    <div class="changes">
      <div class="changes-head">
        <strong>{words.changedFiles(files.length)}</strong>
        {files.some(restorable) && (
          <Button look="quiet" onClick={() => post({ type: "undo", turn })}>
            {files.length > 1 ? words.undoAll : words.undo}
          </Button>
        )}
      </div>
      {files.map((file) => {
        const { path, diffs, undone, permanent } = file;
        const summary = (
          <>
            <code class="tool-subject">{revealHidden(path)}</code>
            <DiffCount diffs={diffs} />
            {(undone || permanent) && <span class="badge">{undone ? words.undone : words.permanent}</span>}
          </>
        );
        return (
          <Fold key={path} class="changed-file" summary={summary}>
            {() => (
              <>
                {diffs.map((diff, index) => (
                  <Diff key={index} diff={diff} />
                ))}
                {diffs.length === 0 && <p class="muted">{words.noDiff}</p>}
                <div class="buttons">
                  {restorable(file) && (
                    <Button onClick={() => post({ type: "undo", turn, path })}>{words.undoFile}</Button>
                  )}
                  {can.openFile && <FileLink path={path}>{words.openFile}</FileLink>}
                </div>
              </>
            )}
          </Fold>
        );
      })}
    </div>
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
    case "undo": {
      const restored = item.restored?.length ? words.restored(item.restored.join(", ")) : "";
      const kept = item.kept?.length ? words.kept(item.kept.join(", ")) : "";
      return [restored, kept].filter(Boolean).join(" · ");
    }
  }
}
