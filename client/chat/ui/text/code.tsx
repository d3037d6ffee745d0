import { useMemo } from "preact/hooks";
import { revealHidden } from "../../text.ts";
import { CopyButton, IconButton, Scroller } from "../common/controls.tsx";
import { lateModule } from "../common/late.ts";
import { useScreen } from "../context.ts";
import { Chunk, chunkChars, Lines } from "./lines.tsx";

/** Longer code stays plain. The lower limit is for code that is still growing, and so is coloured again and again. */
const maxHighlightChars = 50_000;
const maxGrowingHighlightChars = 4000;

const useHighlighter = lateModule(() => import("./highlight.tsx"));

interface CodeBlockProps {
  code: string;
  language: string;
  growing: boolean;
}

export function CodeBlock({ code, language, growing }: CodeBlockProps) {
  const { words, can, post } = useScreen();
  const loaded = useHighlighter(language !== "");
  const limit = growing ? maxGrowingHighlightChars : maxHighlightChars;
  const end = growing || code.length > limit ? code.lastIndexOf("\n", limit) + 1 : code.length;
  const head = code.slice(0, end);
  const coloured = useMemo(() => loaded?.highlight(head, language), [loaded, head, language]);
  return (
    <div class={code.length > chunkChars ? "code long" : "code"}>
      <div class="code-head">
        <span>{language || words.code}</span>
        {can.insert && (
          <IconButton
            icon="insert"
            label={words.insert}
            onClick={() => post({ type: "insert", text: code })}
          />
        )}
        <CopyButton text={code} />
      </div>
      <Scroller class="code-text">
        <pre>
          <code>
            {head && <Chunk text={head}>{coloured}</Chunk>}
            <Lines text={code.slice(end)} />
          </code>
        </pre>
      </Scroller>
    </div>
  );
}

const lineKinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** The lines of a unified diff from its first hunk on. The file's name is shown elsewhere. */
function hunkLines(diff: string): string[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  return lines.slice(
    Math.max(
      0,
      lines.findIndex((line) => line.startsWith("@@")),
    ),
  );
}

/** Shows all of a diff. Lines wrap, so nothing hides beyond the edge. */
export function Diff({ diff }: { diff: string }) {
  const runs = useMemo(() => {
    const result: { kind: string; lines: string[] }[] = [];
    for (const line of hunkLines(diff)) {
      const kind = lineKinds[line.charAt(0)] ?? "context";
      if (result.at(-1)?.kind !== kind) result.push({ kind, lines: [] });
      result.at(-1)?.lines.push(revealHidden(line));
    }
    return result.map(({ kind, lines }) => <span class={`diff-${kind}`}>{`${lines.join("\n")}\n`}</span>);
  }, [diff]);
  return <pre class="diff">{runs}</pre>;
}

export function DiffCount({ diffs }: { diffs: string[] }) {
  // The diff of an empty file has no hunk, only a header.
  const lines = diffs.filter((diff) => /^@@/m.test(diff)).flatMap(hunkLines);
  if (lines.length === 0) return null;
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <span class="diff-count">
      <span class="plus">+{count("+")}</span> <span class="minus">−{count("-")}</span>
    </span>
  );
}
