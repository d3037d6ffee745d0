import type { AgentDefinition, CommandDefinition } from "../claude/definitions.ts";
import { expandTemplate } from "../claude/expand.ts";
import { ToolError } from "../errors.ts";
import type { ToolContext } from "./context.ts";
import { defineTool, type ToolReply } from "./tool.ts";

/** Answers with an agent's brief, which the host then runs, or with the text of a command. */
export const task = defineTool({
  name: "task",
  description: "Give a task to an agent and get its report. The agent sees only your prompt. Agents:",
  parameters: {
    agent: { type: "string", required: true },
    prompt: { type: "string", required: true },
  },
  access: "agent",
  claudeNames: ["Task", "Agent"],

  async run(context, args) {
    const { project, policy } = context;
    const name = args.agent.normalize();
    const agent = project.agent(name);
    const command = name.startsWith("/") ? project.command(name.slice(1)) : undefined;
    const question = policy.named("task", name);
    if (question && (agent || command)) await context.ask(question, { command: `${name}: ${args.prompt}` });
    if (agent) return brief(context, agent, args.prompt);
    if (command) return invoke(context, command, args.prompt);
    const known = project.tasks.map((each) => each.name).join(", ");
    const unknown = `There is no agent ${JSON.stringify(name.slice(0, 100))}.`;
    throw new ToolError(known ? `${unknown} Use one of: ${known}.` : `${unknown} This project has none.`);
  },
});

function brief({ policy, offeredTools }: ToolContext, agent: AgentDefinition, request: string): ToolReply {
  if (request.trim() === "")
    throw new ToolError("prompt is empty. The agent knows only what you write there.");
  const { name, model, writeLimit } = agent;
  const own = policy.with(agent.rules);
  const tools = agent.tools.filter((tool) => offeredTools.includes(tool) && !own.ban(tool));
  const limit = writeLimit?.patterns.length
    ? `\n\nYou can write only to: ${writeLimit.patterns.join(", ")}`
    : "";
  return { status: "ok", output: "", brief: { agent: name, prompt: agent.prompt + limit, tools, model } };
}

function invoke({ project, order }: ToolContext, command: CommandDefinition, args: string): string {
  if (!command.forModel) throw new ToolError(`Refused: only the user can start /${command.name}.`, "refused");
  project.turns.noteInvoked(order, command.name);
  return expandTemplate(command.template, args);
}
