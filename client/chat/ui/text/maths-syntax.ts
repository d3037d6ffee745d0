// Finds TeX in Markdown, between the four kinds of delimiter that models write. Prices and shell variables stay text.

import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";

/** Longer TeX stays text. The limit also bounds the search for a closing delimiter. */
const maxChars = 4000;

const inlineForms = [
  /^\\\(([^`]+?)\\\)/,
  /^\$\$([^`]+?)\$\$/,
  // Without the spaces, these are escaped brackets, as in \[1\].
  /^\\\[\s([^`]+?)\s\\\]/,
  /^\$(?![\s{])([^`$\n]*[^`$\s\\])\$(?![\w({])/,
];
const blockDelimiters = [
  ["$$", "$$"],
  ["\\[", "\\]"],
] as const;

const refusedCommands = [
  // A few definitions, or a count of columns, make a formula of any size.
  /\\(?:[egx]?def|(?:future)?let|(?:new|renew|provide)command)(?![a-zA-Z])/,
  /\\begin\s*\{[^}]*at\*?\s*\}(?!\s*\{\d\})/,
  // These make links and set IDs, which the screen's own elements may have.
  /\\(?:label|ref|eqref)(?![a-zA-Z])/,
  // The theme's text may be unreadable on these.
  /\\f?colorbox/,
  // These leave an argument undrawn. Without its arrow, \cancelto would read as a power.
  /\\(?:[hv]?phantom|mathchoice|TextOrMath|tmspace|cancelto|[a-z]*@[a-z])/,
];

/** Returns the TeX to draw, or nothing for a formula that must show as it was written. */
export function drawableTex(tex: string): string | undefined {
  if (refusedCommands.some((command) => command.test(tex))) return undefined;
  // Models write "50%" and mean it. As a comment, it would hide the rest of the line.
  return tex.replace(/\\.|%/gs, (found) => (found === "%" ? "\\%" : found));
}

/** Adds tokens of the type `maths` and `maths_block`. Their `content` is the TeX, and their `markup` is all that was written. */
export function findMaths(parser: MarkdownIt): void {
  parser.inline.ruler.before("escape", "maths", inline);
  parser.block.ruler.after("fence", "maths_block", block, { alt: ["paragraph", "list"] });
}

function inline(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  const opens = src[pos] === "\\" || (src[pos] === "$" && !/[\w$]/.test(src[pos - 1] ?? ""));
  if (!opens) return false;
  const rest = src.slice(pos, Math.min(posMax, pos + maxChars));
  const [markup, content] = inlineForms.map((form) => form.exec(rest)).find(Boolean) ?? [];
  if (!markup) return false;
  if (!silent) Object.assign(state.push("maths", "math", 0), { content, markup });
  state.pos += markup.length;
  return true;
}

/**
 * A formula on lines of its own, in which "=" and "- x" must not be read as Markdown. One that is not closed
 * by the next blank line is a paragraph, so a formula that is still being written is one block from its start.
 */
function block(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const start = (state.bMarks[first] ?? 0) + (state.tShift[first] ?? 0);
  const [open, close = ""] = blockDelimiters.find(([open]) => state.src.startsWith(open, start)) ?? [];
  if (!open) return false;
  let markup = state.src.slice(start, state.eMarks[first]).trim();
  const isClosed = () => markup.includes(close, open.length);
  const isWhole = () => isClosed() && markup.indexOf(close, open.length) === markup.length - close.length;
  if (isClosed() && !isWhole()) return false;
  if (silent) return true;
  let next = first + 1;
  for (; !isClosed() && next < end && !state.isEmpty(next) && markup.length <= maxChars; next++)
    markup += `\n${state.getLines(next, next + 1, state.blkIndent, false).trim()}`;
  const map = [first, next];
  if (isWhole() && markup.length <= maxChars) {
    const content = markup.slice(open.length, -close.length);
    Object.assign(state.push("maths_block", "math", 0), { content, markup, map });
  } else {
    Object.assign(state.push("paragraph_open", "p", 1), { map });
    Object.assign(state.push("inline", "", 0), { content: markup, children: [], map });
    state.push("paragraph_close", "p", -1);
  }
  state.line = next;
  return true;
}
