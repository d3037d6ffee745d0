import { ToolError } from "../errors.ts";
import { replaceText } from "../files/replace.ts";
import { count } from "../files/text.ts";
import { changeFile, type Drafter } from "./shared/change-file.ts";
import { escapesRemark, meantText, withRealLines } from "./shared/escapes.ts";
import { notFound } from "./shared/near-paths.ts";
import { throughCells } from "./shared/notebook-cells.ts";
import { checkNoPlaceholder } from "./shared/placeholder.ts";
import { defineTool } from "./tool.ts";

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace exact text in a file",
  parameters: {
    path: { type: "string", required: true, path: "existing" },
    old_string: { type: "string", required: true },
    new_string: { type: "string", required: true },
    replace_all: { type: "boolean" },
  },
  access: "write",
  claudeNames: ["Edit", "MultiEdit"],

  async run(context, args) {
    const { path, old_string: oldString, new_string: newString } = args;
    if (oldString === "") {
      throw new ToolError(
        "old_string is empty. To add text, replace a nearby line with itself and that text. To create a file, use write_file.",
      );
    }
    if (oldString === newString)
      throw new ToolError("old_string and new_string are the same, so there is nothing to change.");
    const edit: Drafter = async (old, target) => {
      if (!old) throw await notFound(context, target);
      // old_string may have been escaped twice. Then new_string was too.
      const sought = old.text.includes(oldString) ? oldString : (withRealLines(oldString) ?? oldString);
      const replace = (text: string) => replaceText(old.text, sought, text, args.replace_all ?? false);
      let replacement = newString;
      if (sought !== oldString) replacement = withRealLines(newString) ?? newString;
      // If old_string has such escapes and the file has them too, both lie within a string.
      else if (!oldString.includes("\\n"))
        replacement = await meantText(target.real, newString, (text) => replace(text).text);
      checkNoPlaceholder(sought, replacement, "Give the whole new text, or use edit_file on a smaller part.");
      const { text, places, loose } = replace(replacement);
      const remarks = [
        places > 1 ? ` in ${count(places, "place")}.` : ".",
        loose && " old_string differed in indentation, spaces or quotes; the file's own were kept.",
        replacement !== newString && escapesRemark,
      ];
      return { text, summary: `Edited ${target.shown}${remarks.filter(Boolean).join("")}` };
    };
    const meansJson = (cells: string, json: string) => !cells.includes(oldString) && json.includes(oldString);
    return changeFile(context, path, throughCells(meansJson, edit));
  },
});
