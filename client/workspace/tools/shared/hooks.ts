// Runs a call between its PreToolUse and PostToolUse hooks.

import { askEveryTime } from "../../access/rules.ts";
import type { Hook, HookEvent } from "../../claude/definitions.ts";
import { matches, type Verdict } from "../../claude/hooks.ts";
import { hookNames } from "../../claude/vocabulary.ts";
import { ToolError } from "../../errors.ts";
import { gatewayName } from "../../mcp/names.ts";
import type { Outcome } from "../../types.ts";
import { fingerprintAt } from "../../undo/version.ts";
import type { ToolContext } from "../context.ts";

type AnyArgs = Record<string, unknown>;

export async function withHooks(
  context: ToolContext,
  args: AnyArgs,
  run: (context: ToolContext) => Promise<Outcome>,
): Promise<Outcome> {
  const { order, tool } = context;
  if (tool.access === "agent" && order.report !== undefined) return afterTask(context, args, order.report);
  const before = await consult("PreToolUse", context, args);
  if (before.objection)
    throw new ToolError(`Refused by a hook of the project. ${before.objection}`, "refused");
  const outcome = await run(before.ask || hasLapsedGuard(context) ? await asking(context, args) : context);
  if (outcome.brief) {
    const wantsReport = matching("PostToolUse", context).length > 0 || undefined;
    return { ...outcome, brief: { ...outcome.brief, wantsReport } };
  }
  // The call has had its effect, so nothing may hide its outcome.
  const after: Verdict =
    outcome.status === "ok" ? await afterCall(context, args, outcome).catch(() => ({})) : {};
  return { ...outcome, output: outcome.output + remarks([before.context, after.objection, after.context]) };
}

/** Whether a hook would have a say before the call. */
export function isHooked(context: ToolContext): boolean {
  return matching("PreToolUse", context).length > 0 || hasLapsedGuard(context);
}

/** Whether the hooks would let the call run without asking. */
export async function hooksAllow(context: ToolContext, args: AnyArgs): Promise<boolean> {
  const { objection, ask } = await consult("PreToolUse", context, args);
  return !objection && !ask && !hasLapsedGuard(context);
}

/** Changing a guard's script must not be a way around it. */
function hasLapsedGuard({ project, order, tool }: ToolContext): boolean {
  return project.lapsedGuards(order.agent).some((matcher) => matches(matcher, hookNames(tool)));
}

/** The host shows an agent's report in a call of its own, and adds that call's output to the report. */
async function afterTask(context: ToolContext, args: AnyArgs, text: string): Promise<Outcome> {
  const response = { status: "completed", content: [{ type: "text", text }] };
  const order = { ...context.order, id: context.order.id.replace(/\/report$/, "") };
  const verdict = await consult("PostToolUse", { ...context, order }, args, response);
  return { status: "ok", output: remarks([verdict.objection, verdict.context]) };
}

function remarks(notes: (string | undefined)[]): string {
  const text = notes.filter(Boolean).join("\n");
  return text && `\n[From the project's hooks:]\n${text}`;
}

function matching(event: HookEvent, { project, order, tool }: ToolContext): Hook[] {
  return project.hooks(event, order.agent).filter(({ matcher }) => matches(matcher, hookNames(tool)));
}

async function asking(context: ToolContext, args: AnyArgs): Promise<ToolContext> {
  const { name, access } = context.tool;
  // Such a call has no path or command that an ask rule could catch.
  if (access === "agent" || access === "none" || name === gatewayName)
    await context.ask({ reason: "command" }, { command: `${name} ${JSON.stringify(args)}` });
  return { ...context, policy: context.policy.with({ ask: [askEveryTime(context.tool)] }) };
}

async function afterCall(
  context: ToolContext,
  args: AnyArgs,
  { output, changes = [] }: Outcome,
): Promise<Verdict> {
  const { project, order, boundary } = context;
  if (project.hooks("PostToolUse", order.agent).length === 0) return {};
  // The call may have changed a hook's script, which is then no longer the accepted one.
  await project.reload();
  const written = changes.map(({ path }) => boundary.resolve(path).real);
  const fingerprints = written.map(fingerprintAt);
  const response = { success: true, filePath: written[0], stdout: output, stderr: "" };
  const verdict = await consult("PostToolUse", context, args, response);
  // What a formatter did belongs to the turn, so Undo need not ask about it.
  for (const [i, path] of written.entries()) {
    const after = fingerprintAt(path);
    if (after !== fingerprints[i]) context.journal().record({ path, before: undefined, after });
  }
  return verdict;
}

async function consult(
  event: HookEvent,
  context: ToolContext,
  args: AnyArgs,
  response?: object,
): Promise<Verdict> {
  const { project, order, signal, sandbox, policy } = context;
  const hooks: Hook[] = [];
  for (const hook of matching(event, context))
    if (!hook.condition || (await policy.wouldBind(hook.condition, context.tool.name, args)))
      hooks.push(hook);
  if (hooks.length === 0) return {};
  const input = {
    session_id: order.conversation,
    permission_mode: order.plan ? "plan" : "default",
    agent_id: order.agent,
    agent_type: order.agent,
    tool_name: hookNames(context.tool)[0],
    tool_input: toolInput(context, args),
    tool_response: response,
    tool_use_id: order.id,
  };
  return project.runner.run(hooks, input, signal, ({ command }) =>
    sandbox.confineHook(order.conversation, policy, command),
  );
}

/** The arguments under the names that hooks expect. A path is the real one, so that no link misleads a hook. */
function toolInput({ order, boundary, tool }: ToolContext, args: AnyArgs): object {
  if (tool.access === "mcp") return args;
  const { path, timeout_seconds, background, case_insensitive, context, agent, text, ...same } = args;
  const real = typeof path === "string" ? boundary.resolve(path).real : undefined;
  return {
    ...same,
    [order.name.endsWith("_file") ? "file_path" : "path"]: real,
    command: order.name === "send_input" ? text : same.command,
    timeout: timeout_seconds && Number(timeout_seconds) * 1000,
    run_in_background: background,
    "-i": case_insensitive,
    "-C": context,
    subagent_type: agent,
    skill: tool.access === "skill" ? same.name : undefined,
  };
}
