import { firstBytes, withLineFeeds } from "../files/text.ts";
import { maxResultBytes } from "../limits.ts";
import { permitRead } from "./shared/permit.ts";
import { defineTool } from "./tool.ts";

export const getActiveEditor = defineTool({
  name: "get_active_editor",
  description: "The user's open file and selection",
  parameters: {},
  access: "read",
  readOnly: true,

  async run(context) {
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
  },
});
