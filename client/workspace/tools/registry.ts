import type { ToolTraits } from "../access/traits.ts";
import type { ToolContext } from "./context.ts";
import { editFile } from "./edit-file.ts";
import { getActiveEditor } from "./get-active-editor.ts";
import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { listDir } from "./list-dir.ts";
import { mcp, mcpTool } from "./mcp.ts";
import { openFile } from "./open-file.ts";
import { readFile } from "./read-file.ts";
import { readOutput } from "./read-output.ts";
import { runCommand } from "./run-command.ts";
import { sendInput } from "./send-input.ts";
import { skill } from "./skill.ts";
import { task } from "./task.ts";
import type { Tool } from "./tool.ts";
import { webFetch } from "./web-fetch.ts";
import { writeFile } from "./write-file.ts";

/** The tools that run here, in the order in which the model is told of them. */
export const tools: Tool[] = [
  readFile,
  writeFile,
  editFile,
  listDir,
  glob,
  grep,
  runCommand,
  getActiveEditor,
  openFile,
  readOutput,
  sendInput,
  webFetch,
  skill,
  mcp,
  task,
];

export function findTool(name: string): Tool | undefined {
  return tools.find((tool) => tool.name === name) ?? mcpTool(name);
}

/** The tools as one workspace describes them. */
export function listedTools(setting: Pick<ToolContext, "project" | "policy">): Tool[] {
  return tools.flatMap((tool) => {
    if (!tool.listing) return tool;
    const listing = setting.policy.ban(tool.name) ? undefined : tool.listing(setting);
    return listing === undefined ? [] : { ...tool, description: tool.description + listing };
  });
}

/** The host runs these. One that is `optional` is offered only if the client's options name it. */
export const hostTools: (ToolTraits & { optional?: true })[] = [
  { name: "search_codebase", access: "none", optional: true, comesWith: ["Grep"] },
  { name: "ask_user", access: "none", optional: true, claudeNames: ["AskUserQuestion"] },
  { name: "set_todos", access: "none", claudeNames: ["TodoWrite"] },
];

/** All that a rule or an agent may name. */
export const allTools: ToolTraits[] = [...tools, ...hostTools];
