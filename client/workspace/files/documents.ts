import { readFileSync, type Stats, statSync } from "node:fs";
import type { Target } from "../access/boundary.ts";
import { isMissing, ToolError } from "../errors.ts";
import type { Editor } from "../types.ts";
import { byteOrderMark } from "./text.ts";

/** A file as the user sees it. */
export interface Document {
  /** With the editor's unsaved changes. */
  bytes: Buffer;
  /** The editor's text, if it has unsaved changes. */
  unsaved?: string;
  /** What is on disk, and so tells the encoding. */
  saved: Buffer;
}

/** Undefined if there is no such file. Throws for a folder, and for a device or pipe, whose read could hang. */
export function statFile({ real, shown }: Target): Stats | undefined {
  let stats: Stats;
  try {
    stats = statSync(real);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
  if (stats.isDirectory()) throw new ToolError(`${shown} is a folder. Use list_dir.`);
  if (!stats.isFile()) throw new ToolError(`${shown} is not a regular file.`);
  return stats;
}

export function loadDocument(path: string, editor: Editor | undefined): Document {
  const saved = readFileSync(path);
  const unsaved = editor?.unsavedText(path);
  if (unsaved === undefined) return { bytes: saved, saved };
  // Editors keep the mark out of their buffers, and put it back on saving.
  const mark = saved.toString("utf8", 0, 3) === byteOrderMark ? byteOrderMark : "";
  return { bytes: Buffer.from(mark + unsaved), unsaved, saved };
}

export function notText({ shown }: Target): ToolError {
  return new ToolError(
    `${shown} is binary, or is UTF-16 with no byte order mark and no charset in .editorconfig. The file tools leave it alone.`,
  );
}
