import { useState } from "preact/hooks";
import {
  type ChangedFile,
  type ChangeList,
  type ChangeScope,
  changeKinds,
  countChanges,
} from "../../changes.ts";
import type { EndItem } from "../../port.ts";
import { revealHidden } from "../../text.ts";
import { Button, Fold } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { Diff, DiffCount } from "../text/code.tsx";
import { FileLink } from "../text/file-link.tsx";

/** The review has the rest. */
const maxFilesUnderTurn = 8;
const filesPerPage = 200;
/** A review of no more files shows their diffs at once, unless an editor does. */
const maxUnfolded = 5;

/** What a turn changed, under its last message. */
export function TurnChanges({ item, restorable }: { item: EndItem; restorable: boolean }) {
  const { words, post } = useScreen();
  const { files, turn, withdrawn } = item;
  const review = () => post({ type: "reviewChanges", turn });
  const rest = totalOf(item) - Math.min(files.length, maxFilesUnderTurn);
  return (
    <div class="changes">
      <div class="changes-head">
        <strong>{words.changedFiles(countChanges(item))}</strong>
        <span class="changes-actions">
          <Button look="quiet" onClick={review}>
            {words.reviewChanges}
          </Button>
          {restorable && <RestoreButtons list={item} scope={{ turn }} look="quiet" />}
        </span>
      </div>
      {withdrawn && <p class="changes-note muted">{words.withdrawnTurn}</p>}
      {files.slice(0, maxFilesUnderTurn).map((file) => (
        <FileRow key={file.path} file={file} scope={restorable ? { turn } : undefined} />
      ))}
      {rest > 0 && (
        <Button look="quiet" onClick={review}>
          {words.moreFiles(rest)}
        </Button>
      )}
    </div>
  );
}

export function RestoreButtons({
  list,
  scope,
  look,
}: {
  list: ChangeList;
  scope: ChangeScope;
  look?: "quiet";
}) {
  const { words, post } = useScreen();
  const { files } = list;
  return (
    <>
      {files.some(({ undone, permanent }) => !undone && !permanent) && (
        <Button look={look} onClick={() => post({ type: "undo", ...scope })}>
          {files.length > 1 ? words.undoAll : words.undo}
        </Button>
      )}
      {files.some(({ undone }) => undone) && (
        <Button look={look} onClick={() => post({ type: "redo", ...scope })}>
          {words.redo}
        </Button>
      )}
    </>
  );
}

/** With a scope, each file can be restored by itself. */
export function FileRows({ list, scope }: { list: ChangeList; scope?: ChangeScope }) {
  const { words, can } = useScreen();
  const [shown, setShown] = useState(filesPerPage);
  const { files } = list;
  const open = files.length <= maxUnfolded && !can.openDiff;
  const rest = totalOf(list) - Math.min(files.length, shown);
  return (
    <div class="changes">
      {files.slice(0, shown).map((file) => (
        <FileRow key={file.path} file={file} scope={scope} open={open} />
      ))}
      {rest > 0 && (
        <Button look="quiet" disabled={shown >= files.length} onClick={() => setShown(shown + filesPerPage)}>
          {words.moreFiles(rest)}
        </Button>
      )}
    </div>
  );
}

export function FileName({ file: { path, from, kind }, label }: { file: ChangedFile; label: string }) {
  return (
    <>
      <span class="change-kind" data-kind={kind}>
        {label}
      </span>
      <code class="change-path">{revealHidden(from ? `${from} → ${path}` : path)}</code>
    </>
  );
}

export function totalOf(list: ChangeList): number {
  const counts = countChanges(list);
  return changeKinds.reduce((total, kind) => total + counts[kind], 0);
}

function FileRow({ file, scope, open }: { file: ChangedFile; scope?: ChangeScope; open?: boolean }) {
  const { words, post, can } = useScreen();
  const { path, kind, diffs, undone, permanent, obstacle } = file;
  const badge = undone ? words.undone : permanent ? words.permanent : obstacle && words.obstacles[obstacle];
  const summary = (
    <>
      <FileName file={file} label={words.changeKinds[kind]} />
      <DiffCount diffs={diffs} />
      {badge && <span class="badge">{badge}</span>}
    </>
  );
  return (
    <Fold class="changed-file" summary={summary} open={open}>
      {() => (
        <>
          {diffs.map((diff, index) => (
            <Diff key={index} diff={diff} />
          ))}
          {diffs.length === 0 && kind !== "moved" && <p class="muted">{words.noDiff}</p>}
          <div class="buttons">
            {scope && (undone || !permanent) && (
              <Button onClick={() => post({ type: undone ? "redo" : "undo", ...scope, path })}>
                {undone ? words.redoFile : words.undoFile}
              </Button>
            )}
            {can.openFile && (kind !== "deleted" || undone) && (
              <FileLink path={path}>{words.openFile}</FileLink>
            )}
          </div>
        </>
      )}
    </Fold>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  return (
    <>
      {notes.map((note) => (
        <p key={note} class="muted">
          {revealHidden(note)}
        </p>
      ))}
    </>
  );
}
