// Claude Code's names for tools, and its permission rules, in our terms.

import type { ProblemError } from "../../link/wording.ts";
import { compileRule, type Effect, type Rule } from "../access/rules.ts";
import { changesThings, type ToolTraits } from "../access/traits.ts";
import { isMcpPattern } from "../mcp/names.ts";
import { claudeProblem } from "./problems.ts";

/** Our tools for a name of either kind: the tool itself, then those that come with it. WebSearch has none. */
export function toolsFor(name: string, tools: ToolTraits[]): ToolTraits[] {
  return [
    ...tools.filter((tool) => tool.name === name || tool.claudeNames?.includes(name)),
    ...tools.filter((tool) => tool.comesWith?.includes(name)),
  ];
}

/** The names by which a hook knows one of our tools. It is told the first. Typing into a command can run one. */
export function hookNames(tool: ToolTraits): string[] {
  return [...(tool.claudeNames ?? (changesThings(tool) ? (tool.comesWith ?? []) : [])), tool.name];
}

export function splitRule(text: string): { name: string; pattern?: string } {
  const [, name, pattern] = /^([\w*.-]+)(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!name) throw claudeProblem("claude_rule_unreadable", { rule: text });
  return { name, pattern: /^\s*(:?\*)?\s*$/.test(pattern ?? "") ? undefined : pattern?.trim() };
}

/** Returns why not, for a rule that can have no effect here. Throws for one that cannot be read. */
export function translateRule(
  text: string,
  effect: Effect,
  file: string,
  tools: ToolTraits[],
): Rule[] | ProblemError {
  const { name, pattern } = splitRule(text);
  // Claude Code writes an underscore for each other sign in a server's name.
  const mcpName = name.replaceAll(".", "_");
  if (isMcpPattern(mcpName)) {
    if (pattern && effect === "allow") return claudeProblem("claude_rule_pattern", { rule: text });
    return [{ ...compileRule(mcpName, effect, tools), text, file }];
  }
  const [tool, ...companions] = toolsFor(name, tools);
  if (!tool) return claudeProblem("claude_rule_no_tool", { effect, rule: text, tool: name });
  // No other call asks, apart from the reading of a secret.
  const asks = changesThings(tool) || tool.access === "web" || (pattern && tool.name === "read_file");
  if (effect === "allow" && !asks) return [];
  if (effect === "allow" && tool.access !== "command" && /^(\/\/|~)/.test(pattern ?? ""))
    return claudeProblem("claude_rule_outside", { rule: text });
  const names = [tool.name];
  if (name === "Edit") names.push("write_file");
  if (effect !== "allow") names.push(...companions.filter(changesThings).map((companion) => companion.name));
  const ours = pattern && name !== tool.name ? translatePattern(tool, pattern) : pattern;
  return names.map((each) => ({
    ...compileRule(ours ? `${each}(${ours})` : each, effect, tools),
    text,
    file,
  }));
}

function translatePattern({ name, access }: ToolTraits, pattern: string): string {
  // Their last star spans words, even when it is joined to one. `:*` is an older spelling of ` *`.
  if (access === "command") return pattern.replace(/:\*$/, " *").replace(/(?<=\S)\*$/, "* *");
  if (access === "agent") return pattern;
  if (access === "skill") return pattern.replace(/^\/|[: ].*\*$| .*/g, "");
  if (access === "web") return pattern.replace(/^domain:\s*|^https?:\/\/|\/.*$/g, "");
  if (pattern.startsWith("//")) return pattern.slice(1);
  if (pattern.startsWith("/")) return `.${pattern}`;
  if (/\/./.test(pattern)) return pattern.replace(/^\$HOME\//, "~/");
  // A restriction matches at any depth already, and a rule that allows a read has to name its file.
  return name === "read_file" ? pattern : `**/${pattern}`;
}
