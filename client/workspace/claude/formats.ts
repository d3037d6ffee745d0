// The kinds of file: settings, an agent, a command and a skill.

import { basename, posix } from "node:path";
import ignore from "ignore";
import type { WriteLimit } from "../access/policy.ts";
import {
  askEveryTime,
  type Effect,
  joinRules,
  type Rule,
  type RuleSet,
  splitRules,
} from "../access/rules.ts";
import { changesThings } from "../access/traits.ts";
import { attempt } from "../errors.ts";
import { maxDescriptionLength } from "../limits.ts";
import { gatewayName, isMcpPattern, serverName } from "../mcp/names.ts";
import type { AgentDefinition, CommandDefinition, Definition } from "./definitions.ts";
import { commandName, parseCommand } from "./expand.ts";
import { atLine, Broken, type Field, parseFields, parseFrontMatter, type Report } from "./fields.ts";
import { readHooks } from "./hook-format.ts";
import { claudeProblem } from "./problems.ts";
import { splitRule, toolsFor, translateRule } from "./vocabulary.ts";

const agentKeys = [
  "name",
  "description",
  "tools",
  "disallowedTools",
  "model",
  "permissionMode",
  "hooks",
  "write_paths",
];
const commandKeys = [
  "description",
  "argument-hint",
  "allowed-tools",
  "disallowed-tools",
  "disable-model-invocation",
  "user-invocable",
];
const skillKeys = [...commandKeys, "name", "license", "compatibility", "metadata", "version", "author"];

/** One item of a list. */
interface Entry {
  text: string;
  line: number;
}

/** Throws if a restriction may be lost. A file with a lesser syntax error restricts, but allows and runs nothing. */
export function readSettings(text: string, report: Report): Definition {
  const { root, error } = parseFields(text, "json");
  if (error) {
    const rules = salvageRestrictions(text, report);
    if (!rules) throw error;
    report.broken(error);
    return { path: report.path, rules, hooks: [] };
  }
  const items = (effect: Effect) => root.get("permissions").get(effect).items();
  const read = (item: Field, effect: Effect) =>
    readRule({ text: item.text(), line: item.line }, effect, report);
  const restrictions = joinRules({
    ask: items("ask").flatMap((item) => read(item, "ask")),
    deny: [
      ...items("deny").flatMap((item) => read(item, "deny")),
      ...root
        .get("disabledMcpjsonServers")
        .items()
        .flatMap((item) =>
          readRule({ text: `mcp__${serverName(item.text())}`, line: item.line }, "deny", report),
        ),
    ],
  });
  report.tolerate(() => {
    root.reportOthers(["$schema", "permissions", "hooks", "disabledMcpjsonServers"], report);
    const permissions = root.get("permissions");
    const usualMode = permissions.get("defaultMode").text() === "default";
    permissions.reportOthers(["allow", "ask", "deny", ...(usualMode ? ["defaultMode"] : [])], report);
  });
  // The file's permissions may rest on its hooks, so a broken hook holds them back.
  const hooks = report.tolerate(() => readHooks(root.get("hooks"), report));
  const allowed = (hooks && report.tolerate(() => items("allow"))) ?? [];
  const allow = allowed.flatMap((item) => report.tolerate(() => read(item, "allow")) ?? []);
  return { path: report.path, rules: { ...restrictions, allow }, hooks: hooks ?? [] };
}

/** A string and its colon, a comment, a plain value, or any other sign. */
const jsonToken = /("(?:\\.|[^"\\\n])*")(\s*:)?|\/\/.*|\/\*[\s\S]*?\*\/|[-\d.]+|true|false|null|\S/g;

/**
 * Finds the lists by their text, since a parser loses its way at a comment or a missing comma.
 * Undefined if some text is not JSON at all, such as a rule in other quotes.
 */
function salvageRestrictions(text: string, { path, tools }: Report): RuleSet | undefined {
  const rules = joinRules();
  let list: "ask" | "deny" | undefined;
  for (const [token, quoted, colon] of text.matchAll(jsonToken)) {
    const key = (["ask", "deny"] as const).find((effect) => quoted === `"${effect}"`);
    if (key || colon || token === "]") list = key;
    else if (token.length === 1 && !/[[{},:\d]/.test(token)) return undefined;
    else if (list && quoted) {
      const effect = list;
      const found = attempt(() => translateRule(JSON.parse(quoted), effect, path, tools));
      if (found === undefined) return undefined;
      if (Array.isArray(found)) rules[effect].push(...found);
    }
  }
  return rules;
}

/** Throws if any part is broken, since that part may be a limit. */
export function readAgent(text: string, report: Report): AgentDefinition {
  const { head, body } = parseFrontMatter(text, agentKeys);
  if (!head.present) throw new Broken(claudeProblem("agent_without_head"));
  const name = (head.get("name").text().trim() || posix.parse(report.path).name).normalize();
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.-]{0,63}$/u.test(name)) throw head.get("name").broken("key_not_name");
  head.reportOthers(agentKeys, report);
  const { tools, mcpTools, ask } = readTools(head, report);
  const deny = entries(head.get("disallowedTools")).flatMap((entry) => readRule(entry, "deny", report));
  return {
    path: report.path,
    name,
    description: summarize(head.get("description").text() || firstLine(body)),
    prompt: body.trim(),
    model:
      head
        .get("model")
        .text()
        .replace(/^inherit$/, "") || undefined,
    tools,
    mcpTools,
    writeLimit: readWriteLimit(head.get("write_paths"), name),
    rules: joinRules({ ask, deny }),
    hooks: readHooks(head.get("hooks"), report, ["PreToolUse", "PostToolUse"]),
  };
}

/** `file` is its path below the folder of commands. */
export function readCommand(text: string, file: string, report: Report): CommandDefinition {
  return readPrompt(commandName(file), parseFrontMatter(text, commandKeys), commandKeys, report);
}

/** A skill is a command in a folder of its own, which the model loads with the skill tool. */
export function readSkill(text: string, folder: string, report: Report): CommandDefinition {
  const parts = parseFrontMatter(text, skillKeys);
  const command = readPrompt(commandName(basename(folder)), parts, skillKeys, report);
  const template = command.template.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => folder);
  const place = `[This is the skill ${command.name}. Its files are in ${folder}/: read one with the skill tool's file argument.]`;
  return { ...command, template: `${place}\n${template}`, skillFolder: folder };
}

function readPrompt(
  name: string,
  { head, body, bodyLine }: ReturnType<typeof parseFrontMatter>,
  keys: string[],
  report: Report,
): CommandDefinition {
  if (parseCommand(`/${name}`)?.name !== name) throw new Broken(claudeProblem("command_name"));
  if (body.trim() === "") throw new Broken(claudeProblem("command_empty"), bodyLine);
  head.reportOthers(head.get("name").text() === name ? ["name", ...keys] : keys, report);
  const rules = (key: string, effect: Effect) =>
    entries(head.get(key)).flatMap((entry) => readRule(entry, effect, report));
  const hint = head
    .get("argument-hint")
    .items()
    .map((item) => item.text());
  return {
    path: report.path,
    name,
    description: summarize(head.get("description").text() || firstLine(body)),
    hint: summarize(hint.join(" ")) || undefined,
    template: body.trim() + noteInlineCommands(body, bodyLine, report),
    forPeople: head.get("user-invocable").flag() ?? true,
    forModel: !head.get("disable-model-invocation").flag(),
    rules: joinRules({ allow: rules("allowed-tools", "allow"), deny: rules("disallowed-tools", "deny") }),
    hooks: [],
  };
}

function readRule({ text, line }: Entry, effect: Effect, report: Report): Rule[] {
  const rules = atLine(line, () => translateRule(text, effect, report.path, report.tools));
  if (Array.isArray(rules)) return rules;
  report.unhonoured(line, rules);
  return [];
}

function readTools(head: Field, report: Report): { tools: string[]; mcpTools: string[]; ask: Rule[] } {
  const all = report.tools;
  const tools = new Set(head.get("tools").present ? [] : all);
  const mcpTools = head.get("tools").present ? [] : [gatewayName];
  const ask: Rule[] = [];
  for (const { text, line } of entries(head.get("tools"))) {
    const { name, pattern } = atLine(line, () => splitRule(text));
    const named = name === "*" ? all : toolsFor(isMcpPattern(name) ? gatewayName : name, all);
    if (name === "*" || isMcpPattern(name)) mcpTools.push(name === "*" ? gatewayName : name);
    for (const tool of named) tools.add(tool);
    if (named.length === 0) report.unhonoured(line, claudeProblem("agent_tool_unknown", { tool: name }));
    else if (named[0]?.access === "agent")
      report.unhonoured(line, claudeProblem("agent_tool_barred", { tool: name }));
    else if (pattern) {
      report.unhonoured(line, claudeProblem("agent_tool_pattern", { text, tool: name }));
      ask.push(...named.filter((tool, i) => i === 0 || changesThings(tool)).map(askEveryTime));
    }
  }
  const mode = head.get("permissionMode");
  if (!["", "default", "plan"].includes(mode.text()))
    report.unhonoured(mode.line, claudeProblem("key_unhonoured", { key: `permissionMode: ${mode.text()}` }));
  const usable = [...tools].filter(
    (tool) => tool.access !== "agent" && !(mode.text() === "plan" && changesThings(tool)),
  );
  return { tools: usable.map(({ name }) => name), mcpTools, ask };
}

/** The patterns are those of .gitignore. A key with none allows no path. */
function readWriteLimit(field: Field, agent: string): WriteLimit | undefined {
  if (!field.declared) return undefined;
  const patterns = field
    .items()
    .flatMap((item) => item.text().split(","))
    .map((pattern) =>
      pattern
        .trim()
        .replace(/^(!?)\.\//, "$1/")
        .normalize(),
    )
    .filter(Boolean);
  if (patterns.some((pattern) => /[{}]/.test(pattern))) throw field.broken("key_with_braces");
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return { agent, patterns, covers: (name) => name !== "" && matcher.ignores(name.normalize()) };
}

/** Tools are listed in YAML, or on one line with commas or spaces between them. */
function entries(field: Field): Entry[] {
  return field.items().flatMap((item) => splitRules(item.text()).map((text) => ({ text, line: item.line })));
}

/** Expanding a command runs nothing, so the model is asked to, through the usual approvals. */
function noteInlineCommands(body: string, bodyLine: number, report: Report): string {
  const found = body.split("\n").findIndex((line) => /(^|\s)!`[^`]+`|^\s*```!/.test(line));
  if (found < 0) return "";
  report.unhonoured(bodyLine + found, claudeProblem("command_inline"));
  return "\n\nThe commands marked with ! above have not run. Run them first, with run_command.";
}

function firstLine(body: string): string {
  return /[^\s#].*/.exec(body)?.[0] ?? "";
}

/** Descriptions are paid for in every request, so their examples are left out. */
function summarize(description: string): string {
  const [prose = ""] = description.replace(/\s+/g, " ").split(/(?:Examples?: )?<example>/);
  const characters = [...prose.trim()];
  if (characters.length <= maxDescriptionLength) return prose.trim();
  return `${characters.slice(0, maxDescriptionLength - 1).join("")}…`;
}
