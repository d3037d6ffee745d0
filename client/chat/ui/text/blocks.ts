import MarkdownIt, { type Token } from "markdown-it";
import { findMaths } from "./maths-syntax.ts";

const parser = new MarkdownIt({ html: false, linkify: true }).use(findMaths);
// Otherwise notes.md and main.py would be taken for web addresses.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** One top-level block of Markdown. */
export interface Block {
  tokens: Token[];
  /** Its first line in the text that was parsed. */
  line: number;
}

export function parseBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  for (const token of parser.parse(text, {})) {
    if (token.level === 0 && token.nesting >= 0) blocks.push({ tokens: [], line: token.map?.[0] ?? 0 });
    blocks.at(-1)?.tokens.push(token);
  }
  return blocks;
}

/** The relative path that a link names, such as `src/été.ts:12` or `main.go#L3-L9`. */
export function linkedFile(href: string): { path: string; line?: number } | undefined {
  const [, path, line] =
    /^([\p{L}\p{N}_.][^:#?%]*)(?:(?::|#L)(\d+)[-:L\d]*)?$/u.exec(parser.normalizeLinkText(href)) ?? [];
  return path ? { path, line: line ? Number(line) : undefined } : undefined;
}

/** Parses a text that grows, at a cost that depends on its last blocks only. */
export class GrowingText {
  private settled: Block[] = [];
  private settledText = "";

  /** A block that more text cannot change is the same object each time. */
  blocks(text: string): Block[] {
    if (!text.startsWith(this.settledText)) {
      this.settled = [];
      this.settledText = "";
    }
    const tail = text.slice(this.settledText.length);
    const blocks = parseBlocks(tail);
    // The last block may yet turn out to be part of the one before it, as "2" becomes "2. item".
    const firstOpen = blocks.at(-2);
    if (firstOpen) {
      this.settled.push(...blocks.splice(0, blocks.length - 2));
      this.settledText += tail.split(/(?<=\n|\r(?!\n))/, firstOpen.line).join("");
    }
    return [...this.settled, ...blocks];
  }
}
