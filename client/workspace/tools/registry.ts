import type { ToolTraits } from "../access/traits.ts";
import { editFile } from "./edit-file.ts";
import { getActiveEditor } from "./get-active-editor.ts";
import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { listDir } from "./list-dir.ts";
import { openFile } from "./open-file.ts";
import { readFile } from "./read-file.ts";
import { readOutput } from "./read-output.ts";
import { runCommand } from "./run-command.ts";
import { sendInput } from "./send-input.ts";
import { task } from "./task.ts";
import type { Tool } from "./tool.ts";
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
  task,
];

/** The host runs these. One that is `optional` is offered only if the client's options name it. */
export const hostTools: (ToolTraits & { optional?: true })[] = [
  { name: "search_codebase", access: "none", optional: true, comesWith: ["Grep"] },
  { name: "ask_user", access: "none", optional: true, claudeNames: ["AskUserQuestion"] },
  { name: "set_todos", access: "none", claudeNames: ["TodoWrite"] },
];

/** All that a rule or an agent may name. */
export const allTools: ToolTraits[] = [...tools, ...hostTools];
