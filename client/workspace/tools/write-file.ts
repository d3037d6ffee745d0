import { ToolError } from "../errors.ts";
import { replaceWhole } from "../files/replace.ts";
import { withoutMark } from "../files/text.ts";
import { changeFile, type Drafter } from "./shared/change-file.ts";
import { escapesRemark, meantText } from "./shared/escapes.ts";
import { throughCells } from "./shared/notebook-cells.ts";
import { checkNoPlaceholder } from "./shared/placeholder.ts";
import { defineTool } from "./tool.ts";

export const writeFile = defineTool({
  name: "write_file",
  description: "Create or overwrite a file",
  parameters: {
    path: { type: "string", required: true, path: "exact" },
    content: { type: "string", required: true },
  },
  access: "write",
  claudeNames: ["Write"],

  async run(context, { path, content: given }) {
    if (/[\\/]$/.test(path))
      throw new ToolError(`${path} names a folder. Write a file in it, and the folder is made.`);
    const write: Drafter = async (old, { real, shown }) => {
      const content = await meantText(real, given);
      const remark = content === given ? "" : escapesRemark;
      if (!old) return { text: content, summary: `Created ${shown}.${remark}` };
      checkNoPlaceholder(old.text, content, "Use edit_file to change part of a file.");
      const knowledge = withoutMark(old.text) === "" ? "whole" : context.readLog.knowledge(real, old.bytes);
      if (knowledge !== "whole") {
        const why = {
          unread: "exists and you have not read it",
          partial: "has lines that you have not read",
          outdated: "changed since you read it",
        };
        throw new ToolError(
          `${shown} ${why[knowledge]}, so it was not overwritten. Read it first, or use edit_file.`,
        );
      }
      return { text: replaceWhole(old.text, content), summary: `Overwrote ${shown}.${remark}` };
    };
    const meansJson = () => given.trimStart().startsWith("{");
    return changeFile(context, path, throughCells(meansJson, write));
  },
});
