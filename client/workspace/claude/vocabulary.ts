// Claude Code's names for tools, and its permission rules, in our terms.
import { toolSchemas } from "../../link/protocol.gen.ts";
import { compileRule, type Effect, type Rule } from "../rules.ts";

/** The first of each is the tool itself. The others go with it in a role. */
const counterparts = new Map<string, [string, ...string[]]>(
  Object.entries({
    Read: ["read_file", "list_dir"],
    Edit: ["edit_file"],
    MultiEdit: ["edit_file"],
    Write: ["write_file"],
    Bash: ["run_command", "read_output", "send_input"],
    BashOutput: ["read_output"],
    Grep: ["grep", "search_codebase"],
    Glob: ["glob", "list_dir"],
    LS: ["list_dir"],
    Task: ["task"],
    Agent: ["task"],
    AskUserQuestion: ["ask_user"],
  }),
);

/** Allowing any other tool outright changes nothing. */
const askingTools = ["edit_file", "write_file", "run_command", "send_input"];

/** Our tools for a name of either kind. There are none for one such as WebFetch. */
export function toolsFor(name: string): string[] {
  return counterparts.get(name) ?? (Object.hasOwn(toolSchemas, name) ? [name] : []);
}

/** The names by which a hook knows one of our tools. It is told the first. Typing into a command can run one. */
export function hookNames(tool: string): [string, ...string[]] {
  if (tool === "send_input") return ["Bash", tool];
  const [first = tool, ...others] = [...counterparts]
    .filter(([, [own]]) => own === tool)
    .map(([name]) => name);
  return [first, ...others, tool];
}

export function splitRule(text: string): { name: string; pattern?: string } {
  const [, name, pattern] = /^([\w*.-]+)(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!name)
    throw new Error(`The rule “${text}” cannot be read: write a tool, or a form such as Bash(npm test).`);
  return { name, pattern: /^\s*(:?\*)?\s*$/.test(pattern ?? "") ? undefined : pattern?.trim() };
}

/** Returns why not, for a rule that can have no effect here. Throws for one that cannot be read. */
export function translateRule(text: string, effect: Effect, file: string): Rule[] | string {
  const { name, pattern } = splitRule(text);
  const [tool] = toolsFor(name);
  if (!tool) return `there is no ${name} tool`;
  if (effect === "allow" && !askingTools.includes(tool) && !(pattern && tool === "read_file")) return [];
  if (effect === "allow" && tool !== "run_command" && /^(\/\/|~)/.test(pattern ?? ""))
    return "a path outside the workspace always asks";
  const tools = [tool];
  if (name === "Edit") tools.push("write_file");
  if (name === "Bash" && effect !== "allow") tools.push("send_input");
  const ours = pattern && counterparts.has(name) ? translatePattern(tool, pattern) : pattern;
  return tools.map((each) => ({ ...compileRule(ours ? `${each}(${ours})` : each, effect), text, file }));
}

function translatePattern(tool: string, pattern: string): string {
  // Their last star spans words, even when it is joined to one. `:*` is an older spelling of ` *`.
  if (tool === "run_command") return pattern.replace(/:\*$/, " *").replace(/(?<=\S)\*$/, "* *");
  if (tool === "task") return pattern;
  if (pattern.startsWith("//")) return pattern.slice(1);
  if (pattern.startsWith("/")) return `.${pattern}`;
  if (/\/./.test(pattern)) return pattern.replace(/^\$HOME\//, "~/");
  // A restriction matches at any depth already, and a rule that allows a read has to name its file.
  return tool === "read_file" ? pattern : `**/${pattern}`;
}
