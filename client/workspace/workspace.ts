import { basename, isAbsolute, join } from "node:path";
import { Emitter } from "../link/emitter.ts";
import type { CallOrder, ChangesParams, Workspace as Description, Mode } from "../link/protocol.gen.ts";
import { Approvals } from "./access/approvals.ts";
import { Boundary, type Target } from "./access/boundary.ts";
import { Modes } from "./access/modes.ts";
import { Policy } from "./access/policy.ts";
import { askEveryTime, compileRules, type RuleSet } from "./access/rules.ts";
import { SavedRules } from "./access/saved-rules.ts";
import { changesThings, type ToolTraits } from "./access/traits.ts";
import { Project } from "./claude/project.ts";
import { ContextGatherer } from "./context/gather.ts";
import { ConversationRecords } from "./conversation-records.ts";
import { attempt, ToolError } from "./errors.ts";
import { below } from "./files/paths.ts";
import { ReadLog } from "./files/read-log.ts";
import { firstBytes } from "./files/text.ts";
import { workspaceId } from "./identity.ts";
import { readInstructions } from "./instructions.ts";
import { maxDiffBytes, maxResultBytes } from "./limits.ts";
import { McpServers } from "./mcp/servers.ts";
import { outline } from "./outline.ts";
import { Pace, Queue } from "./pace.ts";
import { unpackRipgrep } from "./packed-ripgrep.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { distrustFolders, findProgram, isExecutable } from "./shell/launch.ts";
import { Terminals } from "./shell/terminals.ts";
import type { ToolContext } from "./tools/context.ts";
import { readFile } from "./tools/read-file.ts";
import { allTools, findTool, hostTools, listedTools } from "./tools/registry.ts";
import { callTool } from "./tools/shared/call.ts";
import { specOf } from "./tools/tool.ts";
import type { Editor, Outcome, Rules, WorkspaceOptions } from "./types.ts";
import { type ChangesResult, Checkpoints } from "./undo/checkpoints.ts";
import { classify, describe, type Transition } from "./undo/describe.ts";
import { maxReviewedFiles } from "./undo/limits.ts";
import { undoProblem } from "./undo/problems.ts";
import type { ChangesOptions } from "./undo/types.ts";
import { statsAt } from "./undo/version.ts";
import { type FileList, isIgnored, type WalkOptions, walkFiles } from "./walk.ts";

export interface RunOptions {
  signal?: AbortSignal;
  /** Gets a command's output as it comes, as plain text. */
  onOutput?: (text: string) => void;
}

const systemNames: Partial<Record<NodeJS.Platform, string>> = {
  linux: "Linux",
  darwin: "macOS",
  win32: "Windows",
};

/** Runs the model's calls in some folders, and alone decides which are allowed. */
export class Workspace {
  readonly id: string;
  /** Real paths. */
  readonly folders: [string, ...string[]];
  readonly approvals: Approvals;
  readonly modes: Modes;
  readonly terminals: Terminals;
  readonly project: Project;
  readonly gatherer = new ContextGatherer(async (order, signal) => {
    const policy = await this.policyFor(order);
    policy.use(order.name);
    return this.context(readFile, order, policy, signal, undefined);
  });

  private readonly toolChanges = new Emitter<void>();
  /** Tells when the tools of `describe` may have changed for another reason than the project's files. */
  readonly onToolsChange = this.toolChanges.on;

  private readonly boundary: Boundary;
  private readonly saved: SavedRules;
  private rules: RuleSet;
  private readonly checkpoints: Checkpoints;
  private readonly sandbox: Sandbox;
  private readonly mcp: McpServers;
  private readonly ripgrep?: string;
  private readonly records: ConversationRecords;
  /** By conversation, the calls that change things, which run one at a time. */
  private readonly queues = new Map<string, Queue>();
  private readonly calls = new Map<AbortController, Promise<Outcome>>();
  private readonly hostTools: string[];
  private closed = false;

  /** Throws for a missing folder or a bad rule. */
  constructor(private readonly options: WorkspaceOptions) {
    this.boundary = new Boundary(options.folders, options.stateDir, (real) =>
      options.editor?.unsavedText(real),
    );
    this.folders = this.boundary.folders;
    distrustFolders(this.folders);
    this.hostTools = [...(options.hostTools ?? [])];
    const { stateDir } = this.boundary;
    this.id = options.task?.workspace ?? workspaceId(this.folders[0], stateDir);
    this.saved = new SavedRules(join(stateDir, "rules", `${this.id}.txt`), allTools);
    this.terminals = new Terminals(stateDir);
    this.rules = compileRules(options.rules ?? {}, allTools);
    this.records = new ConversationRecords(join(stateDir, "conversation-records", this.id));
    void this.records.prune();
    this.project = new Project(
      this.boundary,
      join(stateDir, "accepted", `${this.id}.json`),
      options.ownServers ?? join(stateDir, "mcp.json"),
      allTools,
      this.records,
      (conversation, command) => this.sandbox.confineHook(conversation, this.policy, command),
    );
    this.mcp = new McpServers(this.folders, () => this.project.servers);
    this.project.state.subscribe(() => this.mcp.prune());
    this.modes = new Modes(this.records, options.mode);
    this.approvals = new Approvals(
      this.saved,
      this.modes,
      options.unattended ?? false,
      options.task?.cannotAsk,
    );
    this.checkpoints = new Checkpoints(this.id, this.boundary, options.editor);
    this.sandbox = new Sandbox(
      this.boundary,
      this.approvals,
      this.modes,
      this.terminals,
      this.checkpoints.snapshot,
      join(stateDir, "caches", this.id),
      options.task !== undefined,
    );
    const ripgrep = options.ripgrep ?? unpackRipgrep(stateDir);
    this.ripgrep = ripgrep && isExecutable(ripgrep) ? ripgrep : findProgram("rg");
    void this.policy.learnLinks();
    // The time that the user takes to read a first command hides the cost of copying and surveying the workspace.
    this.approvals.pending.subscribe((pending) => {
      if (!pending.some(({ approval }) => approval.tool === "run_command" || approval.reason === "mcp"))
        return;
      this.checkpoints.snapshot.warm();
      this.sandbox.warm(this.policy);
    });
  }

  get editor(): Editor | undefined {
    return this.options.editor;
  }

  /** Adds to the `hostTools` option. */
  offerHostTool(name: string): void {
    this.hostTools.push(name);
    this.toolChanges.emit();
  }

  describe(): Description {
    const { tasks, loaded, context } = this.project;
    const delegates = tasks.length > 0 && !this.policy.ban("task");
    const instructions = loaded ? readInstructions(this.boundary, this.policy, this.editor) : undefined;
    return {
      id: this.id,
      name: basename(this.folders[0]) || this.folders[0],
      folders: this.folders,
      os: systemNames[process.platform] ?? process.platform,
      shell: this.terminals.shell.name,
      tools: delegates ? [...this.offeredTools, "task"] : this.offeredTools,
      toolSpecs: this.tools.map(specOf),
      ...(loaded ? outline(this.boundary, this.policy) : {}),
      instructions: [instructions, context].filter(Boolean).join("\n\n") || undefined,
      agents: delegates ? tasks : undefined,
      check: this.options.check?.(),
    };
  }

  /** Never rejects: whatever goes wrong is an outcome that the model can act on. */
  run(order: CallOrder, options: RunOptions = {}): Promise<Outcome> {
    const run = (order: CallOrder) => this.runTool(order, options);
    return this.options.task?.aroundCall(order, run) ?? run(order);
  }

  private runTool(order: CallOrder, { signal, onOutput }: RunOptions): Promise<Outcome> {
    const tool = findTool(order.name);
    if (!tool) {
      const output = `There is no tool ${JSON.stringify(order.name.slice(0, 100))}. The tools are ${this.toolNames.join(", ")}.`;
      return Promise.resolve({ status: "error", output });
    }
    const call = new AbortController();
    const cancel = () => call.abort();
    if (this.closed || signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    const job = async () => {
      // In auto mode no approval comes before the first command, so the copy is made while the model reads.
      if (this.modes.of(order.conversation) === "auto") this.checkpoints.snapshot.warm();
      // A call that was only guessed from prose changes nothing until a person has seen it.
      const ask = order.guessed && (changesThings(tool) || tool.access === "web") ? [askEveryTime(tool)] : [];
      const policy = (await this.policyFor(order)).with({ ask });
      this.checkMayRun(tool, order, call.signal);
      const result = await callTool(tool, this.context(tool, order, policy, call.signal, onOutput));
      if (!result.sandbox?.confined) this.sandbox.noteAllowed((result.changes ?? []).map(({ path }) => path));
      // An agent starts each task knowing nothing.
      if (result.brief) new ReadLog(this.records, order.conversation, result.brief.agent).clear();
      return result;
    };
    const outcome = (changesThings(tool) ? this.queue(order.conversation).run(job) : job())
      .catch((error) => describeFailure(error, call.signal))
      .finally(() => {
        signal?.removeEventListener("abort", cancel);
        this.calls.delete(call);
        // Only a command or a server can make or remove a link.
        if (tool.access === "command" || tool.access === "mcp") this.boundary.links.outdate();
      });
    this.calls.set(call, outcome);
    return outcome;
  }

  /** Reviews, undoes or redoes turns. The last two throw while one of the conversation's calls could change files. */
  async changes(request: ChangesParams, options: ChangesOptions = {}): Promise<ChangesResult> {
    const serve = async () => this.checkpoints.serve(request, await this.settledPolicy(), options);
    if (request.action === "review") return serve();
    const changes = this.queue(request.conversation);
    if (!changes.idle) throw undoProblem("undo_busy");
    const result = await changes.run(serve);
    // Or a confined command that still runs would be blamed for a restored `.vscode`, which would be set aside.
    attempt(() => this.sandbox.noteAllowed(result.reports.flatMap(({ restored }) => restored)));
    return result;
  }

  /** Lists changes that no checkpoint holds as a review does, without the text that other devices may not see. */
  async describeChanges(transitions: Transition[]) {
    const audience = { boundary: this.boundary, policy: await this.settledPolicy(), editor: this.editor };
    return describe(classify(transitions), { ...audience, maxFiles: maxReviewedFiles, maxDiffBytes });
  }

  readonly changedTexts: Checkpoints["texts"] = (request) => this.checkpoints.texts(request);

  /** What it takes to send the workspace to a worker, and to apply a task's work. `policy` throws if a rule cannot be read. */
  get forTransfers() {
    const { id, boundary, editor, records } = this;
    return {
      ...{ id, boundary, editor, records },
      journals: this.checkpoints.journals,
      noteWritten: (paths: string[]) => attempt(() => this.sandbox.noteAllowed(paths)),
      policy: () => {
        boundary.links.outdate();
        return this.policyFor({ conversation: "", id: "", turn: 0, name: readFile.name, args: {} });
      },
    };
  }

  /** Throws for a bad rule, and then keeps the old ones. */
  setRules(rules: Rules): void {
    this.rules = compileRules(rules, allTools);
    // The description names files, so it must wait to know what links hide.
    void this.policy.learnLinks().then(() => this.toolChanges.emit());
  }

  savedRules(): string[] {
    return this.saved.texts();
  }

  async forgetRule(rule: string): Promise<void> {
    this.saved.remove(rule);
  }

  /** Takes effect at once, also for a call that waits. Only this client's user may choose `auto`. */
  setMode(conversation: string, mode: Mode): void {
    this.modes.set(conversation, mode);
  }

  /** Where a path really leads. It throws for one that cannot be resolved, such as a cycle of links. */
  resolve(path: string): Target {
    return this.boundary.resolve(path);
  }

  /** Whether read_file would read the path without asking. */
  async mayRead(path: string): Promise<boolean> {
    const policy = await this.settledPolicy();
    return attempt(() => policy.isOpen(this.boundary.resolve(path))) ?? false;
  }

  /**
   * The files that git does not ignore and that may be named, as the model sees them. `under` is any folder's path.
   * No file is read, so one may yet hold a secret. `onSecret` is told of those that are left out for their names.
   */
  async listFiles({
    under,
    onSecret,
    ...options
  }: WalkOptions & { onSecret?(path: string): void } = {}): Promise<FileList> {
    const list: FileList = { files: [], truncated: false };
    const pace = new Pace(options.signal);
    const policy = await this.settledPolicy();
    for (const { folder, name } of (under ? [under] : this.folders).map((path) => this.resolve(path))) {
      if (!folder) continue;
      const { files, truncated } = await walkFiles(folder, { ...options, under: name });
      list.truncated ||= truncated;
      for (const file of files) {
        if (pace.due) await pace.rest();
        const target = this.boundary.locate(below(folder, file));
        if (policy.mayName(target)) list.files.push(target.shown);
        else if (onSecret && policy.guardsName(target) && !policy.denies(target, "read_file"))
          onSecret(target.shown);
      }
    }
    return { ...list, files: this.folders.length > 1 ? [...new Set(list.files)] : list.files };
  }

  /** Whether `listFiles` would name the path, and the file may be read without asking. */
  async isListed(path: string): Promise<boolean> {
    const policy = await this.settledPolicy();
    const target = attempt(() => this.resolve(path));
    if (!target?.folder || !statsAt(target.real)?.isFile()) return false;
    // An absolute alias only means that the workspace itself was opened through a link.
    const throughLink = target.alias !== undefined && !isAbsolute(target.alias);
    return !throughLink && policy.isOpen(target) && !isIgnored(target.folder, target.name);
  }

  /** Cancels the calls under way, and ends every command. */
  async close(): Promise<void> {
    this.closed = true;
    for (const call of this.calls.keys()) call.abort();
    await Promise.all([
      ...this.calls.values(),
      this.project.close(),
      this.mcp.close(),
      ...this.terminals.running.value.map(({ id }) => this.terminals.stop(id)),
    ]);
    await Promise.all([this.terminals.close(), this.checkpoints.close()]);
    await this.sandbox.close();
    this.approvals.clearGrants();
  }

  private get policy(): Policy {
    return new Policy(this.boundary, this.rules, this.saved, this.terminals.shell.posix).with(
      this.project.rules,
    );
  }

  private async policyFor(order: CallOrder): Promise<Policy> {
    await this.project.reload();
    const policy = await this.project.narrow(this.policy, order);
    await this.boundary.links.refresh();
    return policy;
  }

  /** Nothing may be read before the project's deny rules are known. */
  private async settledPolicy(): Promise<Policy> {
    if (!this.project.loaded) await this.project.reload();
    await this.boundary.links.refresh();
    return this.policy;
  }

  private get tools() {
    return listedTools({ project: this.project, policy: this.policy });
  }

  /** Only a workspace with agents has task too. */
  private get toolNames(): string[] {
    return this.tools.filter(({ access }) => access !== "agent").map(({ name }) => name);
  }

  private get offeredTools(): string[] {
    const wanted = hostTools.filter(({ name, optional }) => !optional || this.hostTools.includes(name));
    return [...this.toolNames, ...wanted.map(({ name }) => name).filter((name) => !this.policy.ban(name))];
  }

  private queue(conversation: string): Queue {
    const queue = this.queues.get(conversation) ?? new Queue();
    this.queues.set(conversation, queue);
    return queue;
  }

  private readLog({ conversation, agent = "" }: CallOrder): ReadLog {
    return new ReadLog(this.records, conversation, agent);
  }

  private checkMayRun(tool: ToolTraits, { plan, conversation }: CallOrder, signal: AbortSignal): void {
    signal.throwIfAborted();
    if (changesThings(tool) && (plan || this.modes.of(conversation) === "plan")) {
      const message =
        "Refused: this is plan mode. Read what you need, then answer with your plan for the user to approve.";
      throw new ToolError(message, "refused");
    }
  }

  private context(
    tool: ToolTraits,
    order: CallOrder,
    policy: Policy,
    signal: AbortSignal,
    onOutput: RunOptions["onOutput"],
  ): ToolContext {
    const { boundary, project, offeredTools, terminals, ripgrep } = this;
    const { id: call, conversation, turn } = order;
    return {
      tool,
      ...{ order, signal, onOutput, boundary, policy, project, offeredTools, terminals, ripgrep },
      sandbox: this.sandbox,
      mcp: this.mcp,
      mode: this.modes.of(conversation),
      editor: this.options.editor,
      host: this.options.host,
      readLog: this.readLog(order),
      snapshot: this.checkpoints.snapshot,
      longCommandMillis: this.options.longCommandMillis,
      journal: () => this.checkpoints.journals.forRecording(conversation, turn, order.message),
      mayHaveChangedFiles: () => this.checkpoints.journals.stored(conversation).length > 0,
      ask: async ({ reason, grants = {}, rules }, shown, texts) => {
        const approval = { tool: tool.name, reason, ...shown };
        const consent = await this.approvals.ask(
          { call, conversation, approval, rules, texts },
          grants,
          signal,
        );
        this.checkMayRun(tool, order, signal);
        return consent;
      },
    };
  }
}

function describeFailure(error: unknown, signal: AbortSignal): Outcome {
  if (signal.aborted) return { status: "cancelled", output: "Stopped by the user." };
  const message = firstBytes(error instanceof Error ? error.message : String(error), maxResultBytes);
  if (error instanceof ToolError) return { status: error.status, output: message };
  return { status: "error", output: `The call failed: ${message}` };
}
