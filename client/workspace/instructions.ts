import type { Boundary } from "./access/boundary.ts";
import type { Policy } from "./access/policy.ts";
import { attempt } from "./errors.ts";
import { statFile } from "./files/documents.ts";
import type { EncodingSetting } from "./files/editorconfig.ts";
import { whyInexact } from "./files/encoding.ts";
import { readableText, readStart } from "./files/readable.ts";
import { firstBytes, withLineFeeds } from "./files/text.ts";
import { maxInstructionBytes } from "./limits.ts";

/** Enough for more than the limit in any encoding, so that the character at which reading stops is never kept. */
const maxReadBytes = 4 * maxInstructionBytes;

/** The text of AGENTS.md, else of CLAUDE.md, unless reading it would have to ask. */
export function readInstructions(
  boundary: Boundary,
  policy: Policy,
  editor?: EncodingSetting,
): string | undefined {
  const files = ["AGENTS.md", "CLAUDE.md"].map((name) => ({
    name,
    target: attempt(() => boundary.resolve(name)),
  }));
  // One is often a link to the other.
  const closed = files.flatMap(({ target }) => (target && !policy.mayName(target) ? target.real : []));
  for (const { name, target } of files) {
    const stats = target && !closed.includes(target.real) ? attempt(() => statFile(target)) : undefined;
    const bytes = target && stats && attempt(() => readStart(target.real, maxReadBytes));
    if (!bytes) continue;
    if (policy.guardsContent(target)) return `[${name} was not loaded: it holds a secret. Tell the user.]`;
    const readable = readableText(target.real, bytes, editor);
    if (!readable) return `[${name} was not loaded: it is not UTF-8 text. Tell the user.]`;
    const kept = firstBytes(readable.text, maxInstructionBytes);
    const text = withLineFeeds(kept).trim();
    const notes = [
      kept.length < readable.text.length && `[Cut. The rest is in ${name}.]`,
      !readable.exact &&
        text.includes("\uFFFD") &&
        `[${name} ${whyInexact(readable)}, so \uFFFD stands for what could not be read. Tell the user.]`,
    ];
    if (text) return [text, ...notes.filter(Boolean)].join("\n");
  }
  return undefined;
}
