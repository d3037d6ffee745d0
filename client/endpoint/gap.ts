// What a completion sends of a text, and what it shows of the model's answer.
import { withLineFeeds, withoutMark } from "../workspace/files/text.ts";

export const maxPrefixChars = 6000;
export const maxSuffixChars = 2000;
/** The prefix starts at a multiple of this, so that its start, and with it the server's cache, outlasts many keystrokes. */
const prefixStepChars = 1000;

/** The text around a cursor, with line feeds. */
export interface Gap {
  /** The offset of the prefix in the whole text. */
  start: number;
  prefix: string;
  suffix: string;
}

export function gapAt(text: string, offset: number): Gap {
  const earliest = Math.max(0, Math.ceil((offset - maxPrefixChars) / prefixStepChars) * prefixStepChars);
  const lineEnd = earliest === 0 ? -1 : text.slice(earliest, earliest + prefixStepChars).indexOf("\n");
  const start = earliest + lineEnd + 1;
  const after = text.slice(offset, offset + maxSuffixChars);
  const isCut = offset + maxSuffixChars < text.length && after.includes("\n");
  const suffix = isCut ? after.slice(0, after.lastIndexOf("\n") + 1) : after;
  return { start, prefix: textBetween(text, start, offset), suffix: withLineFeeds(suffix) };
}

export function textBetween(text: string, start: number, end: number): string {
  return withoutMark(withLineFeeds(text.slice(start, end)));
}

/**
 * The part of an answer that is worth showing: the rest of a line that goes on after the cursor, and otherwise a
 * paragraph, up to where the model starts to repeat what follows. `enough` says that more of the answer changes nothing.
 */
export function suggestionOf(
  answer: string,
  { suffix }: Gap,
  isWhole: boolean,
): { text: string; enough: boolean } {
  const [restOfLine = "", ...linesAfter] = suffix.split("\n");
  const nextLine = linesAfter.find((line) => line.trim() !== "");
  const lines = withLineFeeds(answer).split("\n");
  const finished = isWhole ? lines : lines.slice(0, -1);
  const firstWords = finished.findIndex((line) => line.trim() !== "");
  const stop = finished.findIndex((line, index) => {
    const startsLine = index > 0;
    return startsLine && (line === nextLine || (index > firstWords && firstWords >= 0 && line.trim() === ""));
  });
  const end = restOfLine.trim() !== "" && lines.length > 1 ? 1 : stop;
  const text = lines.slice(0, end < 0 ? undefined : end).join("\n");
  // A space before the rest of a line is part of the code.
  return { text: restOfLine.trim() === "" || text.trim() === "" ? text.trimEnd() : text, enough: end >= 0 };
}
