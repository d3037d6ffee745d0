import type { Target } from "../../access/boundary.ts";
import { ToolError } from "../../errors.ts";
import { maxMatchColumns } from "../../limits.ts";

export interface Query {
  pattern: string;
  glob?: string;
  case_insensitive?: boolean;
  /** How many lines to give on each side of a match. */
  context?: number;
}

export interface Match {
  path: string;
  line: number;
  /** An {@link excerpt} of the line. */
  text: string;
  /** The line only lies near a match. */
  near?: boolean;
}

/** A way to search. It may be given up after any match. */
export interface Search {
  /** It may return matches in files that are not `wanted`. */
  inFiles(root: Target, wanted: (path: string) => boolean): AsyncIterable<Match>;
  inText(path: string, text: string): AsyncIterable<Match>;
  /** What the model should know of the search. */
  notes: string[];
}

/** The pattern is not a regular expression that this way of searching can use. */
export class PatternError extends ToolError {}

/** All of a short line, or the part of a long one around a column. */
export function excerpt(line: string, column = 0): string {
  if (line.length <= maxMatchColumns) return line;
  const start = Math.max(0, Math.min(column - maxMatchColumns / 3, line.length - maxMatchColumns));
  const end = start + maxMatchColumns;
  const part = line.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, "");
  return `${start > 0 ? "[line cut] " : ""}${part}${end < line.length ? " [line cut]" : ""}`;
}

/** The pattern as plain text. In `a(|b(`, the bar still separates two texts. */
export function asText(pattern: string): string {
  const texts = pattern.split("|").every((text) => /^\S(.*\S)?$/.test(text)) ? pattern.split("|") : [pattern];
  return texts
    .map((text) =>
      text.replace(/\\([.*+?^${}()|[\]\\])|[.*+?^${}()|[\]\\]/g, (sign, escaped) => `\\${escaped ?? sign}`),
    )
    .join("|");
}

/** As grep prints a line: a colon marks a match, and a hyphen a line near one. */
export function numbered({ line, text, near }: Match): string {
  return `${line}${near ? "-" : ":"}${text}`;
}
