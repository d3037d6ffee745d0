import { statFile } from "../files/documents.ts";
import { notFound } from "./shared/near-paths.ts";
import { permitRead } from "./shared/permit.ts";
import { defineTool } from "./tool.ts";

export const openFile = defineTool({
  name: "open_file",
  description: "Show a file to the user",
  parameters: {
    path: { type: "string", required: true, path: "existing" },
    line: { type: "integer" },
  },
  access: "read",
  readOnly: true,

  async run(context, { path, line }) {
    const target = await permitRead(context, path);
    if (!statFile(target)) throw await notFound(context, target);
    const wanted = line !== undefined && line > 0 ? line : undefined;
    const place = wanted ? `${target.shown}:${wanted}` : target.shown;
    if (!context.editor) return `There is no editor to open it in. Name ${place} in your answer instead.`;
    await context.editor.open(target.real, wanted);
    return `Opened ${place} for the user. To see it yourself, use read_file.`;
  },
});
