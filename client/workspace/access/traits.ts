/** What rules, plan mode, agents and hooks need to know of a tool. */
export interface ToolTraits {
  name: string;
  /**
   * What a call needs the right to do. The pattern of a rule names a path for `read` and `write`, a command
   * for `command`, a host for `web`, and a name for `agent` and `skill`. A rule for `mcp` has no pattern.
   * With `none`, no call asks, and a rule can only deny the tool.
   */
  access: "read" | "write" | "command" | "mcp" | "web" | "agent" | "skill" | "none";
  /** Claude Code's names for the tool. Hooks are told the first. */
  claudeNames?: string[];
  /** Claude Code's names for other tools that bring this one along in an agent's list of tools. */
  comesWith?: string[];
}

/** Such calls ask by default, run one at a time within a conversation, and never run in plan mode. */
export function changesThings({ access }: ToolTraits): boolean {
  return access === "write" || access === "command" || access === "mcp";
}
