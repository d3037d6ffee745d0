import { sides } from "../chat/debates.ts";
import type { AnswerItem, DebateItem } from "../chat/port.ts";
import { words } from "../cli/words.ts";
import { type Block, GrowingText, parseBlocks } from "./render/libraries.ts";
import { renderMarkdown } from "./render/markdown.ts";
import { bold, clean, cleanLine, dim, dotted, green, red, wrap, yellow } from "./style.ts";

/** More text may change the last two blocks of Markdown. */
const openBlocks = 2;

/** A paragraph or the like. Two with the same `source` show the same. */
interface Part {
  source: string;
  render(width: number, lastLines?: number): string[];
}

const parts = new WeakMap<Block, Part>();

function markdownPart(block: Block): Part {
  const part = parts.get(block) ?? {
    source: block.tokens.map(({ type, content }) => type + content).join(""),
    render: (width: number, lastLines?: number) => renderMarkdown(block.tokens, width, lastLines),
  };
  parts.set(block, part);
  return part;
}

const linePart = (source: string): Part => ({ source, render: (width) => wrap(source, width) });

/** Hands out an answer or a debate part by part, each as soon as it can no longer change. */
export class StreamedText {
  private readonly growing = new GrowingText();
  private handedOut: string[] = [];
  /** The parts that may still change. */
  open: Part[] = [];

  /** The parts that became final since the last call. If the text was started again, so are they. */
  take(item: AnswerItem | DebateItem): Part[] {
    const streaming = item.kind === "answer" ? item.streaming : item.running;
    const all = item.kind === "answer" ? this.answerParts(item) : this.debateParts(item);
    const final = streaming ? all.slice(0, -openBlocks) : all;
    let same = 0;
    while (same < all.length && all[same]?.source === this.handedOut[same]) same++;
    const done = Math.max(same, final.length);
    this.handedOut = all.slice(0, done).map(({ source }) => source);
    this.open = all.slice(done);
    return final.slice(same);
  }

  private markdown(text: string, writing: boolean): Part[] {
    return (writing ? this.growing.blocks(text) : parseBlocks(text)).map(markdownPart);
  }

  private answerParts({ text, streaming, cut }: AnswerItem): Part[] {
    const note = cut === "length" || cut === "error" ? [linePart(yellow(words.cuts[cut]))] : [];
    return [...this.markdown(text, streaming), ...note];
  }

  private debateParts(debate: DebateItem): Part[] {
    if (debate.noSides) return [linePart(yellow(words.noSides))];
    return sides.flatMap((name) => {
      const { model, text, writing, cut, error } = debate[name];
      if (debate.running && !text && !error) return [];
      const note = error ? red(clean(error)) : text ? cut && yellow(words.cuts[cut]) : dim(words.notArgued);
      return [
        linePart(dotted(bold((name === "for" ? green : red)(words.sides[name])), dim(cleanLine(model)))),
        ...this.markdown(text, writing),
        ...(note ? [linePart(note)] : []),
      ];
    });
  }
}
