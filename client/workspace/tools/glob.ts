import { isAbsolute, join } from "node:path";
import { ToolError } from "../errors.ts";
import { expandHome, withSlashes } from "../files/paths.ts";
import { maxProjectFiles } from "../limits.ts";
import { Pace } from "../pace.ts";
import { filesIn, globMatcher, listPaths, searchedFolders } from "./shared/listing.ts";
import { mendPath } from "./shared/near-paths.ts";
import { defineTool } from "./tool.ts";

export const glob = defineTool({
  name: "glob",
  description: "Find files by name, e.g. **/*.ts",
  parameters: {
    pattern: { type: "string", required: true },
    path: { type: "string", path: "existing" },
  },
  access: "read",
  readOnly: true,
  claudeNames: ["Glob"],

  async run(context, { pattern, path = "" }) {
    if (pattern.trim() === "") throw new ToolError("pattern is empty. Give one such as **/*.ts.");
    const { base, rest } = splitPattern(withSlashes(expandHome(pattern)));
    // A bare name is sought at any depth, as models expect.
    const matches = globMatcher(base === "" ? rest : `./${rest}`);
    const start = path === "" || isAbsolute(base) ? base : join(path, base);
    const names: string[] = [];
    let truncated = false;
    for (const folder of await searchedFolders(context, (await mendPath(context, start, "exact")) ?? start)) {
      const found = await filesIn(folder, { signal: context.signal });
      truncated ||= found.truncated;
      const pace = new Pace(context.signal);
      for (const file of found.files) {
        if (pace.due) await pace.rest();
        const target = matches(file) ? context.boundary.locate(join(folder.real, file)) : undefined;
        if (target && !context.policy.hides(target, "glob")) names.push(target.shown);
      }
    }
    const listed =
      listPaths(names, "Narrow the pattern for the rest.") || "[No files match. Ignored files are left out.]";
    return truncated
      ? `${listed}\n[Only the first ${maxProjectFiles} files were looked at. Name a folder.]`
      : listed;
  },
});

/** Separates the folder that a pattern starts with, so that only that folder is walked. */
function splitPattern(pattern: string): { base: string; rest: string } {
  const base = /^[^*?[{!\\]*\//.exec(pattern)?.[0] ?? "";
  return { base, rest: pattern.slice(base.length) || "**" };
}
