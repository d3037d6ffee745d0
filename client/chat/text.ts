import type { Problem } from "../workspace/claude/types.ts";

/** Characters that draw nothing, or move other text: controls, direction marks, fillers, variation selectors. */
const hidden = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out hidden characters, so that text under approval reads as it will act. */
export function revealHidden(text: string): string {
  return text.replace(hidden, (char) => {
    const code = (char.codePointAt(0) as number).toString(16).toUpperCase();
    return `‹U+${code.padStart(4, "0")}›`;
  });
}

/** Cuts after the first line end past every `chars` characters, so text that grows keeps its earlier cuts. */
export function splitAtLines(text: string, chars: number): string[] {
  const chunks = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start + chars) + 1 || text.length;
    chunks.push(text.slice(start, end));
    start = end;
  }
  return chunks;
}

/** The argument that best says what a call is about. */
export function callSubject(args: unknown): string {
  const { command, pattern, query, path, text, id, agent, questions, url, name } = Object(args);
  return (
    [command, pattern, query, path, text, id, agent, questions?.[0]?.question, url, name].find(
      (value) => typeof value === "string",
    ) ?? ""
  );
}

export function describeFileProblem({ path, line, message }: Problem): string {
  return revealHidden(`${path}:${line}: ${message}`);
}

const folded = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Whether a text holds each word of a query, in any order, whatever the case and the accents. */
export function matchesQuery(text: string, query: string): boolean {
  const searched = folded(text);
  return folded(query)
    .split(/\s+/)
    .every((word) => searched.includes(word));
}
