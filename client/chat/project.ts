import type { Link } from "../link/link.ts";
import type { Command, CommandsParams } from "../link/protocol.gen.ts";
import { expandTemplate, parseCommand } from "../workspace/claude/expand.ts";
import type { ProjectFiles } from "../workspace/claude/types.ts";
import { isBuiltIn, listCommands } from "./commands.ts";
import { hasFailed, sides } from "./debates.ts";
import { debateMarkdown } from "./export.ts";
import type { Storage } from "./platform.ts";
import { isSame, type Store } from "./store.ts";
import { revealHidden } from "./text.ts";
import type { Words } from "./words/words.ts";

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
export class Project {
  /** Those of the local workspace, if there is one. */
  files?: ProjectFiles;
  /** Where the open conversation's workspace is, when it is another device's. */
  private remote?: { source: CommandsParams; commands: Command[]; reachable: boolean };

  constructor(
    private readonly link: Link,
    private readonly store: Store,
    private readonly storage: Storage,
    private readonly words: Words,
  ) {}

  /** Brings the menu and the banner in line with the state. `source` names the open conversation's workspace. */
  follow(source: CommandsParams): void {
    const { workspace, mayAct, link } = this.store.state;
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
      const isLocal = this.store.state.workspace?.local;
      await files?.reload();
      return isLocal && files ? files.state.value.commands : known;
    }
    const commands = await this.link.request("workspace.commands", remote.source).catch(() => known);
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
    if (!command) throw new Error(this.words.unknownCommand(typed.name));
    return { text: expandTemplate(command.template, typed.args), typed: text.trim(), command: command.name };
  }

  /** The review is a snapshot, so that Accept cannot apply to anything but what was read. */
  async review(): Promise<void> {
    await this.files?.reload();
    const { problems = [], awaiting } = this.files?.state.value ?? {};
    this.store.set({ review: { problems, awaiting } });
  }

  async accept(hash: string): Promise<void> {
    this.store.set({ review: null });
    await this.files?.accept(hash);
    this.store.notify("info", this.words.accepted);
  }

  async revoke(): Promise<void> {
    await this.files?.revoke();
    this.store.notify("info", this.words.revoked);
  }

  /** Hides the banner until there is something new to say. */
  dismiss(): void {
    this.storage.update("dismissed", this.news);
    this.show();
  }

  /** A conversation's tools are fixed when it begins, so one that has begun cannot use new agents. */
  async initPipeline(begun: boolean): Promise<void> {
    const { words, files } = this;
    if (!files) throw new Error(words.noWorkspace);
    const { written, kept } = await files.initPipeline();
    const lines = [
      words.pipelineWritten(written.length),
      kept.length > 0 && words.pipelineKept(kept.join(", ")),
      words.pipelineHint,
    ];
    const offer = { label: words.newChat, action: { type: "new" } } as const;
    this.store.notify("info", lines.filter(Boolean).join("\n"), begun ? offer : undefined);
  }

  /** Without a local workspace, `download` gets the file. */
  async saveDebate(key: string, download: (name: string, markdown: string) => unknown): Promise<void> {
    const { words, store, files } = this;
    const debate = store.item(key);
    if (debate?.kind !== "debate") return;
    if (sides.some((side) => debate[side].writing || hasFailed(debate[side])))
      throw new Error(words.halfDebate);
    const markdown = debateMarkdown(debate, words);
    if (!files) return void (await download("debate.md", markdown));
    const path = await files.saveDebate(debate.text, markdown);
    const offer = { label: words.open, action: { type: "openFile", path } } as const;
    store.notify("info", words.savedTo(path), store.state.can.openFile ? offer : undefined);
  }

  private get commands(): Command[] {
    const local = this.store.state.workspace?.local ? this.files?.state.value.commands : undefined;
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
    const worthTelling = (awaiting || problems.length > 0) && this.storage.get("dismissed") !== this.news;
    this.store.set({
      commands: [...listCommands(this.words, this.files !== undefined), ...own],
      project: worthTelling ? { awaiting: awaiting !== undefined, problems: problems.length } : null,
    });
  }
}
