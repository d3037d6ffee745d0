import { isAbsolute } from "node:path";
import picomatch from "picomatch";
import { toolSchemas } from "../link/protocol.gen.ts";
import { CommandPattern } from "./access/command-pattern.ts";
import type { Target } from "./access/sandbox.ts";
import { expandHome, realPath, withSlashes } from "./files/paths.ts";
import type { Rules } from "./types.ts";

export type Effect = keyof Rules;

export interface Rule {
  text: string;
  tool: string;
  /** Absent if the rule covers every call of the tool. */
  pattern?: string;
  command?: CommandPattern;
  covers(target: Target): boolean;
}

export type RuleSet = Record<Effect, Rule[]>;

const commandTools = ["run_command", "send_input"];
const pathTools = ["read_file", "write_file", "edit_file", "list_dir", "grep", "open_file"];

/** Splits a comma-separated list of rules. A comma within parentheses belongs to its rule. */
export function splitRules(list: string): string[] {
  const rules = [""];
  let depth = 0;
  for (const character of list) {
    if (character === "(") depth++;
    if (character === ")") depth--;
    if (character === "," && depth <= 0) rules.push("");
    else rules[rules.length - 1] += character;
  }
  return rules.map((rule) => rule.trim()).filter(Boolean);
}

/** Throws for the first bad rule, since a deny rule that is skipped would protect nothing. */
export function compileRules({ allow = [], ask = [], deny = [] }: Rules): RuleSet {
  return {
    allow: allow.map((text) => compileRule(text, "allow")),
    ask: ask.map((text) => compileRule(text, "ask")),
    deny: deny.map((text) => compileRule(text, "deny")),
  };
}

export function compileRule(text: string, effect: Effect): Rule {
  const [, tool, pattern] = /^\s*(\w+)(?:\(\s*(\S.*?)\s*\))?\s*$/s.exec(text) ?? [];
  const bad = (why: string) => new Error(`The rule “${text}” ${why}.`);
  if (!tool) throw bad("cannot be read: write a tool, or a tool and a pattern, as in run_command(npm test)");
  if (!Object.hasOwn(toolSchemas, tool)) {
    throw bad(`names no tool: use one of ${Object.keys(toolSchemas).join(", ")}`);
  }
  if (pattern === undefined) return { text, tool, covers: () => true };
  if (pathTools.includes(tool)) return { text, tool, pattern, covers: pathMatcher(pattern, effect) };
  if (!commandTools.includes(tool)) throw bad(`has a pattern, but ${tool} takes none: remove it`);
  return { text, tool, pattern, command: new CommandPattern(pattern), covers: () => false };
}

/** A pattern that matches this path and no other. */
export function literalPath(path: string): string {
  return path.replace(/[\\*?[\]{}()!|+@]/g, "\\$&");
}

/** A pattern covers what is below the folders that it matches. A restriction is read more widely than a permission. */
function pathMatcher(pattern: string, effect: Effect): (target: Target) => boolean {
  const wide = effect !== "allow";
  const expanded = expandHome(pattern);
  const absolute = isAbsolute(expanded);
  let glob = (absolute ? realGlob(expanded) : pattern.replace(/^\.\//, "")).replace(/\/$/, "");
  if (wide && !absolute && !pattern.replace(/\/$/, "").includes("/")) glob = `**/${glob}`;
  if (glob === "" || glob.endsWith("**/.") || glob === ".") glob = "**";
  // `src/*` allows the files in src, and not those further down.
  const globs = wide || !glob.includes("*") ? [glob, `${glob}/**`] : [glob];
  const matches = picomatch(
    globs.map((text) => text.normalize()),
    { dot: true, nocase: wide, nonegate: true, flags: wide ? "is" : "s" },
  );
  return ({ real, name, alias }) => {
    if (absolute) return matches(withSlashes(real).normalize());
    return matches(name.normalize()) || (wide && alias !== undefined && matches(alias.normalize()));
  };
}

/** Targets are real paths, so the fixed start of an absolute pattern has to be one too. */
function realGlob(pattern: string): string {
  const { base, glob } = picomatch.scan(withSlashes(pattern));
  return [literalPath(withSlashes(realPath(base))).replace(/\/$/, ""), glob].join("/");
}
