import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { attempt, ToolError } from "../errors.ts";
import { listPaths } from "./shared/listing.ts";
import { notFound } from "./shared/near-paths.ts";
import { permitRead } from "./shared/permit.ts";
import { defineTool } from "./tool.ts";

export const listDir = defineTool({
  name: "list_dir",
  description: "List a folder",
  parameters: {
    path: { type: "string", path: "existing" },
  },
  access: "read",
  readOnly: true,
  claudeNames: ["LS"],
  comesWith: ["Read", "Glob"],

  async run(context, { path = "." }) {
    const { boundary, policy } = context;
    const target = await permitRead(context, path);
    const stats = attempt(() => statSync(target.real));
    if (!stats) throw await notFound(context, target, "List its parent folder.");
    if (!stats.isDirectory()) throw new ToolError(`${target.shown} is a file. Use read_file.`);
    const names = (await readdir(target.real, { withFileTypes: true }))
      .filter(({ name }) => !policy.denies(boundary.locate(join(target.real, name)), "list_dir"))
      .map((entry) => {
        const leadsToFolder =
          entry.isSymbolicLink() && attempt(() => statSync(join(target.real, entry.name)).isDirectory());
        return entry.name + (entry.isDirectory() || leadsToFolder ? "/" : "");
      });
    return listPaths(names.sort(), "Use glob with a pattern for the rest.") || "[The folder is empty.]";
  },
});
