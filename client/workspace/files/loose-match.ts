// What to do when old_string is not in the file as the model wrote it.
import { maxMatchColumns } from "../limits.ts";

/** Puts `text` in place of `start` to `end` of the line-feed view. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** An old line as the model wrote it, and as the file has it. */
interface LinePair {
  given: string;
  actual: string;
  /** Blank lines above it that the model left out. */
  gap?: string[];
}

const maxLooseMatches = 11;
const maxClosestLines = 20;
const maxScoredLines = 20_000;
const maxTokenizedLength = 1_000_000;
/** How many old lines on either side are compared with a new one. */
const lookAhead = 50;
const spacesPerTab = 4;

const indentOf = (line: string) => line.slice(0, line.length - line.trimStart().length);

/** Finds lines that differ from `sought` only in the white space around them. */
export function looseMatches(view: string, sought: string, replacement: string): Splice[] {
  if (sought.trim() === "") return [];
  const withEnding = sought.endsWith("\n");
  const given = (withEnding ? sought.slice(0, -1) : sought).split("\n");
  const lines = view.split("\n");
  return findTrimmed(lines, given, withEnding).map(({ first, lead, trail }) => {
    const actual = lines.slice(first, first + given.length);
    // A match that starts or ends within a line is widened to whole lines.
    const opening = lead && indentOf(actual[0] ?? "") + lead;
    const closing = trail && actual.at(-1)?.slice(actual.at(-1)?.lastIndexOf(trail));
    const widen = (text: string) => opening + text + closing;
    const widened = widen(given.join("\n")).split("\n");
    const pairs = widened.map((line, i) => ({ given: line, actual: actual[i] ?? "" }));
    const text = reindent(pairs, widen(replacement));
    const start = lines.slice(0, first).reduce((sum, line) => sum + line.length + 1, 0);
    const end = start + actual.join("\n").length;
    if (withEnding && end < view.length) return { start, end: end + 1, text };
    return { start, end, text: withEnding ? text.replace(/\n$/, "") : text };
  });
}

/** Finds whole lines that differ from `sought` only in white space, blank lines and the kind of quotes. */
export function tokenMatches(view: string, sought: string, replacement: string): Splice[] {
  const tokensOf = (line: string) =>
    line
      .replace(/['‘’“”]/g, '"')
      .match(/[\p{L}\p{N}_]+|\S/gu)
      ?.join(" ");
  const filled = (lines: string[]) =>
    lines.flatMap((text, index) => (text.trim() === "" ? [] : [{ text, index, tokens: tokensOf(text) }]));
  const [lines, givenLines] = [view.split("\n", maxScoredLines + 1), sought.split("\n")];
  if (lines.length > maxScoredLines || view.length > maxTokenizedLength) return [];
  const [actual, given] = [filled(lines), filled(givenLines)];
  const splices: Splice[] = [];
  for (let at = 0; at < actual.length && given.length > 0 && splices.length < maxLooseMatches; at++) {
    if (!given.every(({ tokens }, i) => actual[at + i]?.tokens === tokens)) continue;
    const found = actual.slice(at, at + given.length);
    const pairs = found.map(({ text, index }, i) => ({
      given: given[i]?.text ?? "",
      actual: text,
      gap: lines.slice((found[i - 1]?.index ?? index) + 1, index),
    }));
    const offset = (line = 0) => lines.slice(0, line).reduce((sum, text) => sum + text.length + 1, 0);
    // The match has no blank lines at its ends, so the new text loses those that the old one had.
    const inner = replacement
      .replace(sought.startsWith("\n") ? /^\n/ : /^/, "")
      .replace(sought.endsWith("\n") ? /\n$/ : /$/, "");
    const end = offset((found.at(-1)?.index ?? 0) + 1) - (replacement === "" ? 0 : 1);
    splices.push({
      start: offset(found[0]?.index),
      end: Math.min(end, view.length),
      text: reindent(pairs, inner),
    });
  }
  return splices;
}

/** Gives each match's first line, and what its outer lines hold before and after it. Whole lines are preferred. */
function findTrimmed(lines: string[], given: string[], withEnding: boolean) {
  const trimmed = (list: string[]) => list.map((line) => line.trim()).join("\n");
  const [haystack, needle] = [`\n${trimmed(lines)}\n`, trimmed(given)];
  const search = (before: string, after: string) => {
    const found = [];
    const whole = before + needle + after;
    for (
      let at = haystack.indexOf(whole);
      at >= 0 && found.length < maxLooseMatches;
      at = haystack.indexOf(whole, at + 1)
    ) {
      const [start, end] = [at + before.length, at + before.length + needle.length];
      const above = haystack.slice(1, start).split("\n");
      const trail = haystack.slice(end, haystack.indexOf("\n", end));
      found.push({ first: above.length - 1, lead: above.at(-1) ?? "", trail });
    }
    return found;
  };
  const wholeLines = search("\n", "\n");
  if (wholeLines.length > 0 || given.length === 1) return wholeLines;
  const mayStartWithin = /^\S/.test(given[0] ?? "");
  const mayEndWithin = !withEnding && /\S/.test(given.at(-1)?.slice(-1) ?? "");
  return search(mayStartWithin ? "" : "\n", mayEndWithin ? "" : "\n");
}

/** Lines that the model left alone keep the file's bytes, and new ones take the file's indentation. */
function reindent(pairs: LinePair[], replacement: string): string {
  const result: string[] = [];
  const lines = replacement.split("\n");
  let next = 0;
  for (const [index, line] of lines.entries()) {
    const blank = line.trim() === "";
    const kept = pairs.slice(next, next + (blank ? 1 : lookAhead)).findIndex(({ given }) => given === line);
    const afterLastEnding = line === "" && index === lines.length - 1;
    if (kept >= 0 && !afterLastEnding) {
      const { gap = [], actual = line } = pairs[next + kept] ?? {};
      if (result.at(-1)?.trim()) result.push(...gap);
      result.push(actual);
      next += kept + 1;
    } else {
      result.push(blank ? line : indentFor(indentOf(line), pairs, next) + line.trimStart());
    }
  }
  return result.join("\n");
}

/** Translates an indentation by the old lines near `position`. */
function indentFor(indent: string, pairs: LinePair[], position: number): string {
  const before = pairs.slice(Math.max(0, position - lookAhead), position).reverse();
  const nearby = [
    ...pairs.slice(position, position + 1),
    ...before,
    ...pairs.slice(position + 1, position + lookAhead),
  ]
    .filter(({ given }) => given.trim() !== "")
    .map(({ given, actual }) => ({ given: indentOf(given), actual: indentOf(actual) }));
  const reference = nearby.find(({ given }) => given === indent) ?? nearby[0];
  if (!reference || reference.given === indent) return reference?.actual ?? indent;
  const character = nearby.find(({ actual }) => actual !== "")?.actual[0] ?? indent[0] ?? " ";
  const givenCharacter = indent[0] ?? reference.given[0];
  const steps = (indent.length - reference.given.length) * scale(nearby, givenCharacter, character);
  return character.repeat(
    Math.max(0, reference.actual.length + Math.sign(steps) * Math.ceil(Math.abs(steps))),
  );
}

/** How many characters of the file's indentation stand for one of the model's. */
function scale(indents: LinePair[], givenCharacter: string | undefined, fileCharacter: string): number {
  const [first] = indents;
  const other = indents.find(({ given }) => given.length !== first?.given.length);
  if (first && other) {
    const ratio = (other.actual.length - first.actual.length) / (other.given.length - first.given.length);
    if (ratio > 0) return ratio;
  }
  if (givenCharacter === fileCharacter) return 1;
  return fileCharacter === "\t" ? 1 / spacesPerTab : spacesPerTab;
}

/** Shows the lines that share the most words with `sought`, so that the model can copy them. */
export function closestLines(view: string, sought: string): string {
  if (view === "") return "The file is empty: use write_file.";
  if (view.includes("\r") && !view.includes("\n"))
    return "The file's lines end in CR alone: edit one line at a time.";
  const wordsOf = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const wanted = wordsOf(sought);
  const lines = view.split("\n", maxScoredLines);
  const scores = lines.map((line) => {
    const words = [...wordsOf(line.slice(0, maxMatchColumns))];
    const shared = words.filter((word) => wanted.has(word)).length;
    return shared === 0 ? 0 : (shared * shared) / words.length;
  });
  const size = Math.min(sought.trimEnd().split("\n").length, maxClosestLines);
  const best = { score: 0, last: 0 };
  let score = 0;
  for (const [last, added] of scores.entries()) {
    score += added - (scores[last - size] ?? 0);
    if (score > best.score + 1e-9) Object.assign(best, { score, last });
  }
  if (best.score === 0) return "Nothing in the file is like it. Read the file, and copy the text exactly.";
  const first = Math.max(0, best.last - size);
  const shown = lines.slice(first, best.last + 2).map((line) => line.slice(0, maxMatchColumns));
  // Small models do what a result says last.
  const advice = "[Call edit_file again, with old_string copied from these lines.]";
  return `The closest lines are ${first + 1}-${first + shown.length}:\n${shown.join("\n")}\n${advice}`;
}
