// Markdown becomes elements here, never HTML text, so nothing that a model writes can be markup.

import type { Token } from "markdown-it";
import { type ComponentChild, type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Scroller } from "../common/controls.tsx";
import { useScreen } from "../context.ts";
import { type Block, GrowingText, linkedFile, parseBlocks } from "./blocks.ts";
import { CodeBlock } from "./code.tsx";
import { FileLink } from "./file-link.tsx";
import { Maths } from "./maths.tsx";

export function MarkdownElements({ text, streaming = false }: { text: string; streaming?: boolean }) {
  const growing = useMemo(() => new GrowingText(), []);
  // A finished text is parsed whole, since a link's definition may come after its use.
  const blocks = useMemo(
    () => (streaming ? growing.blocks(text) : parseBlocks(text)),
    [growing, text, streaming],
  );
  return (
    <div class="markdown" dir="auto">
      {blocks.map((block, index) => (
        <BlockView key={index} block={block} growing={streaming && index === blocks.length - 1} />
      ))}
    </div>
  );
}

function BlockView({ block, growing }: { block: Block; growing: boolean }) {
  return useMemo(() => <>{toElements(block.tokens, growing)}</>, [block, growing]);
}

function toElements(tokens: Token[], growing: boolean): ComponentChild[] {
  const open: { token: Token; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  for (const token of tokens) {
    if (token.hidden) continue;
    if (token.nesting === 0) {
      children.push(leaf(token, growing));
    } else if (token.nesting > 0) {
      open.push({ token, siblings: children });
      children = [];
    } else {
      const parent = open.pop();
      parent?.siblings.push(container(parent.token, children));
      children = parent?.siblings ?? children;
    }
  }
  return children;
}

function leaf(token: Token, growing: boolean): ComponentChild {
  switch (token.type) {
    case "inline":
      return toElements(token.children ?? [], growing);
    case "fence":
    case "code_block": {
      const language = token.info.trim().split(/[\s:{]/)[0] ?? "";
      return <CodeBlock code={token.content.replace(/\n$/, "")} language={language} growing={growing} />;
    }
    case "code_inline":
      return <code>{token.content}</code>;
    case "maths":
    case "maths_block":
      return <Maths tex={token.content} written={token.markup} block={token.type === "maths_block"} />;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      return <ImageText label={token.content} source={String(token.attrGet("src"))} />;
    default:
      return token.content;
  }
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  switch (token.type) {
    case "link_open":
      return <Anchor href={String(token.attrGet("href"))}>{children}</Anchor>;
    case "heading_open":
      // One level for all: an answer's outline is no part of the screen's.
      return <h2 class={token.tag}>{children}</h2>;
    case "ordered_list_open":
      return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
    case "table_open":
      return (
        <Scroller class="table">
          <table>{children}</table>
        </Scroller>
      );
    case "th_open":
    case "td_open":
      return h(
        token.tag,
        { class: String(token.attrGet("style") ?? "").replace("text-align:", "align-") },
        children,
      );
    default:
      return h(token.tag, null, children);
  }
}

/** Loading a picture would send its address, and whatever a model put in it, to a stranger. */
function ImageText({ label, source }: { label: string; source: string }) {
  return <span class="muted">{`[${label || useScreen().words.image}: ${source}]`}</span>;
}

/** Web addresses open outside, relative paths open in the editor, and all else is text. */
function Anchor({ href, children }: { href: string; children: ComponentChildren }) {
  if (/^(https?:\/\/|mailto:)/i.test(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    );
  }
  const file = linkedFile(href);
  return file ? <FileLink {...file}>{children}</FileLink> : children;
}
