// What the model is told of a change that it made.
import { count, withLineFeeds, withoutMark } from "../../files/text.ts";
import { maxMatchColumns } from "../../limits.ts";
import type { Finding } from "../../syntax/check.ts";
import type { Diagnostic } from "../../types.ts";

const maxShownLines = 12;
const maxReportedErrors = 10;

/** The lines that a diff changed as they are now, with one neighbour on each side. They carry no marks, so they can be copied. */
export function changedLines(diff: string, file: string): string {
  const lines = withLineFeeds(withoutMark(file)).replace(/\n$/, "").split("\n");
  const ranges = changedRanges(diff, file === "" ? 0 : lines.length);
  const parts: string[] = [];
  let room = maxShownLines;
  for (const [first, last] of ranges) {
    const shown = lines
      .slice(first - 1, Math.min(last, first - 1 + room))
      .map((line) => line.slice(0, maxMatchColumns));
    room -= shown.length;
    const heading = first === last ? `Line ${first} now` : `Lines ${first}-${last} now`;
    parts.push(`[${heading}${first + shown.length <= last ? " begin" : ""}:]`, ...shown);
    if (room > 0) continue;
    const later = ranges.filter(([start]) => start > first);
    if (later.length > 0)
      parts.push(`[And ${count(later.length, "more place")}, up to line ${later.at(-1)?.[1]}.]`);
    break;
  }
  return parts.map((part) => `\n${part}`).join("");
}

function changedRanges(diff: string, lineCount: number): [number, number][] {
  const ranges: [number, number][] = [];
  let line = 0;
  for (const text of diff.split("\n").slice(2)) {
    if (text.startsWith("@@")) line = Number(/\+(\d+)/.exec(text)?.[1]);
    if (text.startsWith("+") || text.startsWith("-")) {
      const [first, last] = [Math.max(1, line - 1), Math.min(lineCount, text[0] === "+" ? line + 1 : line)];
      const open = ranges.at(-1);
      if (open && first <= open[1] + 1) open[1] = Math.max(open[1], last);
      else if (first <= last) ranges.push([first, last]);
    }
    if (text.startsWith("+") || text.startsWith(" ")) line++;
  }
  return ranges;
}

/** It comes last in a result, since small models do what a result says last. */
export function describeSyntaxError(path: string, error: Finding | undefined): string {
  if (!error) return "";
  const place = `line ${error.line}: ${error.message.replace(/\.$/, "")}.\n${error.source.slice(0, maxMatchColumns)}`;
  // The parser expands no macros, and does not know every form that a shell accepts.
  return /\.(c|h|cc|hh|[ch]pp|cxx|sh|bash)$/i.test(path)
    ? `\nPossible syntax error at ${place}\n[The file was written. The parser does not know every macro or form: fix the line if it is wrong.]`
    : `\nSyntax error at ${place}\n[The file was written with this error. Fix it with edit_file.]`;
}

/** Lines move with an edit, so errors are told apart by their message. */
export function describeNewErrors(before: Diagnostic[], after: Diagnostic[]): string {
  const known = before.map(({ message }) => message);
  const fresh = after.filter(({ message }) => {
    const index = known.indexOf(message);
    if (index >= 0) known.splice(index, 1);
    return index < 0;
  });
  if (fresh.length === 0) return "";
  const listed = fresh
    .slice(0, maxReportedErrors)
    .map(({ line, message }) => `line ${line}: ${message.slice(0, maxMatchColumns)}`);
  return `\nThe editor reports ${count(fresh.length, "new error")}:\n${listed.join("\n")}`;
}
