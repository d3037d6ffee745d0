// Colours and text layout. The sixteen named colours follow the user's own theme, light or dark.

import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "./toolkit.ts";

export { visibleWidth };
export type Style = (text: string) => string;

/** Each line is styled alone, and the style resumes after an inner one that ends with the same code. */
function style(open: number, close: number): Style {
  const [start, end] = [`\x1b[${open}m`, `\x1b[${close}m`];
  return (text) => text.replace(/[^\n]+/g, (line) => start + line.replaceAll(end, end + start) + end);
}

export const plain: Style = (text) => text;
export const hasColour = !process.env.NO_COLOR;
const colour = (code: number) => (hasColour ? style(code, 39) : plain);

export const [bold, dim, italic] = [style(1, 22), style(2, 22), style(3, 23)];
export const [underline, struck] = [style(4, 24), style(9, 29)];
export const [red, green, yellow] = [colour(31), colour(32), colour(33)];
export const [blue, magenta, cyan] = [colour(34), colour(35), colour(36)];

/** Controls, and the marks that reverse or break a line. */
const steering = /[^\P{Cc}\n\t]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** All text from a model, a file or the host passes through this or `revealHidden` before it is styled. */
export function clean(text: string): string {
  return text.replace(steering, "");
}

export function cleanLine(text: string): string {
  return clean(text.replace(/\s+/g, " ")).trim();
}

export function expandTabs(text: string): string {
  return text.replaceAll("\t", "    ");
}

/** Wraps at words. The first line starts with `first`, and the others with `rest`, which is as wide. */
export function wrap(text: string, width: number, first = "", rest = " ".repeat(visibleWidth(first))) {
  const lines = wrapTextWithAnsi(expandTabs(text), Math.max(2, width - visibleWidth(first)));
  return lines.map((line, index) => (index === 0 ? first : rest) + line);
}

let graphemes: Intl.Segmenter | undefined;

/**
 * Wraps one line without styles at the last column. `wrap` drops the spaces at a break, which changes what a command or
 * a line of code means. Here each further row starts with a mark, and a space that would end a row starts the next.
 */
export function wrapExactly(line: string, width: number, first: string, style = plain): string[] {
  const margin = visibleWidth(first);
  const room = Math.max(2, width - margin);
  const text = expandTabs(line);
  if (visibleWidth(text) <= room) return [first + style(text)];
  graphemes ??= new Intl.Segmenter();
  const rows: string[] = [];
  let [row, used] = ["", 0];
  // Segmenting takes time in the square of a text's length, so ASCII is spared it.
  for (const [run] of text.matchAll(/[ -~](?![^ -~])|[ -~]?[^ -~]{1,1000}/gu)) {
    for (const each of run.length === 1
      ? run
      : Array.from(graphemes.segment(run), ({ segment }) => segment)) {
      const columns = visibleWidth(each);
      if (used + columns + Number(each === " ") > room) {
        rows.push(row);
        [row, used] = ["", 0];
      }
      row += each;
      used += columns;
    }
  }
  const rest = dim("↪ ".padStart(margin));
  return [...rows, row].map((part, index) => (index === 0 ? first : rest) + style(part));
}

/** Cuts one line to the width. */
export function fit(line: string, width: number): string {
  return truncateToWidth(expandTabs(line), Math.max(1, width), "…");
}

/** Joins the parts that are there with dots. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(dim(" · "));
}
