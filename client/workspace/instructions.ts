import { closeSync, openSync, readSync } from "node:fs";
import type { Boundary } from "./access/boundary.ts";
import type { Policy } from "./access/policy.ts";
import { attempt } from "./errors.ts";
import { statFile } from "./files/documents.ts";
import { isBinary, withLineFeeds } from "./files/text.ts";
import { maxInstructionBytes } from "./limits.ts";

/** The text of AGENTS.md, else of CLAUDE.md, unless reading it would have to ask. */
export function readInstructions(boundary: Boundary, policy: Policy): string | undefined {
  const files = ["AGENTS.md", "CLAUDE.md"].map((name) => ({
    name,
    target: attempt(() => boundary.resolve(name)),
  }));
  // One is often a link to the other.
  const closed = files.flatMap(({ target }) => (target && !policy.isOpen(target) ? target.real : []));
  for (const { name, target } of files) {
    const stats = target && !closed.includes(target.real) ? attempt(() => statFile(target)) : undefined;
    const bytes = target && stats && attempt(() => readStart(target.real));
    if (!stats || !bytes) continue;
    if (isBinary(bytes)) return `[${name} was not loaded: it is not UTF-8 text. Tell the user.]`;
    const text = withLineFeeds(new TextDecoder().decode(bytes, { stream: true })).trim();
    if (text) return stats.size > bytes.length ? `${text}\n[Cut. The rest is in ${name}.]` : text;
  }
  return undefined;
}

function readStart(path: string): Buffer {
  const buffer = Buffer.alloc(maxInstructionBytes);
  const file = openSync(path, "r");
  try {
    return buffer.subarray(0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}
