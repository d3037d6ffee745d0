import type { Review } from "../../port.ts";
import { describeFileProblem, revealHidden } from "../../text.ts";
import { Button, Dialog, Fold } from "../common/controls.tsx";
import { useScreen } from "../context.ts";

/** Shows what a project's files would turn on, the files themselves, and what in them has no effect. */
export function ReviewDialog({ review: { awaiting, problems } }: { review: Review }) {
  const { words, post } = useScreen();
  const close = () => post({ type: "closeReview" });
  return (
    <Dialog title={words.projectFiles} class="review" onClose={close}>
      <p>{awaiting ? words.powers : words.nothingAwaits}</p>
      {awaiting?.powers.map((power, index) => (
        <pre key={index} class="command">
          {revealHidden(power)}
        </pre>
      ))}
      {awaiting?.files.map(({ path, text }) => (
        <Fold key={path} class="review-file" summary={<code>{revealHidden(path)}</code>}>
          {() => <pre class="command">{revealHidden(text.replaceAll("\r\n", "\n"))}</pre>}
        </Fold>
      ))}
      {problems.length > 0 && (
        <>
          <strong>{words.problems}</strong>
          <ul class="problems">
            {problems.map((problem, index) => (
              <li key={index}>{describeFileProblem(problem)}</li>
            ))}
          </ul>
        </>
      )}
      {awaiting && (
        <div class="buttons">
          <Button look="primary" onClick={() => post({ type: "trust", hash: awaiting.hash })}>
            {words.accept}
          </Button>
          <Button onClick={close}>{words.notNow}</Button>
        </div>
      )}
    </Dialog>
  );
}
