import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { splitAtLines } from "../../text.ts";

export const chunkChars = 4000;

/** Preformatted text that may be long and still growing. The browser lays out only its last chunk again. */
export function Lines({ text }: { text: string }) {
  return splitAtLines(text, chunkChars).map((chunk) => <Chunk text={chunk} />);
}

/** Whole lines of text. `children` is that text in colours. */
export function Chunk({ text, children = text }: { text: string; children?: ComponentChildren }) {
  return useMemo(() => {
    const lines = text.replace(/\n$/, "").split("\n").length;
    return (
      <span class="lines" style={{ "--lines": lines }}>
        {children}
      </span>
    );
  }, [text, children]);
}
