import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { Chat } from "../chat/chat.ts";
import { isBuiltIn } from "../chat/commands.ts";
import { notableSkips } from "../chat/features/codebase.ts";
import { memoryStorage } from "../chat/platform.ts";
import type { Notice } from "../chat/port.ts";
import { describeLogged } from "../chat/words/errors.ts";
import type { Slot } from "../link/credentials.ts";
import { pause } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import type { Platform } from "../link/platform.ts";
import { describeProblem } from "../link/problems.ts";
import type { LogEvent, TurnEnd } from "../link/protocol.gen.ts";
import { parseCommand } from "../workspace/claude/expand.ts";
import type { ProjectState } from "../workspace/claude/types.ts";
import { type OpenWorkspace, openWorkspace } from "../workspace/open.ts";
import { prepareChanges, settleChanges } from "./changes.ts";
import { createLink, linkFailure } from "./connect.ts";
import { ConversationLock } from "./conversation-lock.ts";
import type { Options } from "./options.ts";
import { PipedInput } from "./piped-input.ts";
import { Printer, printEvent, write } from "./printer.ts";
import { describeReview, projectNews } from "./project.ts";
import { Prompts } from "./prompts.ts";
import { spellCommand } from "./spell-command.ts";
import { fileSlot } from "./state.ts";
import { cliWords, words } from "./words.ts";

/** How long the host has to confirm a Stop before the program ends anyway. */
const stopMillis = 1000;
const pipedName = "stdin.txt";

/** One run of the program. `perform` throws a one-line reason unless the prompt was answered. */
export class Run {
  private readonly interactive = Boolean(process.stdin.isTTY && process.stderr.isTTY);
  private readonly link: Link;
  private readonly local: OpenWorkspace;
  private readonly lastConversation: Slot;
  private readonly lock: ConversationLock;
  private chat?: Chat;
  private printer?: Printer;
  private ending?: TurnEnd;
  private stopped = false;
  private failure?: string;
  private updating?: Promise<void>;
  private remembering?: Promise<void>;

  constructor(
    private readonly options: Options,
    platform?: Platform,
  ) {
    const { stateDir } = options;
    this.link = createLink(stateDir, platform);
    this.local = openWorkspace(this.link, {
      folders: [options.workspace],
      stateDir,
      rules: { allow: options.allow, lines: options.check ? [options.check] : [] },
      check: () => options.check,
      hostTools: this.interactive ? ["ask_user"] : [],
      unattended: !this.interactive,
    });
    this.lastConversation = fileSlot(join(stateDir, "conversations", this.local.workspace.id));
    this.lock = new ConversationLock(join(stateDir, "running"));
  }

  perform(prompt: string): Promise<void> {
    return Promise.race([linkFailure(this.link), this.work(prompt)]);
  }

  /** Ends the turn on the host, or takes back a half-made attachment. Either would outlive this program. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.local.codebase.cancel();
    const stopped =
      this.chat?.dispatch({ type: "stop" }).then(() => this.chat?.settled()) ??
      this.updating?.catch(() => {});
    await Promise.race([stopped, pause(stopMillis, new AbortController().signal)]);
  }

  async close(): Promise<void> {
    this.printer?.endLine();
    await this.local.close();
    this.link.disconnect();
    await this.remembering;
    this.lock.release();
  }

  private async work(prompt: string): Promise<void> {
    const { connect, continues, resume, json } = this.options;
    const input = this.openInput(prompt);
    const conversation = resume ?? (continues ? await this.lastConversation.read() : undefined);
    if (continues && !conversation) throw new Error(cliWords.noEarlierConversation);
    // To stop another run's turn is the one thing that cannot wait for it.
    if (conversation && parseCommand(prompt)?.name !== "stop") await this.take(conversation);
    await (connect === undefined ? this.link.start() : this.link.pair(connect));
    this.updating = this.updateCodebase();
    await this.updating;
    if (this.stopped) return;
    // Every request pays for a tool, and nothing more can be attached during a run.
    if (this.local.codebase.state.value.paths.length > 0)
      this.local.workspace.offerHostTool("search_codebase");
    if (!prompt) return this.local.server.offered();

    const chat = await this.openChat(conversation);
    if (continues && chat.state.conversation !== conversation) {
      if (resume) throw new Error(cliWords.noSuchConversation(resume));
      throw new Error(cliWords.lastConversationGone);
    }
    if (!continues) await this.take(chat.state.conversation);
    if (parseCommand(prompt)?.name !== "trust") await this.reportProject();
    // A plan waits for its approval, but a run is in auto mode only if it says so.
    const mode = this.options.mode ?? (chat.state.mode === "plan" ? "plan" : "ask");
    if (mode !== chat.state.mode && parseCommand(prompt)?.name !== "stop")
      await chat.dispatch({ type: "setMode", mode });
    // How a turn ended that had to be stopped first is not this run's result.
    if (await prepareChanges(chat, parseCommand(prompt)?.name, resume !== undefined)) this.ending = undefined;
    const bytes = await input?.read();
    if (bytes?.length) await chat.dispatch({ type: "attachFile", name: pipedName, bytes });
    // A likely secret was held back, and the prompt would make no sense without it.
    if (bytes?.length && this.failure) throw new Error(this.failure);
    await chat.dispatch({ type: "send", text: prompt });
    if (chat.state.review)
      write(this.options.json ? process.stderr : process.stdout, describeReview(chat.state.review));
    await settleChanges(chat, this.interactive, json);
    await chat.settled();
    const failure =
      this.failure ?? chat.state.waiting[0]?.error ?? (chat.state.phaseDetail || describeEnding(this.ending));
    if (failure) throw new Error(failure);
  }

  /** Only a prompt that becomes a message takes an attachment. */
  private openInput(prompt: string): PipedInput | undefined {
    const { name = "", args } = parseCommand(prompt) ?? {};
    const isMessage = !isBuiltIn(name) || (["plan", "debate"].includes(name) && args);
    if (!prompt || !isMessage || this.options.prompt === "-") return undefined;
    return PipedInput.open(this.options.stdin, (line) => this.printer?.note(line));
  }

  private take(conversation: string): Promise<void> {
    return this.lock.take(conversation, (pid) => write(process.stderr, `${cliWords.waitingForOther(pid)}\n`));
  }

  private async updateCodebase(): Promise<void> {
    const { attach, workspace } = this.options;
    try {
      if (attach.length === 0) return;
      const { skipped } = await this.local.codebase.attachAll(attach.map((path) => locate(path, workspace)));
      for (const file of skipped)
        if (notableSkips.includes(file.reason))
          write(process.stderr, `${describeProblem(file, words.language)}\n`);
    } finally {
      // After a refusal too: what was refused has yet to be detached.
      await this.local.codebase.settled();
    }
  }

  /** Resolves once the conversation has loaded. Only what happens from then on is shown. */
  private async openChat(conversation: string | undefined): Promise<Chat> {
    const { link, local } = this;
    const chat = new Chat({
      link,
      language: words.language,
      // A prompt that could not be sent must not go out with the next run.
      storage: memoryStorage({ conversation }),
      platform: { save: (_, markdown) => write(process.stdout, markdown), printsChanges: true, spellCommand },
      local,
      onEvent: (event) => this.hear(event),
    });
    this.chat = chat;
    chat.subscribe((update) => update.type === "notice" && this.showNotice(update));
    await new Promise<void>((loaded, failed) => {
      chat.subscribe((update) => {
        if (!chat.state.loading) loaded();
        else if (update.type === "notice" && update.level === "error") failed(new Error(update.text));
      });
      if (!chat.state.loading) loaded();
    });

    const printer = new Printer(chat);
    const prompts = this.interactive ? new Prompts(chat, printer) : undefined;
    this.printer = printer;
    chat.subscribe((update) => {
      if (!this.options.json) printer.show(update);
      if (update.type !== "append") prompts?.refresh();
    });
    prompts?.refresh();
    return chat;
  }

  /** Says once, now or as it comes up, what is amiss or waiting in the project's own files. */
  private async reportProject(): Promise<void> {
    const { project } = this.local.workspace;
    const told = new Set<string>();
    const tell = (state: ProjectState) => {
      for (const line of projectNews(state)) {
        if (!told.has(line)) this.printer?.note(line);
        told.add(line);
      }
    };
    await project.reload();
    tell(project.state.value);
    project.state.subscribe(tell);
  }

  private hear(event: LogEvent): void {
    if (this.options.json) printEvent(event);
    if (event.type === "turn_end") this.ending = event;
    // No watcher runs here, so the agent's own changes are reported to the index.
    const own = event.type === "subagent" ? event.event : event;
    for (const { path } of (own.type === "tool_result" && own.changes) || []) {
      this.local.codebase.changed(resolve(this.local.workspace.folders[0], path));
    }
    if (event.type === "start" && this.chat) {
      this.remembering = this.lastConversation
        .write(this.chat.state.conversation)
        .catch((error: Error) => this.printer?.note(cliWords.notRemembered(error.message)));
    }
  }

  private showNotice({ level, text }: Notice): void {
    if (level === "info") {
      this.printer?.endLine();
      write(process.stderr, `${text}\n`);
    } else this.failure = [this.failure, text].filter(Boolean).join(" ");
  }
}

/** A relative path starts from the current folder if that leads into the workspace, else from the workspace. */
function locate(path: string, workspace: string): string {
  const fromShell = resolve(path);
  return existsSync(fromShell) && !relative(workspace, fromShell).startsWith("..")
    ? fromShell
    : resolve(workspace, path);
}

function describeEnding(ending: TurnEnd | undefined): string | undefined {
  if (!ending || ending.reason === "answered") return undefined;
  // The host's own advice for a paused turn names a button.
  if (ending.cause?.code === "step_limit")
    return `${cliWords.pausedAfter(ending.cause.args?.steps ?? "")} ${cliWords.toGoOn}`;
  return describeLogged(ending, words.language) ?? `${words.endings[ending.reason]} ${cliWords.toGoOn}`;
}
