import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type ChangeList, type ChangeReview, countChanges, type RestorePreview } from "../../changes.ts";
import type { ChatState } from "../../port.ts";
import { restoreChoices } from "../../restore-choices.ts";
import { Button, Dialog } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { FetchedDialog } from "../tasks/fetched.tsx";
import { TaskDecision } from "../tasks/task.tsx";
import { FileName, FileRows, Notes, RestoreButtons, totalOf } from "./files.tsx";

interface ChangeDialogsProps {
  state: ChatState;
  /** A review covers the place where notices usually show. */
  notices: ComponentChildren;
}

export function ChangeDialogs({ state, notices }: ChangeDialogsProps) {
  const { changeReview, restorePreview, fetched, phase, task } = state;
  return (
    <>
      {changeReview && (
        <ChangeReviewDialog review={changeReview} idle={phase === "idle"}>
          <div class="banners">{notices}</div>
          {task && changeReview.task && (
            <TaskDecision task={task} into={changeReview.task.into} idle={phase === "idle"} />
          )}
        </ChangeReviewDialog>
      )}
      {fetched && (
        <FetchedDialog work={fetched}>
          <div class="banners">{notices}</div>
        </FetchedDialog>
      )}
      {restorePreview && <RestoreDialog preview={restorePreview} />}
    </>
  );
}

function ChangeReviewDialog({
  review,
  idle,
  children,
}: {
  review: ChangeReview;
  idle: boolean;
  children: ComponentChildren;
}) {
  const { words, post } = useScreen();
  const scope = review.restorable && idle ? review.scope : undefined;
  const any = review.files.length > 0;
  return (
    <Dialog
      title={review.title}
      class="change-dialog change-review"
      onClose={() => post({ type: "closeChanges" })}
    >
      <p>{any ? words.changedFiles(countChanges(review)) : words.noChanges}</p>
      <Notes notes={review.notes} />
      {any && <FileRows list={review} scope={scope} />}
      {children}
      {scope && (
        <div class="buttons">
          <RestoreButtons list={review} scope={scope} />
        </div>
      )}
    </Dialog>
  );
}

function RestoreDialog({ preview }: { preview: RestorePreview }) {
  const { words, post } = useScreen();
  const { title, direction, files, unlisted, notes, preset } = preview;
  const [overwrite, setOverwrite] = useState(preset.overwrite === true);
  const { free, doubtful, blocked, included, options } = restoreChoices(preview, overwrite, words);
  const restores = included.files.length > 0;
  const cancel = () => post({ type: "cancelRestore" });
  return (
    <Dialog title={title} class="change-dialog restore" onClose={cancel}>
      {files.length === 0 && <p>{words.noFilesToRestore}</p>}
      {restores && <p>{words.restoreCounts(countChanges(included))}</p>}
      <PlannedFiles list={{ files: free, unlisted }} />
      {doubtful.length > 0 && (
        <>
          <strong class="warning">{words.mayBeOthers}</strong>
          <PlannedFiles list={{ files: doubtful }} />
          <label class="include">
            <input type="checkbox" checked={overwrite} onChange={() => setOverwrite(!overwrite)} />
            {words.includeOthers(doubtful.length)}
          </label>
        </>
      )}
      {blocked.length > 0 && <strong class="error">{words.cannotRestore}</strong>}
      <PlannedFiles list={{ files: blocked }} />
      <Notes notes={files.length > 0 ? [...notes, words.reversible[direction]] : notes} />
      <div class="buttons">
        {options.map(({ label, choice, primary, disabled }) => (
          <Button
            key={label}
            look={primary ? "primary" : undefined}
            disabled={disabled}
            onClick={() => post({ type: "confirmRestore", ...choice })}
          >
            {label}
          </Button>
        ))}
        <Button onClick={cancel}>{words.cancel}</Button>
      </div>
    </Dialog>
  );
}

function PlannedFiles({ list }: { list: ChangeList }) {
  const { words } = useScreen();
  const rest = totalOf(list) - list.files.length;
  if (list.files.length === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it.
    <ul class="changes planned" tabIndex={0}>
      {list.files.map((file) => (
        <li key={file.path}>
          <FileName file={file} label={words.restoreKinds[file.kind]} />
          {file.obstacle && <span class="change-reason muted">{words.obstacles[file.obstacle]}</span>}
        </li>
      ))}
      {rest > 0 && <li class="muted">{words.moreFiles(rest)}</li>}
    </ul>
  );
}
