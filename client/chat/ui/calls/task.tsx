import type { ComponentChild } from "preact";
import type { ApprovalView, Item, ToolItem } from "../../port.ts";
import { callSubject, revealHidden } from "../../text.ts";
import { Fold } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { DiffCount } from "../text/code.tsx";

const maxSubjectChars = 200;

interface TaskCardProps {
  item: ToolItem;
  /** What the agent has written and called so far. */
  steps: Item[];
  approvalOf(item: Item): ApprovalView | undefined;
  draw(item: Item): ComponentChild;
}

/** An agent's work. It is open while the agent works, and what awaits an answer shows even when it is folded. */
export function TaskCard({ item, steps, approvalOf, draw }: TaskCardProps) {
  const { words } = useScreen();
  const { status, output } = item;
  const prompt = String(Object(item.args).prompt ?? "");
  const asks = (step: Item) => approvalOf(step) !== undefined || (step.kind === "tool" && !!step.questions);
  const asking = steps.filter(asks);
  const changes = steps.flatMap((step) => (step.kind === "tool" && step.changes) || []);
  const summary = (
    <>
      <span class="tool-name">{revealHidden(callSubject(item.args))}</span>
      <span class="tool-subject muted">{prompt.slice(0, maxSubjectChars)}</span>
      <DiffCount diffs={changes.flatMap(({ diff }) => diff ?? [])} />
      <span class="tool-status">{words.statuses[status]}</span>
    </>
  );
  return (
    <div class="tool task" data-tool="task" data-status={status}>
      <Fold class="tool-fold" summary={summary} open={status === "running" || status === "queued"}>
        {() => (
          <>
            <p class="task-note muted" dir="auto">
              {prompt}
            </p>
            {steps.filter((step) => !asks(step)).map(draw)}
            {status !== "ok" && output && <p class="task-note">{output.split("\n", 1)[0]}</p>}
          </>
        )}
      </Fold>
      {asking.length > 0 && <div class="task-asking">{asking.map(draw)}</div>}
    </div>
  );
}
