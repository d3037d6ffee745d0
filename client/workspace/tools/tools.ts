import type { ToolArgs } from "../../link/protocol.gen.ts";
import { withHooks } from "../claude/call-hooks.ts";
import { ToolError } from "../errors.ts";
import { commandTools } from "../rules.ts";
import type { Outcome } from "../types.ts";
import { readArguments } from "./arguments.ts";
import { editFile, writeFile } from "./change-file.ts";
import { readOutput, runCommand, sendInput } from "./commands.ts";
import type { ToolContext, ToolReply } from "./context.ts";
import { getActiveEditor, openFile } from "./editor.ts";
import { grep } from "./grep.ts";
import { glob, listDir } from "./listing.ts";
import { readFile } from "./read-file.ts";
import { task } from "./task.ts";

type ToolName = Exclude<keyof ToolArgs, "search_codebase" | "ask_user">;

const tools: { [Name in ToolName]: (context: ToolContext, args: ToolArgs[Name]) => Promise<ToolReply> } = {
  read_file: readFile,
  write_file: writeFile,
  edit_file: editFile,
  list_dir: listDir,
  glob,
  grep,
  run_command: runCommand,
  get_active_editor: getActiveEditor,
  open_file: openFile,
  read_output: readOutput,
  send_input: sendInput,
  task,
};

/** The tools of every workspace. Only one with agents has task too. */
export const toolNames = Object.keys(tools).filter((name) => name !== "task");

/** These run one at a time within a conversation, and never in plan mode. */
export const changingTools = ["write_file", "edit_file", ...commandTools];

export function runTool(context: ToolContext): Promise<Outcome> {
  const { name } = context.order;
  if (Object.hasOwn(tools, name)) return runKnown(name as ToolName, context);
  throw new ToolError(
    `There is no tool ${JSON.stringify(name.slice(0, 100))}. The tools are ${toolNames.join(", ")}.`,
  );
}

async function runKnown<Name extends ToolName>(name: Name, context: ToolContext): Promise<Outcome> {
  context.policy.use(name);
  const { args, unknown } = readArguments(name, context.order.args);
  const outcome = await withHooks(context, args, async (checked) => {
    const reply = await tools[name](checked, args);
    return typeof reply === "string" ? { status: "ok", output: reply } : reply;
  });
  if (unknown.length === 0) return outcome;
  return {
    ...outcome,
    output: `${outcome.output}\n[Ignored, as ${name} has no such argument: ${unknown.join(", ").slice(0, 200)}.]`,
  };
}
