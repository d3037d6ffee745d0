import type { OpenFileArgs } from "../../link/protocol.gen.ts";
import { statFile } from "../files/documents.ts";
import { firstBytes, withLineFeeds } from "../files/text.ts";
import { maxResultBytes } from "../limits.ts";
import type { ToolContext } from "./context.ts";
import { permitRead } from "./permit.ts";
import { notFound } from "./read-file.ts";

export async function getActiveEditor(context: ToolContext): Promise<string> {
  if (!context.editor)
    return "There is no editor: the user works in a terminal. Find files with list_dir, glob or grep.";
  const active = context.editor.activeFile();
  if (!active) return "No file is open in the editor.";
  const { shown } = await permitRead(context, active.path);
  const heading = `${shown} (${active.language})`;
  if (!active.selection)
    return `${heading} is open, with the cursor on line ${active.line} and nothing selected.`;
  const { start, end, text } = active.selection;
  const kept = firstBytes(text, maxResultBytes);
  const cut =
    kept === text
      ? ""
      : `\n[The selection is cut. For the rest, use read_file with offset ${start + kept.split("\n").length - 1}.]`;
  return `${heading} is open, with lines ${start}-${end} selected:\n${withLineFeeds(kept)}${cut}`;
}

export async function openFile(context: ToolContext, { path, line }: OpenFileArgs): Promise<string> {
  const target = await permitRead(context, path);
  if (!statFile(target)) throw await notFound(context, target);
  const wanted = line !== undefined && line > 0 ? line : undefined;
  const place = wanted ? `${target.shown}:${wanted}` : target.shown;
  if (!context.editor) return `There is no editor to open it in. Name ${place} in your answer instead.`;
  await context.editor.open(target.real, wanted);
  return `Opened ${place} for the user. To see it yourself, use read_file.`;
}
