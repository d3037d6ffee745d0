import type { Command } from "../../link/protocol.gen.ts";
import type { WriteLimit } from "../access/policy.ts";
import type { Rule, RuleSet } from "../access/rules.ts";
import type { ServerDefinition } from "../mcp/types.ts";
import type { Awaiting, Problem } from "./types.ts";

export const hookEvents = ["PreToolUse", "PostToolUse", "SessionStart"] as const;

export type HookEvent = (typeof hookEvents)[number];

export interface Hook {
  event: HookEvent;
  matcher: string;
  /** From `if`: the hook runs only for a call that one of these rules would bind. */
  condition?: Rule[];
  command: string;
  timeoutSeconds: number;
  path: string;
  line: number;
}

/** What one file says. Its hooks, its servers and its allow rules hold only once it is accepted. */
export interface Definition {
  path: string;
  rules: RuleSet;
  /** Set for settings whose restrictions cannot be read. It refuses every call, of any tool. */
  unreadable?: true;
  hooks: Hook[];
  servers?: ServerDefinition[];
  /** It is one of the user's own files, outside the project, and needs no acceptance. */
  own?: boolean;
}

export interface AgentDefinition extends Definition {
  name: string;
  description: string;
  prompt: string;
  model?: string;
  tools: string[];
  /** The patterns of the MCP tools that it may use, if `tools` holds mcp. */
  mcpTools: string[];
  writeLimit?: WriteLimit;
}

export interface CommandDefinition extends Definition, Command {
  forPeople: boolean;
  forModel: boolean;
  /** Set for a skill. */
  skillFolder?: string;
}

/** All that accepting one file covers. */
export interface Seal extends Awaiting {
  path: string;
  /** The matchers of its PreToolUse hooks. */
  guards: string[];
}

export interface Definitions {
  settings: Definition[];
  agents: AgentDefinition[];
  commands: CommandDefinition[];
  serverLists: Definition[];
  seals: Seal[];
  problems: Problem[];
}

export function noDefinitions(): Definitions {
  return { settings: [], agents: [], commands: [], serverLists: [], seals: [], problems: [] };
}
