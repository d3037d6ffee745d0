import type { Source } from "../../../link/protocol.gen.ts";
import { callShape } from "../../call-shape.ts";
import { toolLabel } from "../../calls.ts";
import type { ApprovalView, ToolItem } from "../../port.ts";
import { callSubject, revealHidden } from "../../text.ts";
import { type Todo, todoLine, todoProgress, todosOf, todoTool } from "../../todos.ts";
import { Fold, Scroller } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { Diff, DiffCount } from "../text/code.tsx";
import { FileLink } from "../text/file-link.tsx";
import { ApprovalBox } from "./approval.tsx";
import { Questions } from "./questions.tsx";
import { SandboxNote } from "./sandbox.tsx";

const maxSubjectChars = 200;

/** A narrow card cuts off the end of a name, which is where MCP tools differ. */
const ownNameFirst = (name: string) => name.replace(/^mcp__(.+?)__(.+)$/, "$2 ($1)");

interface ToolCardProps {
  item: ToolItem;
  approval?: ApprovalView;
  mayAct: boolean;
}

export function ToolCard({ item, approval, mayAct }: ToolCardProps) {
  const { words } = useScreen();
  // While a call asks, the card names what the workspace says it is, not what the host logged.
  const name = approval?.approval.tool ?? item.name;
  const subject = callSubject(approval?.approval ?? item.args).slice(0, maxSubjectChars);
  const status = approval ? "approval" : item.questions ? "question" : item.status;
  const todos = name === todoTool && status === "ok" ? todosOf(item.args) : undefined;
  const { command, asksUser } = callShape(item.args);
  const summary = (
    <>
      <span class="tool-name">{toolLabel(ownNameFirst(name), words)}</span>
      <code class="tool-subject">{revealHidden(subject)}</code>
      <DiffCount diffs={(item.changes ?? []).flatMap(({ diff }) => diff ?? [])} />
      {item.sandbox && command !== undefined && status !== "refused" && (
        <span class="tool-rights">{words.sandbox[item.sandbox.confined ? "confined" : "unconfined"]}</span>
      )}
      <span class="tool-status">{todos ? todoProgress(todos) : words.statuses[status]}</span>
    </>
  );
  return (
    <div class="tool" data-tool={name} data-status={status}>
      <Fold
        class="tool-fold"
        summary={summary}
        open={(status === "running" || asksUser || name === todoTool) && item.output !== ""}
      >
        {() => (todos ? <Todos todos={todos} /> : <ToolDetails item={item} />)}
      </Fold>
      <SandboxNote item={item} mayAct={mayAct} />
      {approval && <ApprovalBox key={approval.hash} view={approval} />}
      {item.questions && <Questions call={item.key} questions={item.questions} mayAct={mayAct} />}
    </div>
  );
}

function Todos({ todos }: { todos: Todo[] }) {
  return (
    <ul class="todos">
      {todos.map((todo, index) => (
        <li key={index} data-done={todo.done}>
          {revealHidden(todoLine(todo))}
        </li>
      ))}
    </ul>
  );
}

function ToolDetails({ item }: { item: ToolItem }) {
  const { words } = useScreen();
  const diffs = (item.changes ?? []).filter(({ diff }) => diff);
  const namesPath = callShape(item.args).path !== undefined;
  // A diff says it better than the texts from which it was made, and answers repeat their questions.
  const args = Object.entries(Object(item.args)).filter(
    ([name]) => name !== "questions" && (name === "path" || !namesPath || diffs.length === 0),
  );
  return (
    <>
      <dl class="arguments">
        {args.map(([name, value]) => {
          const text = revealHidden(typeof value === "string" ? value : JSON.stringify(value));
          return (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                {name === "path" && typeof value === "string" ? (
                  <FileLink path={value}>{text}</FileLink>
                ) : (
                  text
                )}
              </dd>
            </div>
          );
        })}
      </dl>
      {diffs.map(({ path, diff = "" }) => (
        <div key={path}>
          {!namesPath && <code class="muted">{revealHidden(path)}</code>}
          <Diff diff={diff} />
        </div>
      ))}
      {item.sources && <Sources sources={item.sources} />}
      {item.output && (
        <Scroller class={item.status === "running" ? "output following" : "output"}>
          <pre title={words.output}>{item.output}</pre>
        </Scroller>
      )}
    </>
  );
}

export function Sources({ sources }: { sources: Source[] }) {
  const { words } = useScreen();
  return (
    <div class="sources">
      <span>{words.sources}</span>
      {sources.map(({ path, start, end }) => (
        <FileLink key={`${path}:${start}`} path={path} line={start}>{`${path}:${start}-${end}`}</FileLink>
      ))}
    </div>
  );
}
