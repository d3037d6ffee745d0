import { posix } from "node:path";
import type { ApprovalReason } from "../../link/protocol.gen.ts";
import { ToolError } from "../errors.ts";
import type { GrantKeys } from "./approvals.ts";
import type { Boundary, Target } from "./boundary.ts";
import { type CommandLine, readCommandLine } from "./command-line.ts";
import type { SimpleCommand } from "./command-pattern.ts";
import { suggestPattern } from "./programs.ts";
import { type Effect, joinRules, literalPath, type Rule, type RuleSet, restrictsPaths } from "./rules.ts";
import type { SavedRules } from "./saved-rules.ts";
import { foldersEntered, movesShell } from "./scripts.ts";
import { isLikelySecret, runsLater } from "./sensitive.ts";

/** Why a call must ask, and which lasting answers it may offer. */
export interface Question {
  reason: ApprovalReason;
  grants?: GrantKeys;
  rules?: string[];
}

/** The only paths that an agent may write. */
export interface WriteLimit {
  agent: string;
  patterns: string[];
  covers(name: string): boolean;
}

/** Judges calls. Each method returns nothing to allow, returns a question to ask, or throws to deny. */
export class Policy {
  constructor(
    private readonly boundary: Boundary,
    private readonly rules: RuleSet,
    private readonly saved: SavedRules,
    private readonly posixShell: boolean,
    private readonly limit?: WriteLimit,
  ) {}

  /** This policy with more rules. */
  with(rules: Partial<RuleSet>, limit = this.limit): Policy {
    return new Policy(this.boundary, joinRules(this.rules, rules), this.saved, this.posixShell, limit);
  }

  /** A rule on a link's name binds its target, so this comes before any path is judged. */
  async learnLinks(): Promise<void> {
    if (restrictsPaths(this.rules)) await this.boundary.links.refresh();
  }

  use(tool: string): void {
    deny(this.ban(tool));
  }

  /** The rule that denies every call of a tool, if there is one. */
  ban(tool: string): Rule | undefined {
    return this.rules.deny.find((rule) => rule.tool === tool && rule.pattern === undefined);
  }

  task(agent: string): Question | undefined {
    const names = ({ tool, pattern = agent }: Rule) => tool === "task" && pattern === agent;
    deny(this.rules.deny.find(names));
    return this.rules.ask.some(names) ? { reason: "command" } : undefined;
  }

  read(tool: string, target: Target): Question | undefined {
    const tools = [tool, "read_file"];
    this.checkReachable(target);
    this.denyPath(this.find("deny", tools, target), target);
    if (!target.folder) return { reason: "outside" };
    if (this.find("ask", tools, target)) return { reason: "read" };
    if (this.guardsSecret(target)) return { reason: "secret", grants: { file: `read ${target.real}` } };
    return undefined;
  }

  /** Whether a file may be read, or even named, without asking. */
  isOpen(target: Target): boolean {
    const asks = target.folder === undefined || this.find("ask", ["read_file"], target) !== undefined;
    return !asks && !this.hides(target, "read_file");
  }

  /** Whether a file is left out of what is found in a folder that may be read. */
  hides(target: Target, tool: string): boolean {
    // An ask rule without a pattern has had its say on the call as a whole.
    const asks = this.rules.ask.some(
      (rule) => rule.pattern && [tool, "read_file"].includes(rule.tool) && this.binds(rule, target),
    );
    return asks || this.denies(target, tool) || this.guardsSecret(target);
  }

  /** Whether not even an approval would let the file be read. */
  denies(target: Target, tool: string): boolean {
    return this.boundary.isState(target.real) || this.find("deny", [tool, "read_file"], target) !== undefined;
  }

  /** A change shows what the file held, so what may not be read may not be changed either. */
  write(tool: string, target: Target): Question | undefined {
    this.checkReachable(target);
    this.checkWithinLimit(target);
    const restriction = (effect: Effect) =>
      this.find(effect, [tool, "read_file"], target) ??
      this.rules[effect].find((rule) => rule.pattern && rule.access === "write" && this.binds(rule, target));
    this.denyPath(restriction("deny"), target);
    if (!target.folder) return { reason: "outside" };
    if (runsLater(target.name) || runsLater(target.alias ?? "")) return { reason: "runs_later" };
    if (restriction("ask")) return { reason: "edit" };
    if (this.allowing(tool).some((rule) => rule.covers(target))) return undefined;
    return {
      reason: "edit",
      grants: { file: `write ${target.real}`, tool, auto: true },
      rules: suggestPathRules(target),
    };
  }

  /** Judges a line for run_command, or the text of send_input. */
  async command(tool: string, text: string, folder: Target): Promise<Question | undefined> {
    const reason = tool === "run_command" ? "command" : "input";
    const line = await readCommandLine(text, this.posixShell);
    const restrictions = (effect: Effect) =>
      this.rules[effect].filter(
        (rule) => rule.tool === tool || (rule.tool === "run_command" && rule.command),
      );
    this.checkReachable(folder);
    deny(restrictions("deny").find((rule) => restricts(rule, text, line)));
    if (!folder.folder) return { reason: "outside" };
    if (restrictions("ask").some((rule) => restricts(rule, text, line))) return { reason };
    // A line whose commands cannot be told might hold a restricted one.
    if (line.obscure && restrictions("deny").length + restrictions("ask").length > 0) return { reason };

    // A command can write anywhere, so under a limit only a rule that names it will do.
    const isNamed = ({ pattern = "*" }: Rule) => !this.limit || !pattern.startsWith("*");
    // In another folder, the words of a project's rule name other scripts than those that were accepted.
    const holdsHere = ({ file, pattern }: Rule) =>
      !file || !pattern || folder.real === this.boundary.folders[0];
    const allowing = this.allowing(tool).filter((rule) => isNamed(rule) && holdsHere(rule));
    const grants = this.limit ? undefined : { tool };
    const isWholeLine = (pattern: string) => pattern === text.trim() && !pattern.includes("*");
    if (allowing.some(({ pattern }) => pattern === undefined || isWholeLine(pattern))) return undefined;
    if (!line.plain || line.commands.length === 0) return { reason, grants };
    const uncovered = this.uncovered(line, allowing, folder);
    if (uncovered.length === 0) return undefined;
    const patterns = [...new Set(uncovered.map(suggestPattern))];
    const sensible = reason === "command" && !patterns.includes(undefined);
    return { reason, grants, rules: sensible ? patterns.map((p) => `${tool}(${p})`) : undefined };
  }

  /** The commands that no rule allows. After a `cd`, as under another `cwd`, the project's rules do not hold. */
  private uncovered({ commands }: CommandLine, rules: Rule[], folder: Target): SimpleCommand[] {
    const staysHere = (to: string) => to === "." || to.replace(/\/$/, "") === folder.real;
    let moved = false;
    return commands.filter((command) => {
      const moves = movesShell(command.words);
      const allows = ({ file, command: pattern }: Rule) =>
        pattern?.allows(command) && (!file || moves || (!moved && pattern.keepsToItsScripts(command)));
      const allowed = rules.some(allows);
      moved ||= moves && !foldersEntered(command.words).every(staysHere);
      return !allowed;
    });
  }

  private checkReachable(target: Target): void {
    if (this.boundary.isState(target.real)) {
      throw new ToolError(
        "Refused: that is the client's own state folder, which no tool may use.",
        "refused",
      );
    }
  }

  private checkWithinLimit({ folder, name, shown }: Target): void {
    if (!this.limit || (folder && this.limit.covers(name))) return;
    const { agent, patterns } = this.limit;
    throw new ToolError(
      `Refused: ${agent} cannot write ${shown}. It can write ${patterns.join(", ") || "nothing"}. Say in your report what is left to do.`,
      "refused",
    );
  }

  /** Only a rule that names the very file lifts the guard. */
  private guardsSecret(target: Target): boolean {
    if (!isLikelySecret(target.name) && !isLikelySecret(target.alias ?? "")) return false;
    const names = [target.name, `./${target.name}`];
    return !this.rules.allow.some(
      ({ tool, pattern = "" }) => tool === "read_file" && names.includes(pattern),
    );
  }

  private find(effect: Effect, tools: string[], target: Target): Rule | undefined {
    return this.rules[effect].find((rule) => tools.includes(rule.tool) && this.binds(rule, target));
  }

  /** Whether a deny or ask rule covers a file under any of its names. */
  private binds(rule: Rule, target: Target): boolean {
    return rule.covers(target) || this.linkCovered(rule, target) !== undefined;
  }

  private linkCovered(rule: Rule, { real }: Target): Target | undefined {
    return this.boundary.links
      .namesOf(real)
      .map((path) => this.boundary.locate(path))
      .find((link) => rule.covers(link));
  }

  private denyPath(rule: Rule | undefined, target: Target): void {
    const link = rule && !rule.covers(target) ? this.linkCovered(rule, target) : undefined;
    deny(rule, link && `, since a link also names it ${link.shown}`);
  }

  private allowing(tool: string): Rule[] {
    return [...this.rules.allow, ...this.saved.compiled()].filter((rule) => rule.tool === tool);
  }
}

function deny(rule: Rule | undefined, why = ""): void {
  if (!rule) return;
  const which = rule.file ? `the rule ${rule.text} in ${rule.file}` : `the user's rule ${rule.text}`;
  throw new ToolError(`Refused by ${which}${why}. Do not try it another way.`, "refused");
}

function restricts({ pattern, command }: Rule, text: string, line: CommandLine): boolean {
  if (!command || pattern === text.trim() || command.spans(text)) return true;
  return [...line.commands, ...line.carried].some((candidate) => command.restricts(candidate));
}

/** The file's folder, or just the file if it lies at the top. */
function suggestPathRules({ name }: Target): string[] | undefined {
  if (/\p{Cc}|^[~\s]|\s$/u.test(name)) return undefined;
  const folder = posix.dirname(name);
  const pattern = folder === "." ? literalPath(name) : `${literalPath(folder)}/**`;
  return [`edit_file(${pattern})`, `write_file(${pattern})`];
}
