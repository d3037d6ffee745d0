// The listed tool that finds MCP tools, and the calls of those tools. The host turns a call of the listed tool
// that names one of them into a call of that name.

import { existsSync } from "node:fs";
import { attempt, ToolError } from "../errors.ts";
import { firstBytes } from "../files/text.ts";
import { argumentsFor, search, signature } from "../mcp/catalogue.ts";
import type { Connection } from "../mcp/connection.ts";
import { commandLine, describeStart } from "../mcp/describe.ts";
import { gatewayName, serverOf } from "../mcp/names.ts";
import { outcomeOf } from "../mcp/results.ts";
import type { RemoteTool, ServerDefinition } from "../mcp/types.ts";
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
  listing(setting) {
    const names = usableServers(setting)
      .map(({ name }) => name)
      .join(", ");
    return names ? firstBytes(names, maxListedNameBytes) : undefined;
  },

  async run(context, { search: words = "", tool = "" }) {
    const { policy, project, order, signal } = context;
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
    const tools = all.filter(({ name }) => !policy.ban(name) && project.mayUse(order.agent, name));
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
    const names = usableServers(context)
      .map(({ name }) => name)
      .join(", ");
    const known = names ? `The servers are: ${names}.` : "None is set up and accepted here.";
    throw new ToolError(`There is no MCP server ${serverOf(order.name)}. ${known}`);
  }
  await permitStart(context, server);
  const tool = await findTool(context, await context.mcp.connect(server, signal));
  const args = argumentsFor(tool, given);
  const question = policy.mcp(order.name, needsAnEye(context, args));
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

async function findTool({ order, policy, signal }: ToolContext, connection: Connection): Promise<RemoteTool> {
  const isNamed = ({ name }: RemoteTool) => name === order.name;
  const known = (await connection.tools(signal)).find(isNamed);
  if (known) return known;
  const tools = await connection.tools(signal, true);
  const tool = tools.find(isNamed);
  if (tool) return tool;
  const others = tools.filter(({ name }) => !policy.ban(name));
  throw new ToolError(`There is no tool ${order.name}.\n${search(others, order.name)}`);
}

/**
 * In auto mode the model changes files unseen, and a server that starts among those files would run them outside
 * the sandbox. Such a start asks, unless a rule of the user's own names the server or its command.
 */
async function permitStart(context: ToolContext, server: ServerDefinition): Promise<undefined> {
  const { policy, boundary, mode } = context;
  if (mode !== "auto" || context.mcp.isRunning(server) || policy.namesServer(server.name)) return;
  const address = filledAddress(server, boundary.folders[0]);
  if (address.type !== "stdio") return;
  const { command, args, cwd = "", envFile = "" } = address;
  const namesWorkspace = [command, ...args, cwd, envFile].some((word) =>
    boundary.folders.some((folder) => word.includes(folder)),
  );
  if (server.own && !namesWorkspace) return;
  if (await policy.unconfines(commandLine(address), boundary.resolve("."))) return;
  await context.ask({ reason: "unconfined" }, { command: describeStart(server) });
}

/** No rule on files binds a server, so a call that carries a secret, or names a guarded file, always asks. */
function needsAnEye(context: ToolContext, value: unknown): boolean {
  if (typeof value === "object") return Object.values(value ?? {}).some((item) => needsAnEye(context, item));
  if (typeof value !== "string") return false;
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
