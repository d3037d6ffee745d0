import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, resolve } from "node:path";
import type { ApprovalReason } from "../../link/protocol.gen.ts";
import { attempt, ToolError } from "../errors.ts";
import { expandHome, realPath } from "../files/paths.ts";
import { coversMcp, serverOf } from "../mcp/names.ts";
import { holdsSecret } from "../secrets/content.ts";
import { hasSecretName } from "../secrets/names.ts";
import { hostOf } from "../web/addresses.ts";
import type { GrantKeys } from "./approvals.ts";
import type { Boundary, Target } from "./boundary.ts";
import { type CommandLine, readCommandLine } from "./command-line.ts";
import { CommandPattern, type SimpleCommand } from "./command-pattern.ts";
import { isHostPattern, matchesHost } from "./hosts.ts";
import { suggestPattern } from "./programs.ts";
import { type Effect, joinRules, literalPath, type Rule, type RuleSet, restrictsPaths } from "./rules.ts";
import { runsLater } from "./runs-later.ts";
import type { SavedRules } from "./saved-rules.ts";
import { foldersEntered, movesShell } from "./scripts.ts";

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

/**
 * How a command would run: in the sandbox, outside the sandbox that the machine has, or on a machine without one.
 */
export type Setting = "confined" | "unconfined" | "no_sandbox";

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

  /** A rule on a link's name binds its target. This learns the links ahead of need, if a rule names a path. */
  async learnLinks(): Promise<void> {
    if (restrictsPaths(this.rules)) await this.boundary.links.refresh();
  }

  use(tool: string): void {
    deny(this.ban(tool));
  }

  /** The rule that denies every call of a tool, if there is one. */
  ban(tool: string): Rule | undefined {
    return this.rules.deny.find((rule) => namesTool(rule, tool) && rule.pattern === undefined);
  }

  /** Judges the start of an agent by task, or of a skill. */
  named(tool: string, name: string): Question | undefined {
    deny(this.rules.deny.find((rule) => isAbout(rule, tool, name)));
    return this.rules.ask.some((rule) => isAbout(rule, tool, name)) ? { reason: "command" } : undefined;
  }

  deniesNamed(tool: string, name: string): boolean {
    return this.rules.deny.some((rule) => isAbout(rule, tool, name));
  }

  /** Judges a call of an MCP server's tool. No sandbox holds a server, so auto mode never covers one. */
  mcp(tool: string, mustAsk: boolean): Question | undefined {
    this.use(tool);
    if (mustAsk || this.rules.ask.some((rule) => namesTool(rule, tool))) return { reason: "mcp" };
    if (this.allowing(tool).length > 0) return undefined;
    return { reason: "mcp", grants: this.limit ? undefined : { tool }, rules: [tool] };
  }

  /** Whether a rule of the user's own allows some of an MCP server's tools. */
  namesServer(server: string): boolean {
    const names = ({ access, tool }: Rule) =>
      access === "mcp" &&
      (coversMcp(tool, `mcp__${server}__*`) || serverOf(tool.replaceAll("*", "_")) === server);
    return [...this.rules.allow, ...this.saved.compiled()].some((rule) => !rule.file && names(rule));
  }

  /** Judges a host for web_fetch. A private one is covered only by a rule of the user's own that names it in full. */
  web(host: string, isPrivate: boolean, mustAsk = false): Question | undefined {
    const reason = isPrivate ? "private" : "web";
    const restriction = (effect: Effect) =>
      this.rules[effect].find(({ access, pattern }) => access === "web" && matchesHost(pattern, host, false));
    deny(restriction("deny"));
    if (mustAsk || restriction("ask")) return { reason };
    const covers = ({ pattern, file }: Rule) =>
      matchesHost(pattern, host, true) && !(isPrivate && (file || (pattern ?? "*").startsWith("*")));
    if (this.allowing("web_fetch").some(covers)) return undefined;
    // The parser of URLs lets a name hold a star, which in a rule would stand for other hosts.
    return { reason, rules: isHostPattern(host) && !host.includes("*") ? [`web_fetch(${host})`] : undefined };
  }

  /** Whether some rules would bind a call if they were deny rules. A line whose commands cannot be told counts. */
  async wouldBind(rules: Rule[], tool: string, args: Record<string, unknown>): Promise<boolean> {
    const { command, text, path = ".", url, agent, name } = args;
    for (const rule of rules.filter((each) => namesTool(each, tool))) {
      if (rule.pattern === undefined) return true;
      if (rule.access === "command") {
        const line = await readCommandLine(`${command ?? text}`, this.posixShell);
        if (line.obscure || restricts(rule, `${command ?? text}`, line)) return true;
      } else if (rule.access === "web") {
        if (attempt(() => matchesHost(rule.pattern, hostOf(new URL(`${url}`)), false))) return true;
      } else if (rule.access === "agent" || rule.access === "skill") {
        if (isAbout(rule, tool, `${agent ?? name}`.normalize())) return true;
      } else if (this.binds(rule, this.boundary.resolve(`${path}`))) return true;
    }
    return false;
  }

  /** Whether a file is one that no allow rule would let a tool both read and change. */
  guards(target: Target): boolean {
    const isRestricted = this.restrictedPaths().some((rule) => this.binds(rule, target));
    return isRestricted || !this.isOpenAnywhere(target) || this.boundary.namesOf(target).some(runsLater);
  }

  /** `excerpt` is what the call would show of a file that is too large to be judged whole. */
  read(tool: string, target: Target, excerpt?: Buffer): Question | undefined {
    const tools = [tool, "read_file"];
    this.checkReachable(target);
    this.denyPath(this.find("deny", tools, target), target);
    if (!target.folder) return { reason: "outside" };
    if (this.find("ask", tools, target)) return { reason: "read" };
    const isSecret = this.guardsName(target) || this.guardsContent(target, excerpt);
    return isSecret ? { reason: "secret", grants: { file: `read ${target.real}` } } : undefined;
  }

  /** Whether a file may be read without asking. */
  isOpen(target: Target): boolean {
    return this.mayName(target) && !this.guardsContent(target);
  }

  /** Whether a file's name may be shown without asking. It reads no file, so it suits long lists. */
  mayName(target: Target): boolean {
    return target.folder !== undefined && this.mayNameAnywhere(target);
  }

  /** As {@link mayName}, for a file that the user chose, which may lie outside the workspace. */
  mayNameAnywhere(target: Target): boolean {
    return !this.find("ask", ["read_file"], target) && !this.hides(target, "read_file");
  }

  /** As {@link isOpen}, for such a file. */
  isOpenAnywhere(target: Target): boolean {
    return this.mayNameAnywhere(target) && !this.guardsContent(target);
  }

  /** Whether a file is left out of what is found in a folder that may be read. Its content plays no part. */
  hides(target: Target, tool: string): boolean {
    // An ask rule without a pattern has had its say on the call as a whole.
    const asks = this.rules.ask.some(
      (rule) => rule.pattern && [tool, "read_file"].includes(rule.tool) && this.binds(rule, target),
    );
    return asks || this.denies(target, tool) || this.guardsName(target);
  }

  /** Whether a file is guarded as a secret for one of its names. */
  guardsName(target: Target): boolean {
    return this.boundary.namesOf(target).some(hasSecretName) && !this.liftsGuard(target);
  }

  /** Whether a file is guarded as a secret for what it holds, or for an excerpt of it. */
  guardsContent(target: Target, excerpt: string | Buffer = ""): boolean {
    return (this.boundary.secrets.has(target.real) || holdsSecret(excerpt)) && !this.liftsGuard(target);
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
    if (this.boundary.namesOf(target).some(runsLater) || steersGit(target.real))
      return { reason: "runs_later" };
    if (restriction("ask")) return { reason: "edit" };
    if (this.allowing(tool).some((rule) => rule.covers(target))) return undefined;
    return {
      reason: "edit",
      grants: { file: `write ${target.real}`, tool, auto: true },
      rules: suggestPathRules(target),
    };
  }

  /** Judges a line for run_command, or the text of send_input. */
  async command(tool: string, text: string, folder: Target, setting: Setting): Promise<Question | undefined> {
    const reason = tool !== "run_command" ? "input" : setting === "unconfined" ? "unconfined" : "command";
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
    if (tool === "run_command" && setting !== "confined" && (await this.unconfines(text, folder)))
      return undefined;
    if (setting === "unconfined") return { reason };

    // A command can write anywhere in the workspace, so under a limit only a rule that names it will do.
    const allowing = this.allowing(tool).filter(
      ({ pattern = "*" }) => !this.limit || !pattern.startsWith("*"),
    );
    const uncovered = this.uncovered(allowing, text, line, folder, setting);
    if (uncovered?.length === 0) return undefined;
    const grants = this.limit ? undefined : { tool, auto: setting === "confined" };
    const patterns = [...new Set(uncovered?.map(suggestPattern))];
    if (reason !== "command" || !uncovered || patterns.includes(undefined)) return { reason, grants };
    const rules = patterns.map((pattern) => `${tool}(${pattern})`);
    const offered = patterns.map((pattern = "") => ({ pattern, command: new CommandPattern(pattern) }));
    const wouldHold = this.uncovered([...allowing, ...offered], text, line, folder, setting)?.length === 0;
    return { reason, grants, rules: wouldHold ? rules : undefined };
  }

  /** Whether a rule lets any command run unasked. */
  get allowsCommands(): boolean {
    return this.allowing("run_command").length > 0;
  }

  /** Whether rules of the user's own let the whole line run outside the sandbox. */
  async unconfines(text: string, folder: Target): Promise<boolean> {
    const rules = this.allowing("unconfined").filter(({ file }) => !file);
    if (rules.length === 0) return false;
    const line = await readCommandLine(text, this.posixShell);
    return this.uncovered(rules, text, line, folder, "unconfined")?.length === 0;
  }

  /** Whether rules let confined commands reach a host. Undefined if the user is to be asked. */
  host(host: string): boolean | undefined {
    if (this.hostRule("deny", host)) return false;
    if (this.hostRule("ask", host)) return undefined;
    return this.allowing("network").some(({ pattern }) => matchesHost(pattern, host, true)) || undefined;
  }

  /** What an approval offers to save for a host. */
  hostRules(host: string): string[] | undefined {
    return this.hostRule("ask", host) ? undefined : [`network(${host})`];
  }

  /** The ports of this machine that rules name. */
  localPorts(): number[] {
    return this.allowing("network").flatMap(
      ({ pattern = "" }) => Number(/^localhost:(\d+)$/.exec(pattern)?.[1]) || [],
    );
  }

  /**
   * Tells what a confined command may do with each entry of a folder. It cannot ask, so what would ask is closed.
   * `isClean` says that the entry's content is known to hold no secret.
   */
  confinedAccessIn(folder: string) {
    const { secrets, stateFolders } = this.boundary;
    const rules = this.restrictedPaths();
    const inState = stateFolders.holdEntriesOf(folder);
    return (target: Target, isFolder: boolean, isClean = false): "none" | "read" | "write" => {
      const bound = rules.filter((rule) => this.binds(rule, target));
      const isSecret = isFolder
        ? hasSecretName(`${target.name}/`)
        : this.guardsName(target) || (!isClean && secrets.hasSaved(target.real) && !this.liftsGuard(target));
      const isState = inState || stateFolders.known.includes(target.real);
      if (isSecret || isState || this.restrictsReading(target, bound)) return "none";
      const otherNames = this.boundary.namesOf(target).slice(1);
      return bound.length > 0 || otherNames.some((name) => runsLater(isFolder ? `${name}/` : name))
        ? "read"
        : "write";
    };
  }

  /** Whether a deny or ask rule names a path for reading. */
  restrictsReading(target: Target, rules = this.restrictedPaths()): boolean {
    return rules.some((rule) => rule.tool === "read_file" && this.binds(rule, target));
  }

  /** A text that changes whenever the rules behind {@link confinedAccessIn} do. */
  get pathRules(): string {
    const lifted = this.rules.allow.filter(({ tool }) => tool === "read_file");
    return JSON.stringify(
      [this.restrictedPaths(), lifted].map((rules) => rules.map(({ tool, pattern }) => [tool, pattern])),
    );
  }

  /** The files and folders that rules close to reading by their absolute paths. They may lie anywhere. */
  deniedPlaces(): string[] {
    return this.restrictedPaths()
      .filter(({ tool }) => tool === "read_file")
      .map(({ pattern = "" }) => expandHome(pattern).replace(/(?<=.)\/(\*\*?)?$/, ""))
      .flatMap((path) => (isAbsolute(path) && attempt(() => realPath(path))) || []);
  }

  private restrictedPaths(): Rule[] {
    return [...this.rules.deny, ...this.rules.ask].filter(
      ({ tool, access, pattern, byRealPath }) =>
        pattern && !byRealPath && (tool === "read_file" || access === "write"),
    );
  }

  private hostRule(effect: Effect, host: string): Rule | undefined {
    return this.rules[effect].find(
      ({ tool, pattern }) => tool === "network" && matchesHost(pattern, host, false),
    );
  }

  /** The commands of a line that no rule allows. Undefined if no pattern could allow the line. */
  private uncovered(
    rules: Pick<Rule, "pattern" | "command" | "file">[],
    text: string,
    { plain, commands }: CommandLine,
    folder: Target,
    setting: Setting,
  ): SimpleCommand[] | undefined {
    if (rules.some(({ pattern }) => pattern === undefined)) return [];
    const isConfined = setting === "confined";
    // In another folder, the same words run other scripts than those that the user had in mind or accepted.
    const holdsAnywhere = ({ file }: (typeof rules)[number]) => isConfined && !file;
    const root = this.boundary.folders.indexOf(folder.real);
    const here = rules.filter((rule) => holdsAnywhere(rule) || (rule.file ? root === 0 : root >= 0));
    if (here.some(({ pattern, command }) => pattern === text.trim() && !(command && pattern.includes("*"))))
      return [];
    if (!plain || commands.length === 0) return undefined;
    const staysHere = (to: string) => to === "." || to.replace(/\/$/, "") === folder.real;
    let moved = false;
    return commands.filter((each) => {
      const isOpen = (word: string) => isConfined || (!each.hasGlob && this.namesOnlyOpenPaths(word, folder));
      const allowed = here.some((rule) =>
        holdsAnywhere(rule)
          ? rule.command?.allows(each)
          : !moved && rule.command?.allowsNarrowly(each, isOpen),
      );
      moved ||= movesShell(each.words) && !foldersEntered(each.words).every(staysHere);
      return !allowed;
    });
  }

  /** A path may be the whole word, or follow an option or a revision, as in `--file=x`, `-fx` and `HEAD:x`. */
  private namesOnlyOpenPaths(word: string, folder: Target): boolean {
    const opens = (path: string) =>
      !/^~[^/]/.test(path) && this.isOpen(this.boundary.resolve(resolve(folder.real, expandHome(path))));
    // Windows drops the dots and spaces at the end of a name.
    const paths = [word, word.replace(/^-\w/, ""), ...word.split(/[=:@]/)].flatMap((path) => [
      path,
      path.replace(/(?<=[^\\/. ])[. ]+(?=[\\/]|$)/g, ""),
    ]);
    // A word that is too long to be a file's name is none.
    return [...new Set(paths)].every((path) => attempt(() => opens(path)) ?? !/^[~\\/]|\.\./.test(path));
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
  private liftsGuard(target: Target): boolean {
    const names = [target.name, `./${target.name}`];
    return this.rules.allow.some(({ tool, pattern = "" }) => tool === "read_file" && names.includes(pattern));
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
    return [...this.rules.allow, ...this.saved.compiled()].filter((rule) => namesTool(rule, tool));
  }
}

function namesTool(rule: Rule, tool: string): boolean {
  return rule.access === "mcp" ? coversMcp(rule.tool, tool) : rule.tool === tool;
}

function isAbout(rule: Rule, tool: string, name: string): boolean {
  return rule.tool === tool && (rule.pattern ?? name) === name;
}

/** Git takes any folder with a HEAD for a repository, and then obeys the settings beside that file. */
function steersGit(path: string): boolean {
  const [folder, name] = [dirname(path), basename(path)];
  const isSteering = /^(config|commondir)$/.test(name) && existsSync(join(folder, "HEAD"));
  return name === "HEAD" || isSteering;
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
