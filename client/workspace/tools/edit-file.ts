import { ToolError } from "../errors.ts";
import { replaceText } from "../files/replace.ts";
import { count } from "../files/text.ts";
import { changeFile } from "./shared/change-file.ts";
import { notFound } from "./shared/not-found.ts";
import { checkNoPlaceholder } from "./shared/placeholder.ts";
import { defineTool } from "./tool.ts";

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace exact text in a file",
  parameters: {
    path: { type: "string", required: true },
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
    return changeFile(context, path, async (old, target) => {
      if (!old) throw await notFound(context, target);
      checkNoPlaceholder(
        oldString,
        newString,
        "Give the whole new text, or use edit_file on a smaller part.",
      );
      const { text, places, loose } = replaceText(old.text, oldString, newString, args.replace_all ?? false);
      const where = places > 1 ? ` in ${count(places, "place")}` : "";
      const remark = loose
        ? " old_string differed in indentation or trailing spaces; the file's own were kept."
        : "";
      return { text, summary: `Edited ${target.shown}${where}.${remark}` };
    });
  },
});
