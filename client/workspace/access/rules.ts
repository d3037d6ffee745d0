import { isAbsolute } from "node:path";
import picomatch from "picomatch";
import { expandHome, realPath, withSlashes } from "../files/paths.ts";
import { isMcpPattern } from "../mcp/names.ts";
import type { Rules } from "../types.ts";
import type { Target } from "./boundary.ts";
import { CommandPattern } from "./command-pattern.ts";
import { isHostPattern } from "./hosts.ts";
import { accessProblem } from "./problems.ts";
import type { ToolTraits } from "./traits.ts";

export type Effect = "allow" | "ask" | "deny";

export interface Rule {
  text: string;
  /** The project's file that holds it. Absent for a rule of the user's. */
  file?: string;
  tool: string;
  access: ToolTraits["access"];
  /** Absent if the rule covers every call of the tool. */
  pattern?: string;
  /** Absent where the pattern is one exact line. */
  command?: CommandPattern;
  covers(target: Target): boolean;
  /** It knows files by their real paths, so it needs no survey of the links. */
  byRealPath?: boolean;
}

export type RuleSet = Record<Effect, Rule[]>;

const namesPaths = (access: Rule["access"]) => access === "read" || access === "write";

/** Splits a list of rules at commas and spaces. Those within parentheses belong to their rule. */
export function splitRules(list: string): string[] {
  const rules = [""];
  let depth = 0;
  for (const character of list) {
    if (character === "(") depth++;
    if (character === ")") depth--;
    if (/[,\s]/.test(character) && depth <= 0) rules.push("");
    else rules[rules.length - 1] += character;
  }
  return rules.map((rule) => rule.trim()).filter(Boolean);
}

/** Throws for the first bad rule, since a deny rule that is skipped would protect nothing. */
export function compileRules(
  { allow = [], ask = [], deny = [], lines = [] }: Rules,
  tools: ToolTraits[],
): RuleSet {
  return {
    allow: [...allow.map((text) => compileRule(text, "allow", tools)), ...lines.map(allowLine)],
    ask: ask.map((text) => compileRule(text, "ask", tools)),
    deny: deny.map((text) => compileRule(text, "deny", tools)),
  };
}

/** Allows one line as it is written: a star in it is the shell's, and no pattern. */
function allowLine(line: string): Rule {
  return {
    text: `run_command(${line})`,
    tool: "run_command",
    access: "command",
    pattern: line.trim(),
    covers: () => false,
  };
}

export function joinRules(...sets: Partial<RuleSet>[]): RuleSet {
  const all = (effect: Effect) => sets.flatMap((set) => set[effect] ?? []);
  return { allow: all("allow"), ask: all("ask"), deny: all("deny") };
}

export function restrictsPaths({ deny, ask }: RuleSet): boolean {
  return [...deny, ...ask].some(
    ({ access, pattern, byRealPath }) => pattern !== undefined && !byRealPath && namesPaths(access),
  );
}

/** An ask rule for every call of a tool. */
export function askEveryTime({ name, access }: ToolTraits): Rule {
  return { text: name, tool: name, access, covers: () => true };
}

export function compileRule(text: string, effect: Effect, tools: ToolTraits[]): Rule {
  const [, tool, pattern] = /^\s*([\w*-]+)(?:\(\s*(\S.*?)\s*\))?\s*$/s.exec(text) ?? [];
  if (!tool) throw accessProblem("rule_unreadable", { rule: text });
  if (isMcpPattern(tool)) {
    if (pattern !== undefined) throw accessProblem("rule_pattern", { rule: text, tool });
    return { text, tool, access: "mcp", covers: () => false };
  }
  if (tool === "network" || tool === "web_fetch") {
    if (pattern !== undefined && !isHostPattern(pattern)) throw accessProblem("rule_no_host", { rule: text });
    return { text, tool, access: "web", pattern, covers: () => false };
  }
  if (tool === "unconfined" && (effect !== "allow" || pattern === undefined))
    throw accessProblem("rule_unconfined", { rule: text });
  const access = tool === "unconfined" ? "command" : tools.find(({ name }) => name === tool)?.access;
  if (!access)
    throw accessProblem("rule_no_tool", { rule: text, tools: tools.map(({ name }) => name).join(", ") });
  if (effect === "ask" && access === "none") throw accessProblem("rule_never_asks", { rule: text, tool });
  if (pattern === undefined) return { text, tool, access, covers: () => true };
  if (namesPaths(access)) {
    if (pattern.split("/").includes("..")) throw accessProblem("rule_parent", { rule: text });
    return { text, tool, access, pattern, covers: pathMatcher(pattern, effect) };
  }
  if (access === "agent" || access === "skill") return { text, tool, access, pattern, covers: () => false };
  if (access !== "command") throw accessProblem("rule_pattern", { rule: text, tool });
  return { text, tool, access, pattern, command: new CommandPattern(pattern), covers: () => false };
}

/** A pattern that matches this path and no other. */
export function literalPath(path: string): string {
  return path.replace(/[\\*?[\]{}()!|+@]/g, "\\$&");
}

/** A restriction is read more widely than a permission: in any case, at any depth, and by a link's name too. */
function pathMatcher(pattern: string, effect: Effect): (target: Target) => boolean {
  const wide = effect !== "allow";
  const expanded = expandHome(pattern);
  const absolute = isAbsolute(expanded) ? coverage(realGlob(expanded), wide) : undefined;
  const fromTop = pattern.replace(/^\.?(\/|$)/, "") || "**";
  const relative = coverage(wide && !/\/./.test(pattern) ? `**/${fromTop}` : fromTop, wide);
  return ({ real, name, alias }) => {
    if (absolute?.(withSlashes(real))) return true;
    // A leading slash may have been meant as in .gitignore.
    return wide ? relative(name) || relative(alias ?? "") : !absolute && relative(name);
  };
}

/** A folder's name covers what is below it, but `src/*` allows only what is directly in src. */
function coverage(pattern: string, wide: boolean): (path: string) => boolean {
  const glob = pattern.replace(/(?<=.)\/$/, "").normalize();
  const globs = wide || !glob.includes("*") ? [glob, `${glob}/**`] : [glob];
  const matches = picomatch(globs, { dot: true, nonegate: true, flags: wide ? "is" : "s" });
  return (path) => matches(path.normalize());
}

/** Targets are real paths, so the fixed start of an absolute pattern has to be one too. */
function realGlob(pattern: string): string {
  const { base, glob } = picomatch.scan(withSlashes(pattern));
  return [literalPath(withSlashes(realPath(base))).replace(/\/$/, ""), glob].join("/");
}
