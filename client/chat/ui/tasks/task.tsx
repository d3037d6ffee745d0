import { useState } from "preact/hooks";
import type { TaskView } from "../../port.ts";
import { discardQuestion, isOpen, mergeLabel } from "../../tasks.ts";
import { Button, Confirm } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { CheckLine } from "../messages/turn.tsx";

/** The open task's state, above the composer, with the way to its work, which `returns` if it can be brought back. */
export function TaskBar({ task, returns }: { task: TaskView; returns: boolean }) {
  const { words, post } = useScreen();
  const { state, check } = task;
  return (
    <div class="banner task-bar" data-task={state}>
      <span class="dot" />
      <p role="status">
        <strong>{words.taskStates[state]}</strong>
        {isOpen(task) ? check && ` · ${words.checks[check.result]}` : ` · ${words.taskClosed}`}
      </p>
      {isOpen(task) && (
        <Button
          look={state === "ready" && !returns ? "primary" : undefined}
          onClick={() => post({ type: "reviewChanges" })}
        >
          {words.reviewTask}
        </Button>
      )}
      {returns && <BringBackButton primary={state === "ready"} />}
    </div>
  );
}

function BringBackButton({ primary }: { primary: boolean }) {
  const { words, post } = useScreen();
  return (
    <Button look={primary ? "primary" : undefined} onClick={() => post({ type: "bringBack" })}>
      {words.bringBack}
    </Button>
  );
}

/** Under a task's diff: its check, and the choice between merging and discarding. */
export function TaskDecision({ task, into, idle }: { task: TaskView; into?: string; idle: boolean }) {
  const { words, post, can } = useScreen();
  const [asking, setAsking] = useState(false);
  const { check, closing } = task;
  const merge = mergeLabel(task, into, words);
  if (!isOpen(task)) return <p class="muted">{words.taskClosed}</p>;
  if (!idle) return <p class="muted">{words.taskStillWorking}</p>;
  const discard = () => {
    setAsking(false);
    post({ type: "discardTask", confirmed: true });
  };
  return (
    <>
      {check && <CheckLine check={check} />}
      {!merge && !can.transfer && <p class="muted">{words.bringTaskBack}</p>}
      {asking ? (
        <Confirm
          question={discardQuestion(task, words)}
          label={words.discardTask}
          onConfirm={discard}
          onCancel={() => setAsking(false)}
        />
      ) : (
        <div class="buttons">
          {can.transfer && task.branch && <BringBackButton primary={!merge} />}
          {merge && (
            <Button
              look="primary"
              disabled={closing !== undefined}
              onClick={() => post({ type: "mergeTask" })}
            >
              {closing === "merge" ? words.closingTask.merge : merge}
            </Button>
          )}
          <Button disabled={closing !== undefined} onClick={() => setAsking(true)}>
            {closing === "discard" ? words.closingTask.discard : words.discardTask}
          </Button>
        </div>
      )}
    </>
  );
}
