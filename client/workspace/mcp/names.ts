// An MCP tool is mcp__SERVER__TOOL in rules, hooks, approvals and calls.

/** The one listed tool, through which the model finds and calls the others. */
export const gatewayName = "mcp";

export const maxServerNameLength = 64;
const maxToolNameLength = 128;

/** Two underscores end a server's name, so that no server can pass for a tool of another. */
export function serverName(given: string): string {
  return given.replace(/[^A-Za-z0-9-]+/g, "_").replace(/^_|_$/g, "");
}

export function fullName(server: string, tool: string): string {
  return `mcp__${server}__${tool.replace(/[^\w-]/g, "_").slice(0, maxToolNameLength)}`;
}

/** Undefined for a name that is not that of a server's tool. */
export function serverOf(name: string): string | undefined {
  return /^mcp__([\w-]+?)__[\w-]+$/.exec(name)?.[1];
}

export function isMcpPattern(text: string): boolean {
  return /^mcp(__[\w*-]+)?$/.test(text);
}

/** `mcp` stands for every tool, `mcp__SERVER` for all of one server's, and a star for any part of a name. */
export function coversMcp(pattern: string, name: string): boolean {
  const everything = pattern === gatewayName || pattern === "mcp__*";
  if (name === gatewayName) return everything;
  const whole = pattern.slice("mcp__".length).includes("__") ? pattern : `${pattern}__*`;
  return new RegExp(`^${(everything ? "mcp__*" : whole).replace(/\*+/g, ".*")}$`).test(name);
}
