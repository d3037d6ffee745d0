import { resolve } from "node:path";
import { Chat } from "../chat/chat.ts";
import { isBuiltIn } from "../chat/commands.ts";
import { nothingOnItsWay } from "../chat/offers.ts";
import { memoryStorage } from "../chat/platform.ts";
import type { Notice } from "../chat/port.ts";
import { describeLogged } from "../chat/words/errors.ts";
import type { Link } from "../link/link.ts";
import type { Platform } from "../link/platform.ts";
import { hasCode } from "../link/problems.ts";
import type { LogEvent, TurnEnd } from "../link/protocol.gen.ts";
import { parseCommand } from "../workspace/claude/expand.ts";
import type { ProjectState } from "../workspace/claude/types.ts";
import type { OpenWorkspace } from "../workspace/open.ts";
import { prepareChanges, settleChanges } from "./changes.ts";
import { chooseMode, stopTurn, waitBriefly } from "./chat-steps.ts";
import { createLink, linkFailure, loadProxy } from "./connect.ts";
import type { ConversationLock } from "./conversation-lock.ts";
import { explain } from "./explain.ts";
import { Folder } from "./folder.ts";
import { Interruption, interruption } from "./interruption.ts";
import { printList } from "./list.ts";
import {
  chooseWorker,
  isListedTask,
  remarkOnGrants,
  requireMessageForCheck,
  tellOfWaits,
} from "./on-worker.ts";
import type { Options } from "./options.ts";
import { PipedInput } from "./piped-input.ts";
import { Printer } from "./printer.ts";
import { describeReview, projectNews } from "./project.ts";
import { promptText } from "./prompt-text.ts";
import { Prompts } from "./prompts.ts";
import { serveWords } from "./serve-words.ts";
import { spellCommand } from "./spell-command.ts";
import { cliWords, words } from "./words.ts";
import { printEvent, write } from "./write.ts";

const pipedName = "stdin.txt";

/** Answers one prompt. */
export async function runOnce(options: Options): Promise<void> {
  const prompt = await promptText(options.prompt);
  if (!prompt.trim() && options.connect === undefined && options.attach.length === 0 && !moves(options))
    throw new Error(cliWords.noPrompt);

  const proxy = await loadProxy();
  const run = new Run(options, proxy?.platform);
  try {
    await Promise.race([run.perform(prompt.trim() && prompt), interruption()]);
  } catch (error) {
    if (error instanceof Interruption) await run.stop();
    if (proxy?.advice && hasCode(error, "unreachable")) throw new Error(`${explain(error)} ${proxy.advice}`);
    throw error;
  } finally {
    await run.close();
  }
}

const moves = ({ on, continues }: Options) => on !== undefined && continues;

/** One run of the program. `perform` throws a one-line reason unless the prompt was answered. */
class Run {
  private readonly interactive = Boolean(process.stdin.isTTY && process.stderr.isTTY);
  private readonly link: Link;
  private readonly local: OpenWorkspace;
  private readonly folder: Folder;
  private readonly lock: ConversationLock;
  private chat?: Chat;
  private printer?: Printer;
  private ending?: TurnEnd;
  /** This run has heard a turn begin, and not end. */
  private turnOpen = false;
  private stopped = false;
  /** The run only brings a task back, and leaves its turn alone. */
  private bringsBack = false;
  private failure?: string;
  private updating?: Promise<void>;
  private remembering?: Promise<void>;

  constructor(
    private readonly options: Options,
    platform?: Platform,
  ) {
    const { stateDir } = options;
    this.link = createLink(stateDir, platform, options.name);
    this.folder = new Folder(this.link, options, this.interactive);
    this.local = this.folder.local;
    this.lock = this.folder.newLock();
  }

  perform(prompt: string): Promise<void> {
    return Promise.race([linkFailure(this.link), this.work(prompt)]);
  }

  /** Ends the turn on the host, or takes back a half-made attachment. Either would outlive this program. */
  async stop(): Promise<void> {
    this.stopped = true;
    if (this.bringsBack) return;
    this.local.codebase.cancel();
    await (this.chat ? stopTurn(this.chat) : waitBriefly(this.updating?.catch(() => {})));
  }

  async close(): Promise<void> {
    this.printer?.endLine();
    await waitBriefly(this.chat?.pairingsTold);
    await this.local.close();
    this.link.disconnect();
    await this.remembering;
    this.lock.release();
  }

  private async work(prompt: string): Promise<void> {
    const { connect, continues, resume, json } = this.options;
    if (this.options.detach && this.options.on === undefined) throw new Error(serveWords.detachNeedsOn);
    const input = this.openInput(prompt);
    const conversation = await this.folder.continued();
    this.bringsBack = ["fetch", "apply"].includes(parseCommand(prompt)?.name ?? "");
    // To stop another run's turn is the one thing that cannot wait for it.
    if (conversation && !this.bringsBack && parseCommand(prompt)?.name !== "stop")
      await this.take(conversation);
    await (connect === undefined ? this.link.start() : this.link.pair(connect));
    this.updating = this.folder.attach(this.options.attach, (line) => write(process.stderr, `${line}\n`));
    await this.updating;
    if (this.stopped) return;
    if (!prompt && !moves(this.options)) return this.local.server.offered();

    const chat = await this.openChat(conversation);
    if (continues && chat.state.conversation !== conversation) throw this.folder.missing;
    if (parseCommand(prompt)?.name === "list") return printList(chat, parseCommand(prompt)?.args ?? "");
    if (this.bringsBack) return this.bringBack(chat, prompt);
    const isTask = this.options.on !== undefined || (continues && (await isListedTask(chat)));
    if (isTask) requireMessageForCheck(chat, prompt, this.options);
    if (this.options.on !== undefined) await chooseWorker(chat, this.link, this.options.on, this.options);
    else if (isTask) remarkOnGrants(chat, chat.state.mode, this.options);
    // A turn that was stopped for a move goes on at home.
    if (this.ending?.reason === "stopped") this.ending = undefined;
    if (isTask) tellOfWaits(chat, this.interactive, (line) => this.printer?.note(line));
    if (!continues) await this.take(chat.state.conversation);
    if (!isTask && parseCommand(prompt)?.name !== "trust") await this.reportProject();
    if (parseCommand(prompt)?.name !== "stop")
      await chooseMode(chat, this.local.workspace, this.options, isTask);
    // How a turn ended that had to be stopped first is not this run's result.
    if (await prepareChanges(chat, parseCommand(prompt)?.name, resume !== undefined)) this.ending = undefined;
    const bytes = await input?.read();
    if (bytes?.length) await chat.dispatch({ type: "attachFile", name: pipedName, bytes });
    // A likely secret was held back, and the prompt would make no sense without it.
    if (bytes?.length && this.failure) throw new Error(this.failure);
    await chat.dispatch({ type: "send", text: prompt });
    // The task needs nothing more of this folder, so the host is told while the worker prepares.
    if (this.options.detach) void this.local.server.close();
    if (chat.state.review)
      write(this.options.json ? process.stderr : process.stdout, describeReview(chat.state.review));
    await settleChanges(chat, this.interactive, json);
    await (this.options.detach ? chat.until(nothingOnItsWay) : chat.settled());
    const failure =
      this.failure ?? chat.state.waiting[0]?.error ?? (chat.state.phaseDetail || describeEnding(this.ending));
    if (failure) throw new Error(failure);
    if (this.options.detach) write(process.stdout, `${chat.state.conversation}\n`);
    else if (this.turnOpen) throw new Error(cliWords.turnLost);
  }

  private async bringBack(chat: Chat, prompt: string): Promise<void> {
    if (!(await isListedTask(chat))) throw new Error(`${words.notATask} ${cliWords.findTask}`);
    // A plain /apply and /undo then mean this task.
    this.remembering = this.folder.remember(chat.state.conversation, (line) => this.printer?.note(line));
    await chat.dispatch({ type: "send", text: prompt });
    await settleChanges(chat, this.interactive, this.options.json);
    if (this.failure) throw new Error(this.failure);
  }

  /** Only a prompt that becomes a message takes an attachment. */
  private openInput(prompt: string): PipedInput | undefined {
    const { name = "", args } = parseCommand(prompt) ?? {};
    const isMessage = !(isBuiltIn(name) || name === "list") || (["plan", "debate"].includes(name) && args);
    if (!prompt || !isMessage || this.options.prompt === "-") return undefined;
    return PipedInput.open(this.options.stdin, (line) => this.printer?.note(line));
  }

  private take(conversation: string): Promise<void> {
    return this.lock.take(conversation, (pid) => write(process.stderr, `${cliWords.waitingForOther(pid)}\n`));
  }

  /** Resolves once the conversation has loaded. Only what happens from then on is shown. */
  private async openChat(conversation: string | undefined): Promise<Chat> {
    const { link, local } = this;
    const chat = new Chat({
      link,
      language: words.language,
      // A prompt that could not be sent must not go out with the next run.
      storage: memoryStorage({ conversation }),
      platform: {
        save: (_, markdown) => write(process.stdout, markdown),
        printsChanges: true,
        spellCommand,
        taskCheck: this.options.check,
      },
      local,
      onEvent: (event) => this.hear(event),
    });
    this.chat = chat;
    chat.subscribe((update) => update.type === "notice" && this.showNotice(update, chat.state.conversation));
    await new Promise<void>((loaded, failed) => {
      chat.subscribe((update) => {
        if (!chat.state.loading) loaded();
        else if (update.type === "notice" && update.level === "error") failed(new Error(update.text));
      });
      if (!chat.state.loading) loaded();
    });

    const printer = new Printer(chat);
    const prompts = this.interactive && !this.options.detach ? new Prompts(chat, printer) : undefined;
    this.printer = printer;
    chat.subscribe((update) => {
      if (!this.options.json && !this.options.detach) printer.show(update);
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
    if (this.options.json && !this.options.detach) printEvent(event);
    if (event.type === "turn_end") this.ending = event;
    if (["user", "assistant", "turn_end"].includes(event.type)) this.turnOpen = event.type !== "turn_end";
    // No watcher runs here, so the agent's own changes are reported to the index.
    const own = event.type === "subagent" ? event.event : event;
    for (const { path } of (own.type === "tool_result" && own.changes) || []) {
      this.local.codebase.changed(resolve(this.local.workspace.folders[0], path));
    }
    if (event.type === "start" && this.chat)
      this.remembering = this.folder.remember(this.chat.state.conversation, (line) =>
        this.printer?.note(line),
      );
  }

  private showNotice({ level, text, offer }: Notice, conversation: string): void {
    // A single run has no button with which to confirm.
    if (offer?.action.type === "discardTask")
      this.failure = cliWords.adviseDiscard(spellCommand(conversation, "/discard-task --force"));
    else if (level === "info") {
      this.printer?.endLine();
      write(process.stderr, `${text}\n`);
    } else this.failure = [this.failure, text].filter(Boolean).join(" ");
  }
}

function describeEnding(ending: TurnEnd | undefined): string | undefined {
  if (!ending || ending.reason === "answered") return undefined;
  // The host's own advice for a paused turn names a button.
  if (ending.cause?.code === "step_limit")
    return `${cliWords.pausedAfter(ending.cause.args?.steps ?? "")} ${cliWords.toGoOn}`;
  return describeLogged(ending, words.language) ?? `${words.endings[ending.reason]} ${cliWords.toGoOn}`;
}
