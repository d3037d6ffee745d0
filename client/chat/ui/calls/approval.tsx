import { useState } from "preact/hooks";
import type { ApprovalView, Choice } from "../../port.ts";
import { revealHidden } from "../../text.ts";
import { Button, LineForm } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { Diff } from "../text/code.tsx";

/** Shows all that is to be approved, uncut and unfolded, with the buttons beneath it. */
export function ApprovalBox({ view }: { view: ApprovalView }) {
  const { words } = useScreen();
  const { reason, path, command, diff } = view.approval;
  return (
    <fieldset class="approval">
      <legend>{words.asks[reason]}</legend>
      {command !== undefined && <pre class="command">{revealHidden(command)}</pre>}
      {path && path !== "." && (
        <p class="approval-path">
          {command !== undefined && `${words.inFolder} `}
          <code>{revealHidden(path)}</code>
        </p>
      )}
      {diff && <Diff diff={diff} />}
      {view.choices.length > 0 ? <Choices view={view} /> : <p class="muted">{words.answerAtWorkspace}</p>}
    </fieldset>
  );
}

function Choices({ view }: { view: ApprovalView }) {
  const { words, can, post, focusComposer } = useScreen();
  const [explaining, setExplaining] = useState(false);
  const { call, hash, choices, rules, answered, approval, local } = view;
  const decide = (choice: Choice, reason?: string) => {
    post({ type: "decide", call, hash, choice, reason: reason || undefined });
    setExplaining(false);
    focusComposer();
  };
  if (explaining) {
    return (
      <LineForm
        label={words.reason}
        submit={words.choices.refuse}
        onSubmit={(reason) => decide("refuse", reason)}
        onCancel={() => setExplaining(false)}
      />
    );
  }
  const lasting = choices.filter((choice) => choice !== "once" && choice !== "refuse");
  return (
    <>
      <div class="buttons">
        <Button look="primary" disabled={answered} onClick={() => decide("once")}>
          {words.choices.once}
        </Button>
        <Button disabled={answered} onClick={() => decide("refuse")}>
          {words.choices.refuse}
        </Button>
        {local && can.openDiff && approval.diff && (
          <Button onClick={() => post({ type: "openDiff", call })}>{words.openDiff}</Button>
        )}
      </div>
      <div class="more-choices">
        {lasting.map((choice) => (
          <Button key={choice} look="quiet" onClick={() => decide(choice)}>
            <span>
              {words.choices[choice]}{" "}
              {choice === "rule" && <code>{revealHidden(rules?.join(", ") ?? "")}</code>}
            </span>
          </Button>
        ))}
        {!answered && (
          <Button look="quiet" onClick={() => setExplaining(true)}>
            {words.refuseWithReason}
          </Button>
        )}
      </div>
      {approval.reason === "command" && choices.includes("auto") && (
        <p class="muted">{words.sandbox.standing}</p>
      )}
      {answered && (
        <p class="muted" role="status">
          {view.withdrawable ? words.answerWaits : words.answerOnItsWay}
          {view.withdrawable && (
            <Button look="quiet" onClick={() => post({ type: "withdrawDecision", call, hash })}>
              {words.withdrawAnswer}
            </Button>
          )}
        </p>
      )}
    </>
  );
}
