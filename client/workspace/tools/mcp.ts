// The listed tool that finds MCP tools, and the calls of those tools. The host turns a call of the listed tool
// that names one of them into a call of that name.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { attempt, ToolError } from "../errors.ts";
import { expandHome } from "../files/paths.ts";
import { firstBytes } from "../files/text.ts";
import { textsIn } from "../mcp/arguments.ts";
import { argumentsFor, search, signature } from "../mcp/catalogue.ts";
import type { Connection } from "../mcp/connection.ts";
import { commandLine, describeStart } from "../mcp/describe.ts";
import { gatewayName, serverOf } from "../mcp/names.ts";
import { outcomeOf } from "../mcp/results.ts";
import type { ProgramAddress, RemoteTool, ServerDefinition } from "../mcp/types.ts";
import { filledAddress } from "../mcp/variables.ts";
import { holdsSecret } from "../secrets/content.ts";
import { recordingChanges } from "../undo/command-changes.ts";
import type { ToolContext } from "./context.ts";
import { defineTool, type Tool } from "./tool.ts";

const maxListedNameBytes = 300;
const maxPathLength = 4096;

type Setting = Pick<ToolContext, "project" | "policy">;

const usableServers = ({ project, policy }: Setting) =>
  project.servers.filter(({ name }) => !policy.ban(`mcp__${name}__*`));

const usableTools = ({ project, policy, order }: ToolContext, tools: RemoteTool[]) =>
  tools.filter(({ name }) => !policy.ban(name) && project.mayUse(order.agent, name));

const serverNames = (setting: Setting) =>
  usableServers(setting)
    .map(({ name }) => name)
    .join(", ");

export const mcp = defineTool({
  name: gatewayName,
  description:
    "Use MCP servers. First give search, to find their tools. Then give tool and arguments, to run one. Servers: ",
  parameters: {
    search: { type: "string", description: "What you want to do" },
    tool: { type: "string" },
    arguments: { type: "object" },
  },
  access: "mcp",

  // Only the files decide this text, so no server can cost the model its cache by starting, failing or changing.
  listing: (setting) => firstBytes(serverNames(setting), maxListedNameBytes) || undefined,

  async run(context, { search: words = "", tool = "" }) {
    const { signal } = context;
    const query = `${words} ${tool}`;
    const connecting: Promise<RemoteTool[]>[] = [];
    const failures: string[] = [];
    const note = (error: Error) => {
      failures.push(`[${error.message.trim()}]`);
      return [];
    };
    for (const server of usableServers(context)) {
      // One call asks one question at a time.
      if ((await permitStart(context, server).catch(note)) === undefined)
        connecting.push(
          context.mcp
            .connect(server, signal)
            .then((open) => open.tools(signal, true))
            .catch(note),
        );
    }
    const all = (await Promise.all(connecting)).flat();
    signal.throwIfAborted();
    const tools = usableTools(context, all);
    if (tools.length === 0) throw new ToolError(["No MCP tool is available.", ...failures].join("\n"));
    return [...failures, search(tools, query)].join("\n");
  },
});

/** The tool that a name of the form mcp__SERVER__TOOL stands for. Its server may turn out to have no such tool. */
export function mcpTool(name: string): Tool | undefined {
  if (!serverOf(name)) return undefined;
  return { name, description: "", parameters: {}, access: "mcp", takesAnyArguments: true, run: callServer };
}

async function callServer(context: ToolContext, given: unknown) {
  const { order, policy, boundary, signal } = context;
  const server = usableServers(context).find(({ name }) => name === serverOf(order.name));
  if (!server) {
    const names = serverNames(context);
    const known = names ? `The servers are: ${names}.` : "None is set up and accepted here.";
    throw new ToolError(`There is no MCP server ${serverOf(order.name)}. ${known}`);
  }
  await permitStart(context, server);
  const tool = await findTool(context, await context.mcp.connect(server, signal));
  const args = argumentsFor(tool, given);
  const question = policy.mcp(
    order.name,
    textsIn(args).some((text) => isSensitive(context, text)),
  );
  if (question) {
    const { stringify } = await import("yaml");
    const shown =
      Object.keys(args).length > 0 ? `\n\n${stringify(args, { lineWidth: 0 }).replace(/\n$/, "")}` : "";
    await context.ask(question, { command: order.name + shown });
    // The server may have ended, or lost its acceptance, during the wait.
    await context.project.reload();
    await permitStart(context, server);
  }
  const connection = await context.mcp.connect(server, signal);
  return recordingChanges(context, { command: order.name, cwd: boundary.folders[0] }, async () => {
    try {
      const outcome = await outcomeOf(await connection.call(tool, args, signal), context);
      if (connection.credentials.areIn(outcome.output)) outcome.secret = true;
      const isMisused = outcome.status === "error" && /-32602|validation/i.test(outcome.output);
      return isMisused
        ? { ...outcome, output: `${outcome.output}\nThe tool is:\n${signature(tool)}` }
        : outcome;
    } catch (error) {
      // An outcome, unlike an error, lets Undo record what the server changed before it failed.
      if (signal.aborted) return { status: "cancelled", output: "Stopped by the user." };
      const doubt = connection.isClosed ? " The call may have partly taken effect." : "";
      return { status: "error", output: (error as Error).message + doubt };
    }
  });
}

async function findTool(context: ToolContext, connection: Connection): Promise<RemoteTool> {
  const { order, signal } = context;
  const isNamed = ({ name }: RemoteTool) => name === order.name;
  const known = (await connection.tools(signal)).find(isNamed);
  if (known) return known;
  const tools = await connection.tools(signal, true);
  const tool = tools.find(isNamed);
  if (tool) return tool;
  throw new ToolError(`There is no tool ${order.name}.\n${search(usableTools(context, tools), order.name)}`);
}

/**
 * In auto mode the model changes files unseen, and a server that starts among those files would run them outside
 * the sandbox. Such a start asks, unless a rule of the user's own names its command as unconfined, or names the
 * server while the conversation has changed nothing.
 */
async function permitStart(context: ToolContext, server: ServerDefinition): Promise<undefined> {
  const { policy, boundary, mode, order } = context;
  if (mode !== "auto" || context.mcp.isRunning(server)) return;
  const address = filledAddress(server, boundary.folders[0]);
  if (address.type !== "stdio" || (server.own && !namesWorkspace(context, address))) return;
  const isAllowed =
    (policy.namesServer(server.name) && !context.mayHaveChangedFiles()) ||
    (await policy.unconfines(commandLine(address), boundary.resolve(".")));
  if (isAllowed && !order.guessed) return;
  await context.ask({ reason: "unconfined" }, { command: describeStart(server) });
}

/** Whether an entry of the user's own leads into the workspace: in full, from the home folder, or through a link. */
function namesWorkspace({ boundary }: ToolContext, address: ProgramAddress): boolean {
  const { command, args, env, cwd = ".", envFile = "." } = address;
  const start = resolve(homedir(), expandHome(cwd));
  return [".", command, ...args, envFile, ...Object.values(env)].some(
    (word) =>
      boundary.folders.some((folder) => word.includes(folder)) ||
      attempt(() => boundary.resolve(resolve(start, expandHome(word))).folder),
  );
}

/** No rule on files binds a server, so a call that carries a secret, or names a guarded file, always asks. */
function isSensitive(context: ToolContext, value: string): boolean {
  if (holdsSecret(value)) return true;
  if (value.length > maxPathLength || value.includes("\n")) return false;
  const target = attempt(() => context.boundary.resolve(value));
  // Most texts are no paths, so one counts only if it names a file, or has the form of a path.
  return (
    target !== undefined &&
    (existsSync(target.real) || /^\S*[./]\S*$/.test(value) || value.startsWith(`${target.folder}`)) &&
    context.policy.guards(target)
  );
}
