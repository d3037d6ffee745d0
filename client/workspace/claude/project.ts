import type { Agent, CallOrder, LogEvent } from "../../link/protocol.gen.ts";
import type { Boundary, Target } from "../access/boundary.ts";
import type { Policy } from "../access/policy.ts";
import { joinRules, type Rule, type RuleSet, restrictsPaths } from "../access/rules.ts";
import type { ToolTraits } from "../access/traits.ts";
import type { ConversationRecords } from "../conversation-records.ts";
import { ToolError } from "../errors.ts";
import { maxListedProblems } from "../limits.ts";
import { coversMcp, gatewayName, serverOf } from "../mcp/names.ts";
import type { ServerDefinition } from "../mcp/types.ts";
import { Queue } from "../pace.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { Watched } from "../watched.ts";
import { Acceptance } from "./acceptance.ts";
import { createFile, saveDebate } from "./create.ts";
import {
  type AgentDefinition,
  type CommandDefinition,
  type Definition,
  type Hook,
  type HookEvent,
  noDefinitions,
} from "./definitions.ts";
import { commandName } from "./expand.ts";
import type { Verdict } from "./hooks.ts";
import { HookRunner, matches } from "./hooks.ts";
import { claudeProblem } from "./problems.ts";
import { projectFolder, Sources, settingsFiles } from "./sources.ts";
import { CommandTurns } from "./turns.ts";
import type { OutgoingMessage, Problem, ProjectFiles, ProjectState } from "./types.ts";

/** The first folder's agents, commands, skills, rules, hooks and MCP servers, with the user's own, as far as they may take effect. */
export class Project implements ProjectFiles {
  readonly state = new Watched<ProjectState>({ commands: [], problems: [] });
  readonly runner: HookRunner;
  readonly turns: CommandTurns;
  /** What the SessionStart hooks last said. */
  context?: string;
  /** Until it is, the rules are not known. */
  loaded: boolean;

  private ownRules = joinRules();
  private origin?: Project;
  private sources: Sources;
  private definitions = noDefinitions();
  private acceptance: Acceptance;
  private readonly loads = new Queue();
  private readonly hookMessages = new Map<string, Problem>();
  private readonly closing = new AbortController();
  private begun?: { conversation: string; done: Promise<void> };
  private starting: Promise<unknown> = Promise.resolve();

  /** `record` is the file that keeps what the user accepted, and `ownServers` the user's own list of MCP servers. */
  constructor(
    private readonly boundary: Boundary,
    private readonly record: string,
    private readonly ownServers: string,
    private readonly tools: ToolTraits[],
    records: ConversationRecords,
    private readonly confineHook: (conversation: string, command: string) => Promise<Confinement | undefined>,
  ) {
    this.turns = new CommandTurns(records);
    this.runner = new HookRunner(boundary.folders[0], (hook, message) => this.noteHook(hook, message));
    this.acceptance = new Acceptance(record, this.definitions);
    this.sources = new Sources(boundary, ownServers);
    this.loaded = !this.sources.exist;
    void this.reload();
  }

  reload(): Promise<void> {
    return this.loads.run(async () => {
      await this.origin?.reload();
      if (!this.loaded || this.sources.changed) await this.load();
    });
  }

  /** Those of the settings. */
  get rules(): RuleSet {
    return this.origin ? joinRules(this.ownRules, this.origin.rules) : this.ownRules;
  }

  /** A worktree lacks the settings that are not committed, so it also follows the rules of the folder that it was made from. */
  async inheritRules(origin: Project): Promise<void> {
    this.origin = origin;
    await this.reload();
    if (restrictsPaths(origin.rules)) await this.boundary.links.refresh();
    this.publish();
  }

  async accept(hash: string): Promise<void> {
    await this.reload();
    this.acceptance.accept(hash);
    await this.reload();
  }

  async revoke(): Promise<void> {
    this.acceptance.revoke();
    await this.reload();
  }

  async initPipeline(): Promise<{ written: string[]; kept: string[] }> {
    const { pipelineFiles } = await import("./pipeline.ts");
    await this.reload();
    const result = { written: [] as string[], kept: [] as string[] };
    for (const [path, text] of Object.entries(pipelineFiles)) {
      // An agent is known by its name, whatever its file is called.
      const namesake = this.agents.find(({ name }) => path === `${projectFolder}/agents/${name}.md`);
      if (!namesake && createFile(this.boundary, path, text)) result.written.push(path);
      else result.kept.push(namesake?.path ?? path);
    }
    await this.reload();
    return result;
  }

  async saveDebate(question: string, markdown: string): Promise<string> {
    return saveDebate(this.boundary, question, markdown);
  }

  async beforeMessage(message: OutgoingMessage): Promise<void> {
    this.turns.noteMessage(message);
    await (message.first ? this.begin(message.conversation) : this.reload());
  }

  /** Whether {@link begin} may change what a new conversation is told. */
  get prepares(): boolean {
    return this.hooks("SessionStart").length > 0 || Boolean(this.context);
  }

  /** Runs the SessionStart hooks, once for a first message that is sent again. Never rejects. */
  begin(conversation: string): Promise<void> {
    if (this.begun?.conversation !== conversation) {
      this.begun = { conversation, done: this.runStartHooks(conversation) };
      this.starting = Promise.all([this.starting, this.begun.done]);
    }
    return this.begun.done;
  }

  noteEvent(conversation: string, event: LogEvent): void {
    this.turns.noteEvent(conversation, event);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.starting;
  }

  get agents(): AgentDefinition[] {
    return this.definitions.agents;
  }

  /** What the task tool takes: the agents, and then the commands that the model may start. */
  get tasks(): Agent[] {
    if (this.agents.length === 0) return [];
    const commands = this.definitions.commands.filter(
      ({ forModel, skillFolder }) => forModel && !skillFolder,
    );
    return [
      ...this.agents.map(({ name, description }) => ({ name, description })),
      ...commands.map(({ name, description }) => ({ name: `/${name}`, description })),
    ];
  }

  get skills(): CommandDefinition[] {
    return this.definitions.commands.filter(({ skillFolder }) => skillFolder);
  }

  /** The user's own MCP servers, and those of the project that are accepted. */
  get servers(): ServerDefinition[] {
    return this.definitions.serverLists
      .filter((list) => this.holds(list))
      .flatMap(({ servers = [] }) => servers);
  }

  /** Whether an agent's list of tools holds a tool. Outside an agent there is no such limit. */
  mayUse(agentName: string | undefined, tool: string): boolean {
    const agent = this.agent(agentName);
    if (!agent) return !agentName;
    if (!serverOf(tool)) return agent.tools.includes(tool);
    return agent.tools.includes(gatewayName) && agent.mcpTools.some((pattern) => coversMcp(pattern, tool));
  }

  agent(name: string | undefined): AgentDefinition | undefined {
    return this.agents.find((agent) => agent.name === name);
  }

  /** The chat calls a command `project:NAME` where one of its own has that name. */
  command(name: string | undefined): CommandDefinition | undefined {
    const named = (wanted?: string) => this.definitions.commands.find((command) => command.name === wanted);
    return named(name) ?? named(name?.replace(/^project:/, ""));
  }

  /** Adds to a policy what holds for one call, given its agent and its turn's commands. Throws if the agent may not make it. */
  async narrow(policy: Policy, order: CallOrder): Promise<Policy> {
    const started = this.command(await this.turns.startedHere(order));
    const narrowing = this.turns.narrowing(order);
    this.checkReadable(narrowing);
    this.origin?.checkReadable([]);
    const commands = narrowing.map((name) => ({ deny: this.command(name)?.rules.deny }));
    const inTurn = policy.with(
      joinRules(...commands, started ? this.rulesOf(started) : {}, { ask: [this.definitionGuard] }),
    );
    if (!order.agent) return inTurn;
    const agent = this.agent(order.agent);
    if (!agent)
      throw new ToolError(
        `Refused: the project no longer defines ${order.agent}. End your work here.`,
        "refused",
      );
    if (!this.mayUse(agent.name, order.name)) {
      const message = `Refused: ${agent.name} cannot use ${order.name}, only ${agent.tools.join(", ") || "words"}. Say in your report what is left to do.`;
      throw new ToolError(message, "refused");
    }
    return inTurn.with(agent.rules, agent.writeLimit);
  }

  /** The accepted hooks of the settings and of an agent. */
  hooks(event: HookEvent, agent?: string): Hook[] {
    return [...this.definitions.settings, ...this.agents.filter(({ name }) => name === agent)]
      .filter(({ path }) => this.acceptance.covers(path))
      .flatMap(({ hooks }) => hooks.filter((hook) => hook.event === event));
  }

  /** See {@link Acceptance.lapsedGuards}. */
  lapsedGuards(agent?: string): string[] {
    const paths = [
      ...settingsFiles,
      ...this.agents.filter(({ name }) => name === agent).map(({ path }) => path),
    ];
    return paths.flatMap((path) => this.acceptance.lapsedGuards(path));
  }

  /** Throws while the settings, or one of the commands that bind a call, have restrictions that cannot be read. */
  private checkReadable(commands: string[]): void {
    const { settings, problems } = this.definitions;
    const lost = commands.filter((name) => !this.command(name)).map((name) => name.replace(/^project:/, ""));
    const folder = `${projectFolder}/commands/`;
    const file =
      settings.find(({ unreadable }) => unreadable) ??
      problems.find(
        ({ path }) =>
          (path.startsWith(folder) && lost.includes(commandName(path.slice(folder.length)))) ||
          lost.some((name) => path.endsWith(`/${name}/SKILL.md`)),
      );
    if (!file) return;
    const message = `Refused: the restrictions in ${file.path} cannot be read, so every tool is shut. Ask the user to mend that file.`;
    throw new ToolError(message, "refused");
  }

  private async runStartHooks(conversation: string): Promise<void> {
    await this.reload();
    const hooks = this.hooks("SessionStart").filter(({ matcher }) => matches(matcher, ["startup"]));
    const input = { session_id: conversation, source: "startup" };
    const confine = ({ command }: Hook) => this.confineHook(conversation, command);
    const verdict = await this.runner.run(hooks, input, this.closing.signal, confine).catch(() => undefined);
    this.context = verdict?.context;
    this.publish();
  }

  private async load(): Promise<void> {
    const sources = new Sources(this.boundary, this.ownServers);
    sources.stat(this.record);
    const definitions = sources.exist
      ? await (await import("./load.ts")).load(sources, this.tools)
      : noDefinitions();
    // The first description of the workspace names files, so it must know what links hide.
    if (definitions.settings.some(({ rules }) => restrictsPaths(rules))) await this.boundary.links.refresh();
    this.sources = sources;
    this.definitions = definitions;
    this.acceptance = new Acceptance(this.record, definitions);
    this.ownRules = joinRules(...definitions.settings.map((settings) => this.rulesOf(settings)));
    this.loaded = true;
    this.publish();
  }

  /** Through a link, a definition has a second name outside .claude/, under which its limits could be rewritten. */
  private get definitionGuard(): Rule {
    const pattern = `${projectFolder}/**`;
    const covers = ({ real }: Target) => this.sources.defines(real);
    return {
      text: `edit_file(${pattern})`,
      tool: "edit_file",
      access: "write",
      pattern,
      covers,
      byRealPath: true,
    };
  }

  private rulesOf(definition: Definition): RuleSet {
    return this.holds(definition) ? definition.rules : { ...definition.rules, allow: [] };
  }

  private holds({ path, own }: Definition): boolean {
    return own || this.acceptance.covers(path);
  }

  /** Each hook's latest message stays until that hook has run without one, or is gone. */
  private noteHook({ path, line, command }: Hook, message: Verdict["message"]): void {
    if (message) this.hookMessages.set(command, { kind: "hook", path, line, ...message });
    if (message || this.hookMessages.delete(command)) this.publish();
  }

  private publish(): void {
    const { settings, agents, commands, problems } = this.definitions;
    const hooks = [...settings, ...agents].flatMap((definition) => definition.hooks);
    const messages = [...this.hookMessages].filter(([command]) =>
      hooks.some((hook) => hook.command === command),
    );
    this.state.set({
      commands: commands
        .filter(({ forPeople }) => forPeople)
        .map(({ name, description, hint, template }) => ({ name, description, hint, template })),
      problems: shorten([...messages.map(([, problem]) => problem), ...problems]),
      awaiting: this.acceptance.awaiting,
    });
  }
}

/** Drops repeats, and puts what is merely unhonoured last, so that the limit cuts it first. */
function shorten(problems: Problem[]): Problem[] {
  const distinct = [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()];
  const sorted = distinct.sort((a, b) => Number(a.kind === "unhonoured") - Number(b.kind === "unhonoured"));
  const next = sorted[maxListedProblems];
  if (!next) return sorted;
  const { problem } = claudeProblem("more_problems", { count: sorted.length - maxListedProblems });
  return [...sorted.slice(0, maxListedProblems), { ...next, ...problem }];
}
