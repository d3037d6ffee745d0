import { describeProblem } from "../../link/problems.ts";
import type { Command, CommandsParams } from "../../link/protocol.gen.ts";
import { expandTemplate, parseCommand } from "../../workspace/claude/expand.ts";
import type { ProjectFiles } from "../../workspace/claude/types.ts";
import { isBuiltIn, listCommands } from "../commands.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { isSame } from "../store.ts";
import { isOpen } from "../tasks.ts";
import { revealHidden } from "../text.ts";
import { WordedError } from "../worded-error.ts";

declare module "../port.ts" {
  interface Actions {
    /** Shows what the project's files would turn on, and what is wrong with them. */
    openReview: object;
    closeReview: object;
    /** `hash` is that of the review. */
    trust: { hash: string };
    revokeTrust: object;
    dismissProject: object;
    initPipeline: object;
  }
}

/** What a message says. A project's command has the text that it stands for, beside what was typed. */
export interface Wording {
  text: string;
  typed?: string;
  command?: string;
  debate?: boolean;
}

/** A built-in command keeps its name, so the project's goes by a longer one. */
const menuName = ({ name }: Command) => (isBuiltIn(name) ? `project:${name}` : name);

/** What the chat does with a project's own files. Of another device's project it knows only the commands. */
export class ClaudeFiles {
  /** Where the open conversation's workspace is, when it is another device's. */
  private remote?: { source: CommandsParams; commands: Command[]; reachable: boolean };

  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    openReview: () => this.review(),
    closeReview: () => this.chat.store.set({ review: null }),
    trust: ({ hash }) => this.accept(hash),
    revokeTrust: () => this.revoke(),
    dismissProject: () => this.dismiss(),
    initPipeline: () => this.initPipeline(),
  } satisfies Handlers;

  /** Brings the menu and the banner in line with the state. */
  follow(): void {
    const { open } = this.chat;
    const source = open.begun
      ? { conversation: open.id }
      : { instance: this.chat.drafts.of(open.id).start?.shared?.instance };
    const { workspace, mayAct, link } = this.chat.store.state;
    const known = isSame(this.remote?.source, source) ? this.remote : undefined;
    const reachable = link.state === "connected" && workspace?.online === true;
    const isRemote = workspace?.local === false && mayAct;
    this.remote = isRemote ? { source, commands: known?.commands ?? [], reachable } : undefined;
    if (isRemote && reachable && !known?.reachable) void this.reload();
    this.show();
  }

  /**
   * Returns the commands of the conversation that is open now, and never rejects.
   * While another device's workspace is out of reach, its last commands stand.
   */
  async reload(): Promise<Command[]> {
    const { remote, files, commands: known } = this;
    if (!remote?.reachable) {
      const isLocal = this.chat.store.state.workspace?.local;
      await files?.reload();
      return isLocal && files ? files.state.value.commands : known;
    }
    const commands = await this.chat.link.request("workspace.commands", remote.source).catch(() => known);
    if (this.remote && isSame(this.remote.source, remote.source)) {
      this.remote.commands = commands;
      this.show();
    }
    return commands;
  }

  /** Expands a project's command. Other text stays as it is. */
  async expand(text: string): Promise<Wording> {
    const typed = parseCommand(text);
    if (!typed || isBuiltIn(typed.name)) return { text };
    const command = (await this.reload()).find((known) => menuName(known) === typed.name);
    if (!command && typed.name.includes(".")) return { text }; // It is a file, such as /main.go.
    if (!command) throw new WordedError(this.chat.words.unknownCommand(typed.name));
    return { text: expandTemplate(command.template, typed.args), typed: text.trim(), command: command.name };
  }

  /** The review is a snapshot, so that Accept cannot apply to anything but what was read. */
  private async review(): Promise<void> {
    await this.files?.reload();
    const { problems = [], awaiting } = this.files?.state.value ?? {};
    const { language } = this.chat.words;
    const worded = problems.map((problem) => ({
      ...problem,
      message: describeProblem(problem, language),
    }));
    this.chat.store.set({ review: { problems: worded, awaiting } });
  }

  private async accept(hash: string): Promise<void> {
    this.chat.store.set({ review: null });
    await this.files?.accept(hash);
    this.chat.store.notify("info", this.chat.words.accepted);
  }

  private async revoke(): Promise<void> {
    await this.files?.revoke();
    this.chat.store.notify("info", this.chat.words.revoked);
  }

  /** Hides the banner until there is something new to say. */
  private dismiss(): void {
    this.chat.storage.update("dismissed", this.news);
    this.show();
  }

  /** A conversation's tools are fixed when it begins, so one that has begun cannot use new agents. */
  private async initPipeline(): Promise<void> {
    const { files } = this;
    const { words, open } = this.chat;
    if (!files) throw new WordedError(words.noWorkspace);
    const { written, kept } = await files.initPipeline();
    const lines = [
      words.pipelineWritten(written.length),
      kept.length > 0 && words.pipelineKept(kept.join(", ")),
      words.pipelineHint,
    ];
    const offer = { label: words.newChat, action: { type: "new" } } as const;
    this.chat.store.notify("info", lines.filter(Boolean).join("\n"), open.begun ? offer : undefined);
  }

  /** Those of the local workspace, if there is one. */
  private get files(): ProjectFiles | undefined {
    return this.chat.local?.workspace.project;
  }

  private get commands(): Command[] {
    const local = this.chat.store.state.workspace?.local ? this.files?.state.value.commands : undefined;
    return this.remote?.commands ?? local ?? [];
  }

  private get news(): string {
    const { problems, awaiting } = this.files?.state.value ?? {};
    return JSON.stringify([awaiting?.hash, problems]);
  }

  private show(): void {
    const own = this.commands.map((command) => ({
      name: menuName(command),
      hint: command.hint && revealHidden(command.hint),
      description: revealHidden(command.description),
    }));
    const { problems = [], awaiting } = this.files?.state.value ?? {};
    const worthTelling =
      (awaiting || problems.length > 0) && this.chat.storage.get("dismissed") !== this.news;
    this.chat.store.set({
      commands: [
        ...listCommands(this.chat.words, this.files !== undefined, isOpen(this.chat.store.state.task)),
        ...own,
      ],
      project: worthTelling ? { awaiting: awaiting !== undefined, problems: problems.length } : null,
    });
  }
}
