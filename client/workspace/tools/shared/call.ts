import { attempt } from "../../errors.ts";
import { instructionsAbove } from "../../instructions.ts";
import type { Outcome } from "../../types.ts";
import type { ToolContext } from "../context.ts";
import { readFile } from "../read-file.ts";
import type { Tool } from "../tool.ts";
import { readArguments } from "./arguments.ts";
import { withHooks } from "./hooks.ts";
import { mendPath } from "./near-paths.ts";

/** What every call goes through: the rules that ban a tool, the check and repair of its arguments, and the project's hooks. */
export async function callTool(tool: Tool, context: ToolContext): Promise<Outcome> {
  context.policy.use(tool.name);
  const { args, unknown } = readArguments(tool, context.order.args);
  const notes: string[] = [];
  for (const [name, { path: kind }] of Object.entries(tool.parameters)) {
    const given = args[name];
    const meant = kind && typeof given === "string" && (await mendPath(context, given, kind));
    if (!meant) continue;
    args[name] = meant;
    notes.push(`There is no ${given}, so ${meant} was used.`);
  }
  if (unknown.length > 0)
    notes.push(`Ignored, as ${tool.name} has no such argument: ${unknown.join(", ").slice(0, 200)}.`);
  const outcome = await withHooks(context, args, async (checked) => {
    const reply = await tool.run(checked, args);
    return typeof reply === "string" ? { status: "ok", output: reply } : reply;
  });
  const told = { ...outcome, ...nestedInstructions(tool, context, args.path) };
  return notes.length > 0 ? { ...told, output: `${told.output}\n[${notes.join(" ")}]` } : told;
}

/** They go with every call on a file, since only the host knows whether the model still has them. */
function nestedInstructions(tool: Tool, { boundary, policy, editor }: ToolContext, path: unknown) {
  if (typeof path !== "string" || (tool !== readFile && tool.access !== "write")) return undefined;
  const instructions = attempt(() => instructionsAbove(boundary.resolve(path), boundary, policy, editor));
  return instructions?.length ? { instructions } : undefined;
}
