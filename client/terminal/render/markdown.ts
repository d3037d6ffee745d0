// Markdown as lines for a terminal. The parser is the one that the other screens use.

import type { Token } from "markdown-it";
import {
  bold,
  clean,
  cyan,
  dim,
  expandTabs,
  italic,
  type Style,
  struck,
  underline,
  visibleWidth,
  wrap,
} from "../style.ts";
import { highlight } from "./code.ts";

const minCellColumns = 6;
const inlineStyles: Record<string, Style> = { strong_open: bold, em_open: italic, s_open: struck };

interface Node {
  token: Token;
  children: Node[];
}

/** Nests what stands between each opening token and its closing one. */
function nest(tokens: Token[]): Node[] {
  const open: Node[][] = [[]];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    const node = { token, children: token.children ? nest(token.children) : [] };
    open.at(-1)?.push(node);
    if (token.nesting > 0) open.push(node.children);
  }
  return open[0] ?? [];
}

/** With `lastLines`, a block of code is cut to its end, which is all that shows while it is being written. */
export function renderMarkdown(tokens: Token[], width: number, lastLines?: number): string[] {
  if (lastLines && tokens[0]?.type === "fence") {
    const { info, content } = tokens[0];
    return code({ info, content: content.split("\n").slice(-lastLines).join("\n") }, width);
  }
  return blocks(nest(tokens), width);
}

/** A blank line parts the blocks, except in a tight list, whose paragraphs are hidden. */
function blocks(nodes: Node[], width: number): string[] {
  return nodes.flatMap((node, index) => {
    const parted = index > 0 && !nodes[index - 1]?.token.hidden;
    return [...(parted ? [""] : []), ...block(node, width)];
  });
}

function block({ token, children }: Node, width: number): string[] {
  switch (token.type) {
    case "heading_open":
      return wrap(bold(cyan(inline(children))), width);
    case "fence":
    case "code_block":
      return code(token, width);
    case "blockquote_open":
      return blocks(children, width - 2).map((line) => dim("│ ") + line);
    case "bullet_list_open":
    case "ordered_list_open":
      return children.flatMap((item, index) => {
        const start = Number(token.attrGet("start") ?? 1);
        const mark = token.tag === "ol" ? `${start + index}. ` : "• ";
        const [first = "", ...rest] = blocks(item.children, width - mark.length);
        return [cyan(mark) + first, ...rest.map((line) => line && " ".repeat(mark.length) + line)];
      });
    case "table_open":
      return table(children, width);
    case "maths_block":
      return wrap(clean(token.markup), width);
    case "hr":
      return [dim("─".repeat(Math.max(1, width)))];
    default:
      return wrap(inline(children), width);
  }
}

/** Code has no margin and is not wrapped, so that it can be copied as it was written. */
function code({ info, content }: Pick<Token, "info" | "content">, width: number): string[] {
  const [language = ""] = clean(info).trim().split(/\s/, 1);
  const rule = (label: string) => dim(label.padEnd(Math.min(width, 24), "╌"));
  const text = highlight(clean(content).replace(/\n$/, ""), language.toLowerCase());
  return [rule(language && `╌ ${language} `), ...text.split("\n"), rule("")];
}

function inline(nodes: Node[]): string {
  const texts = nodes.map(({ token, children }) => {
    if (token.type === "softbreak" || token.type === "hardbreak") return "\n";
    if (token.type === "code_inline") return cyan(clean(token.content));
    if (token.type === "maths") return clean(token.markup);
    const text = children.length > 0 ? inline(children) : clean(token.content);
    // The address is always shown, so that a link cannot pass for another.
    const address = token.attrGet("href") ?? token.attrGet("src");
    if (address) return underline(text) + (token.info === "auto" ? "" : dim(` (${clean(`${address}`)})`));
    return inlineStyles[token.type]?.(text) ?? text;
  });
  return texts.join("");
}

/** The widest columns give way first. If that leaves them too narrow, each row becomes a list. */
function table(sections: Node[], width: number): string[] {
  const [head = [], ...body] = sections
    .flatMap(({ children }) => children)
    .map((row) => row.children.map((cell) => expandTabs(inline(cell.children))));
  const room = width - 3 * (head.length - 1);
  const widths = head.map((_, column) =>
    [head, ...body].reduce((most, row) => Math.max(most, visibleWidth(row[column] ?? "")), 1),
  );
  let cap = Math.min(room, Math.max(...widths));
  while (cap > 0 && widths.reduce((sum, each) => sum + Math.min(each, cap), 0) > room) cap--;
  if (cap < minCellColumns && widths.some((each) => each > cap)) {
    return (body.length > 0 ? body : [head.map(() => "")]).flatMap((row, index) => [
      ...(index > 0 ? [""] : []),
      ...row.flatMap((cell, column) => wrap(`${bold(head[column] ?? "")} ${cell}`, width)),
    ]);
  }
  const capped = widths.map((each) => Math.min(each, cap));
  const draw = (row: string[]) => {
    const cells = capped.map((each, column) => wrap(row[column] ?? "", each));
    return Array.from({ length: Math.max(...cells.map((lines) => lines.length)) }, (_, line) => {
      const padded = cells.map(({ [line]: text = "" }, column) =>
        text.concat("\x1b[0m", " ".repeat(Math.max(0, (capped[column] ?? 0) - visibleWidth(text)))),
      );
      return padded.join(dim(" │ ")).trimEnd();
    });
  };
  const rule = dim(capped.map((each) => "─".repeat(each)).join("─┼─"));
  return [...draw(head.map(bold)), rule, ...body.flatMap(draw)];
}
