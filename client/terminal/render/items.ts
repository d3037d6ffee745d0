// The items of a conversation that are neither Markdown nor calls.

import { type ChangedFile, type ChangeList, type ChangeReview, countChanges } from "../../chat/changes.ts";
import type { AttachmentView, EndItem, MarkItem, SourcesItem, UserItem } from "../../chat/port.ts";
import { revealHidden } from "../../chat/text.ts";
import { words } from "../../cli/words.ts";
import { bold, clean, cleanLine, cyan, dim, dotted, green, red, wrap, yellow } from "../style.ts";
import { terminalWords } from "../words.ts";
import { diffBody, diffCount, fileHeading, renderDiff } from "./code.ts";

const maxMessageChars = 3000;
const maxListedFiles = 20;

export function renderMessage(message: { text: string; attachments: AttachmentView[] }, width: number) {
  const { text, attachments } = message;
  const shown = text.length > maxMessageChars ? `${text.slice(0, maxMessageChars)}…` : text;
  const bar = `${cyan("┃")} `;
  return [
    ...wrap(bold(clean(shown)), width, bar, bar),
    ...attachments.flatMap(({ name }) => wrap(dim(`+ ${cleanLine(name)}`), width, bar, bar)),
  ];
}

export function renderItem(item: UserItem | SourcesItem | EndItem | MarkItem, width: number): string[] {
  if (item.kind === "user") return renderMessage(item, width);
  return item.kind === "end" ? renderEnd(item, width) : renderNote(describeMark(item), width);
}

export function renderNote(text: string, width: number): string[] {
  return wrap(dim(clean(text)), width, dim("· "));
}

function describeMark(item: SourcesItem | MarkItem): string {
  const count = (tokens: number) => tokens.toLocaleString(words.language);
  switch (item.kind) {
    case "sources":
      return `${words.sources} ${item.sources.map(({ path, start, end }) => `${path}:${start}-${end}`).join(", ")}`;
    case "compaction":
      return words.compacted(count(item.tokensBefore), count(item.tokensAfter));
    case "undo":
      return words.undoMark(item);
    case "model":
      return words.switchedModel(item.model);
    case "notice":
      return item.text;
  }
}

/** The facts of a turn come from the log, whatever the model said of them. */
function renderEnd(item: EndItem, width: number): string[] {
  const { files, check, reason, error, withdrawn } = item;
  const lines: string[] = [];
  if (files.length > 0) {
    const summary = dotted(bold(words.changedFiles(countChanges(item))), dim("/diff"), dim("/undo"));
    lines.push(...wrap(summary, width, `${cyan("±")} `), ...renderFiles(item, words.changeKinds, width));
  }
  if (withdrawn) return lines;
  if (check) {
    const [style, mark] = check.result === "passed" ? [green, "✓ "] : [red, "✗ "];
    lines.push(
      ...wrap(dotted(style(words.checks[check.result]), revealHidden(check.command)), width, style(mark)),
    );
  }
  if (reason !== "answered") {
    const style = reason === "stopped" ? yellow : red;
    lines.push(...wrap(style(clean(error || words.endings[reason])), width, style("■ ")));
  }
  return lines;
}

function fileLine(file: ChangedFile, labels: typeof words.changeKinds): string {
  const { kind, from, path, diffs, undone, permanent, obstacle } = file;
  const remark =
    (obstacle && words.obstacles[obstacle]) || (undone && words.undone) || (permanent && words.permanent);
  const name = `${from ? `${fileHeading(from)} → ` : ""}${fileHeading(path)}`;
  return dotted(`${dim(labels[kind])} ${name} ${diffCount(diffs)}`.trimEnd(), remark && yellow(remark));
}

export function renderFiles(
  list: ChangeList,
  labels: typeof words.changeKinds,
  width: number,
  most = maxListedFiles,
) {
  const shown = list.files.slice(0, most);
  const rest = Object.values(countChanges(list)).reduce((sum, count) => sum + count, -shown.length);
  const lines = [
    ...shown.map((file) => fileLine(file, labels)),
    ...(rest > 0 ? [dim(words.moreFiles(rest))] : []),
  ];
  return lines.flatMap((line) => wrap(line, width, "  "));
}

/** Each file with its whole diff. */
export function renderReview(
  review: Pick<ChangeReview, "title" | "notes" | "files" | "unlisted">,
  width: number,
) {
  const { title, files, notes, unlisted } = review;
  const summary = files.length > 0 ? words.changedFiles(countChanges(review)) : words.noChanges;
  return [
    ...wrap(dotted(bold(cleanLine(title)), summary), width, `${cyan("±")} `),
    ...notes.flatMap((note) => wrap(dim(revealHidden(note)), width, "  ")),
    ...files.flatMap((file) => [
      "",
      ...renderFiles({ files: [file] }, words.changeKinds, width),
      ...file.diffs.flatMap((diff) => renderDiff(diffBody(diff), width)),
    ]),
    ...renderFiles({ files: [], unlisted }, words.changeKinds, width),
  ];
}

export function renderTitle(title: string, width: number, hasEarlier: boolean): string[] {
  return [
    ...wrap(bold(cleanLine(title)), width, `${cyan("◆")} `),
    ...(hasEarlier ? wrap(dim(terminalWords.earlierHidden), width, "  ") : []),
  ];
}
