import { ToolError } from "../../errors.ts";

const comment = /^\s*(?:#+|\/\/+|\{?\/\*+|<!--|--|;+|%+|\(\*|(?=\[?(?:\.{3}|…) ))(.{1,120})$/;
const ellipsis = /\.{3}|…/;
const leftOut =
  /\b(rest|remainder|remaining|existing|previous|original|other|same|unchanged|omitted|reste|inchangée?s?)(?![a-z])/i;
const stock =
  /\b(rest|remainder) of (the |your |this )?(file|code|class|function|method|module|content|implementation)\W*$|\b(rest|remainder|remaining|existing|previous|original|other|everything else)\b.*\b(unchanged|omitted|the same|as before|as is|here)\W*$|^\W*keep (the )?(rest|existing code)\W*$/i;

/** Refuses a text that is shorter than the one it replaces, and has a new "the rest is unchanged" comment. */
export function checkNoPlaceholder(oldText: string, newText: string, advice: string): void {
  if (newText.length >= oldText.length) return;
  const placeholder = newText
    .split(/\r?\n/)
    .find((line) => isPlaceholder(line) && !oldText.includes(line.trim()));
  if (placeholder === undefined) return;
  throw new ToolError(
    `Nothing was written: the line "${placeholder.trim()}" stands in for real content, which would be lost. ${advice}`,
  );
}

function isPlaceholder(line: string): boolean {
  const words = comment.exec(line)?.[1];
  return words !== undefined && (stock.test(words) || (ellipsis.test(words) && leftOut.test(words)));
}
