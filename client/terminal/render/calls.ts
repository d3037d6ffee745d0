// A call of a tool: its heading, what it shows while it runs, and what stays of it.

import { callShape } from "../../chat/call-shape.ts";
import { describeExit, toolLabel } from "../../chat/calls.ts";
import type { ToolItem } from "../../chat/port.ts";
import { callSubject, revealHidden } from "../../chat/text.ts";
import { todoLine, todosOf, todoTool } from "../../chat/todos.ts";
import { words } from "../../cli/words.ts";
import type { Approval } from "../../link/protocol.gen.ts";
import {
  bold,
  clean,
  cleanLine,
  cyan,
  dim,
  dotted,
  fit,
  green,
  red,
  type Style,
  wrap,
  wrapExactly,
  yellow,
} from "../style.ts";
import { terminalWords } from "../words.ts";
import { diffBody, diffCount, fileHeading, renderDiff, revealLine } from "./code.ts";

/** How many lines of output show: while a command runs, after a success, and after a failure. */
const shownLines = { running: 8, ok: 3, failed: 10 };
const maxDiffLines = 40;
const maxLineChars = 1000;
const margin = dim("  │ ");

const statusStyles: Record<ToolItem["status"], Style> = {
  queued: dim,
  running: cyan,
  ok: green,
  error: red,
  refused: yellow,
  cancelled: yellow,
  unknown: yellow,
};

function heading(mark: string, name: string, subject: string): string {
  const shown = revealHidden(subject.slice(0, maxLineChars).replace(/\s+/g, " "));
  return `${mark} ${bold(toolLabel(name, words))} ${shown}`.trimEnd();
}

export function callHeading({ name, args, status }: ToolItem, width: number): string {
  return fit(heading(statusStyles[status]("●"), name, callSubject(args)), width);
}

/** All that is to be approved, uncut. It names what the workspace says the call is, not what the host logged. */
export function renderApproval({ tool, path, command, diff }: Approval, width: number): string[] {
  const place = path && path !== "." ? revealLine(path) : "";
  const where = command === undefined ? place : place && `${words.inFolder} ${place}`;
  return [
    ...wrap(`${bold(toolLabel(tool, words))} ${where}`.trimEnd(), width, `${yellow("●")} `),
    // Each real line has a mark, so that it cannot pass for the wrapped end of the line before it.
    ...(command?.split("\n") ?? []).flatMap((line, index) =>
      wrapExactly(revealHidden(line), width, dim(index > 0 ? "  > " : "  $ ")),
    ),
    ...renderDiff(diffBody(diff ?? ""), width),
  ];
}

export function renderRunningCall(item: ToolItem, width: number): string[] {
  return [callHeading(item, width), ...lastLines(item.output, shownLines.running, width).lines];
}

/** `folded` says that `renderWholeCall` has more. What an approval has shown is not shown again. */
export function renderEndedCall(item: ToolItem, width: number, shown: { heading: boolean; diff: boolean }) {
  const { name, args, status, changes = [], sandbox } = item;
  const { command, path, asksUser, usesShell } = callShape(args);
  const failed = status !== "ok";
  const lines = shown.heading ? [] : [callHeading(item, width)];
  let folded = false;
  if (name === todoTool && !failed) {
    for (const todo of todosOf(args))
      lines.push(...wrap((todo.done ? dim : clean)(cleanLine(todoLine(todo))), width, "  "));
  } else if (usesShell || asksUser || failed) {
    const output = lastLines(
      shownOutput(item),
      failed || asksUser ? shownLines.failed : shownLines.ok,
      width,
    );
    lines.push(
      ...(output.hidden > 0 ? [margin + dim(terminalWords.folded(output.hidden))] : []),
      ...output.lines,
    );
    folded = output.cut;
  }
  if (path !== undefined && !shown.diff) {
    const diff = changes.flatMap((change) => diffBody(change.diff ?? ""));
    const hidden = diff.length - maxDiffLines;
    lines.push(...renderDiff(diff.slice(0, maxDiffLines), width));
    if (hidden > 0) lines.push(`  ${dim(terminalWords.folded(hidden))}`);
    folded ||= hidden > 0;
  }
  if (failed || usesShell || changes.length > 0 || shown.heading) {
    const ran = sandbox && command !== undefined && status !== "refused";
    const verdict = `${failed ? "✗" : "✓"} ${cleanLine(describeExit(item, words) ?? words.statuses[status])}`;
    const facts = dotted(
      statusStyles[status](verdict),
      diffCount(changes.flatMap(({ diff }) => diff ?? [])),
      ran && dim(words.sandbox[sandbox.confined ? "confined" : "unconfined"]),
    );
    lines.push(...wrap(facts, width, "  "));
  }
  const notes = [
    ...(sandbox?.missing ? [words.sandbox.missing[sandbox.missing]] : []),
    ...(sandbox?.blocked ?? []).map(
      ({ kind, target }) => `${words.sandbox.blocked[kind]} ${revealLine(target)}`,
    ),
  ];
  return { lines: [...lines, ...notes.flatMap((note) => wrap(yellow(note), width, "  "))], folded };
}

export function renderWholeCall(item: ToolItem, width: number): string[] {
  const diffs = (item.changes ?? []).flatMap(({ path, diff }) =>
    diff ? [`  ${fileHeading(path)}`, ...renderDiff(diffBody(diff), width)] : [],
  );
  return [callHeading(item, width), ...clean(item.output).trimEnd().split("\n"), ...diffs];
}

/** A command's result ends with a verdict in brackets for the model, which the line under it says better. */
function shownOutput({ output, status, exit, args }: ToolItem): string {
  const hasVerdict = callShape(args).command !== undefined && (status === "ok" || exit);
  return hasVerdict ? output.replace(/(^|\n)\[.*\]$/, "") : output;
}

function lastLines(output: string, count: number, width: number) {
  const all = output.trim() ? output.trimEnd().split("\n") : [];
  const last = all.slice(-count).map((line) => clean(line.slice(0, maxLineChars)));
  // One line is usually a sentence, which has to be read to its end.
  const lines = last.flatMap((line) =>
    all.length === 1 ? wrap(dim(line), width, margin, margin) : [fit(margin + dim(line), width)],
  );
  const hidden = all.length - last.length;
  return { lines, hidden, cut: hidden > 0 || lines.some((line) => line.includes("…")) };
}
