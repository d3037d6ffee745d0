import { writeFile } from "node:fs/promises";
import { join, parse, sep } from "node:path";
import { Chat } from "../chat/chat.ts";
import type { Storage } from "../chat/platform.ts";
import { chooseMode, stopTurn } from "../cli/chat-steps.ts";
import { createLink, loadProxy } from "../cli/connect.ts";
import type { ConversationLock } from "../cli/conversation-lock.ts";
import { explain } from "../cli/explain.ts";
import { Folder } from "../cli/folder.ts";
import { chooseWorker } from "../cli/on-worker.ts";
import type { Options } from "../cli/options.ts";
import { words } from "../cli/words.ts";
import type { Link } from "../link/link.ts";
import { projectFolder } from "../workspace/claude/sources.ts";
import { FolderWatcher } from "../workspace/codebase/watcher.ts";
import { errorCode } from "../workspace/errors.ts";
import type { TransferOptions } from "../workspace/transfer/types.ts";
import { Watched } from "../workspace/watched.ts";
import { folderStorage } from "./memory.ts";

const turnsAtOnce = 30;

/** All of an open chat but its screen: the link, the workspace with its watcher, and the controller. */
export class Session {
  readonly chat: Chat;
  readonly storage: Storage;
  /** A repository on its way to a worker, or a task's work on its way back. */
  readonly transfer = new Watched<{ title: string; percent: number; cancel(): void } | undefined>(undefined);
  private readonly watcher: FolderWatcher;
  /** While a turn runs here, a single run in the same conversation waits for it. */
  private turn?: { conversation: string; lock: ConversationLock; held: boolean };
  private placed = false;
  private remembering?: Promise<void>;

  static async open(options: Options): Promise<Session> {
    const link = createLink(options.stateDir, (await loadProxy())?.platform, options.name);
    const folder = new Folder(link, options, true);
    return new Session(options, link, folder, await folder.continued());
  }

  private constructor(
    readonly options: Options,
    readonly link: Link,
    readonly folder: Folder,
    private readonly continued: string | undefined,
  ) {
    const { local } = folder;
    const { workspace, codebase } = local;
    this.storage = folderStorage(join(options.stateDir, "terminal", `${workspace.id}.json`), {
      conversation: continued,
    });
    this.chat = new Chat({
      link,
      language: words.language,
      storage: this.storage,
      platform: {
        save: (name, markdown) => this.save(name, markdown),
        showTransfer: (title, job) => this.showTransfer(title, job),
        printsChanges: true,
        // Without --on, the check is this folder's, and the chat may open the task of any project.
        taskCheck: options.on === undefined ? undefined : options.check,
      },
      local,
      turnsAtOnce,
    });
    this.chat.subscribe((update) => update.type === "state" && this.followTurn());
    this.watcher = new FolderWatcher(workspace.folders[0], (path) => {
      codebase.changed(path);
      if (path.split(sep).includes(projectFolder)) void workspace.project.reload();
    });
  }

  /** Connects. It rejects if the options name a pairing or a conversation that cannot be had. */
  async start(): Promise<void> {
    const { chat, link, options, folder, continued } = this;
    const { connect, attach } = options;
    const { workspace } = folder.local;
    // A message that is typed before the link is up must run in the chosen mode too.
    if (!continued) await chooseMode(chat, folder.local.workspace, options, false);
    await (connect === undefined ? link.start() : link.pair(connect));
    this.attempt(() => Promise.all([this.watcher.start(), workspace.project.reload(), this.attach(attach)]));
    await chat.until(({ loading }) => !loading);
    const replaced = continued && chat.state.conversation !== continued && chat.items.length === 0;
    if (replaced && link.state.kind === "connected") throw folder.missing;
    if (options.on !== undefined) await chooseWorker(chat, link, options.on, options);
    if (options.on !== undefined || chat.state.conversation === continued)
      await chooseMode(chat, folder.local.workspace, options, !chat.state.workspace?.local);
    this.placed = true;
  }

  /** False until the worker that --on names is found. A message would run here meanwhile. */
  get takesMessages(): boolean {
    return this.placed || this.options.on === undefined;
  }

  attach(paths: string[]): Promise<void> {
    return this.folder.attach(paths, (line) => this.chat.notify("info", line));
  }

  /** Runs a job in the background. A failure becomes a notice. */
  attempt(job: () => Promise<unknown>): void {
    job().catch((error: Error) => error.name === "AbortError" || this.chat.notify("error", explain(error)));
  }

  /** A turn whose tools run here cannot go on without this program, so it is stopped. A task goes on. */
  async close(): Promise<void> {
    const { chat, turn } = this;
    this.watcher.close();
    if (turn?.held && this.link.state.kind === "connected") await stopTurn(chat);
    chat.dispose();
    await this.folder.local.close();
    this.link.disconnect();
    await this.remembering;
    turn?.lock.release();
  }

  private async showTransfer<T>(title: string, job: (options: TransferOptions) => Promise<T>): Promise<T> {
    const cancel = new AbortController();
    const show = (percent: number) => this.transfer.set({ title, percent, cancel: () => cancel.abort() });
    show(0);
    try {
      return await job({
        signal: cancel.signal,
        onProgress: (done, total) => show(Math.floor((100 * done) / (total || 1))),
      });
    } finally {
      this.transfer.set(undefined);
    }
  }

  private followTurn(): void {
    const { conversation, phase, workspace } = this.chat.state;
    const running = phase !== "idle" && workspace?.local ? conversation : undefined;
    if (running === this.turn?.conversation) return;
    this.turn?.lock.release();
    this.turn = undefined;
    if (!running) return;
    const turn = { conversation, lock: this.folder.newLock(), held: false };
    this.turn = turn;
    // If another run has the lock, the turn is that run's, and the wait ends with it.
    turn.lock
      .take(conversation, () => {})
      .then(
        () => Object.assign(turn, { held: true }),
        () => {},
      );
    this.remembering = this.folder.remember(conversation, (line) => this.chat.notify("info", line));
    if (!this.watcher.complete) this.folder.local.codebase.refresh();
  }

  /** Saves an export in the workspace, under a name that no file has. */
  private async save(name: string, markdown: string, copy = 1): Promise<void> {
    const { name: stem, ext } = parse(name);
    const path = join(this.options.workspace, copy > 1 ? `${stem} ${copy}${ext}` : stem + ext);
    try {
      await writeFile(path, markdown, { flag: "wx" });
      this.chat.notify("info", words.savedTo(path));
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      await this.save(name, markdown, copy + 1);
    }
  }
}
