import type { Outcome } from "../../types.ts";
import type { ToolContext } from "../context.ts";
import type { Tool } from "../tool.ts";
import { readArguments } from "./arguments.ts";
import { withHooks } from "./hooks.ts";

/** What every call goes through: the rules that ban a tool, the check of its arguments, and the project's hooks. */
export async function callTool(tool: Tool, context: ToolContext): Promise<Outcome> {
  context.policy.use(tool.name);
  const { args, unknown } = readArguments(tool, context.order.args);
  const outcome = await withHooks(context, args, async (checked) => {
    const reply = await tool.run(checked, args);
    return typeof reply === "string" ? { status: "ok", output: reply } : reply;
  });
  if (unknown.length === 0) return outcome;
  return {
    ...outcome,
    output: `${outcome.output}\n[Ignored, as ${tool.name} has no such argument: ${unknown.join(", ").slice(0, 200)}.]`,
  };
}
