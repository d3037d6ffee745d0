import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { countChanges, type FetchedWork } from "../../changes.ts";
import { FileRows, Notes } from "../changes/files.tsx";
import { Button, Dialog } from "../common/controls.tsx";
import { useScreen } from "../context.ts";

/** A task's work that was brought back, with the offer to apply it. */
export function FetchedDialog({ work, children }: { work: FetchedWork; children: ComponentChildren }) {
  const { words, post } = useScreen();
  const [consent, setConsent] = useState(false);
  const { title, files, notes, applicable, needingConsent } = work;
  const close = () => post({ type: "closeFetched" });
  return (
    <Dialog title={title} class="change-dialog change-review" onClose={close}>
      <p>{files.length > 0 ? words.changedFiles(countChanges(work)) : words.nothingToApply}</p>
      {files.length > 0 && <FileRows list={work} />}
      <Notes notes={applicable > 0 ? [...notes, words.undoCoversApply] : notes} />
      {needingConsent > 0 && (
        <label class="include">
          <input type="checkbox" checked={consent} onChange={() => setConsent(!consent)} />
          {words.applyWithConsent(needingConsent)}
        </label>
      )}
      {children}
      <div class="buttons">
        <Button
          look="primary"
          disabled={applicable === 0 && !consent}
          onClick={() => post({ type: "applyTask", consent })}
        >
          {words.applyTask}
        </Button>
        <Button onClick={close}>{words.cancel}</Button>
      </div>
    </Dialog>
  );
}
