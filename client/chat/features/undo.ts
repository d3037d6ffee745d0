import { pause } from "../../link/emitter.ts";
import type { Changes } from "../../link/protocol.gen.ts";
import { type ChangeScope, needsConsent, type RestoreChoice, type RestorePreview } from "../changes.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { Actions, ChatState } from "../port.ts";
import { returnText } from "../return-text.ts";
import { WordedError } from "../worded-error.ts";
import { type ChangesQuestion, firstWords, WorkspaceChanges } from "../workspace-changes.ts";
import type { ChangeReviews } from "./change-review.ts";

declare module "../port.ts" {
  interface Actions {
    /** These three show a preview, and change nothing until `confirmRestore`. */
    undo: ChangeScope & { overwrite?: boolean };
    redo: ChangeScope & { overwrite?: boolean };
    /** Goes back to before the message with this `seq`, or before the turn with this number. */
    rewind: { seq?: number; number?: number; preset?: Partial<RestoreChoice> };
    confirmRestore: RestoreChoice;
    cancelRestore: object;
  }
}

/** A preview that awaits the user's answer. */
interface Pending extends Pick<RestorePreview, "title" | "purpose" | "preset"> {
  conversation: string;
  question: ChangesQuestion & { action: "undo" | "redo" };
  changes: Changes;
  /** What the user set out to do. */
  proceed?(): unknown;
  /** What the user had typed, which goes back to the composer if they cancel. */
  typed?: string;
}

const maxNamedFiles = 10;
const logMillis = 3000;
const logPollMillis = 10;

/** Undo, Redo and Rewind. Each shows what it would do before it does it. */
export class Undo {
  private pending?: Pending & { preview: RestorePreview };
  private readonly workspace: WorkspaceChanges;

  constructor(
    private readonly chat: ChatContext,
    private readonly reviews: ChangeReviews,
  ) {
    this.workspace = new WorkspaceChanges(chat);
  }

  readonly needsWholeLog = true;
  readonly actions = {
    undo: (action) => this.begin("undo", action),
    redo: (action) => this.begin("redo", action),
    rewind: (action) => this.rewind(action),
    confirmRestore: (choice) => this.confirm(choice),
    cancelRestore: () => this.cancel(),
  } satisfies Handlers;

  describe(): Partial<ChatState> {
    return { restorePreview: this.pending?.preview ?? null };
  }

  opened(): void {
    const { pending } = this;
    this.pending = undefined;
    if (pending) this.giveBack(pending);
  }

  /**
   * Runs `proceed`, which withdraws what follows the message numbered `seq`. If that part of the
   * conversation changed files, it first offers to restore them.
   */
  async offerFirst(purpose: "retry" | "edit", seq: number, proceed: () => unknown, typed?: string) {
    const conversation = this.chat.open.id;
    const question = this.undoSince(seq);
    const mayAsk = question.turns.length > 0 && this.chat.store.state.phase === "idle";
    // A workspace that is away must not hold the message up. The turn's list of files stays on screen.
    const changes = mayAsk ? await this.workspace.ask(question).catch(() => undefined) : undefined;
    if (!changes?.files.length) return void (await proceed());
    const title = this.chat.words.purposeTitles[purpose];
    this.show({ conversation, title, question, changes, purpose, proceed, typed, preset: {} });
  }

  private async begin(action: "undo" | "redo", scope: Actions["undo"]): Promise<void> {
    const conversation = this.requireIdle();
    const { workspace } = this;
    const named = workspace.named(scope);
    const latest = !named && !scope.all;
    const { path, overwrite } = scope;
    const changes = await workspace.ask({ action, turns: workspace.within(scope), latest, path });
    const question = { action, turns: changes.turns, path };
    if (changes.files.length === 0) throw new WordedError(this.whyNothing(question, changes, named?.seq));
    const title = this.chat.words.restoreTitle[action](workspace.nameOf(changes.turns));
    this.show({ conversation, title, question, changes, preset: { overwrite: overwrite === true } });
  }

  private async rewind({ seq: given, number, preset = {} }: Actions["rewind"]): Promise<void> {
    const conversation = this.requireIdle();
    const { open, link } = this.chat;
    const seq = given ?? this.workspace.named({ number: number ?? 0 })?.seq ?? 0;
    const message = open.feed.events.find((event) => event.seq === seq);
    const text = message?.type === "user" ? (message.typed ?? message.text) : "";
    const question = this.undoSince(seq);
    const nothing = { turns: [], files: [], gaps: [], unwatched: [], hash: "" };
    const changes = question.turns.length > 0 ? await this.workspace.ask(question) : nothing;
    const proceed = async () => {
      await open.startTurn((turn) => link.deliver("rewind", { ...turn, from: seq }));
      returnText(this.chat, conversation, text);
    };
    const title = this.chat.words.rewindTitle(firstWords(text));
    this.show({ conversation, title, question, changes, purpose: "rewind", proceed, preset });
  }

  private async confirm({ files, overwrite, conversation }: RestoreChoice): Promise<void> {
    const { pending } = this;
    if (!pending) return;
    this.show(undefined);
    try {
      const mayGoOn = !files || (await this.restore(pending, overwrite));
      if (mayGoOn && conversation) await pending.proceed?.();
    } catch (error) {
      this.giveBack(pending);
      throw error;
    }
  }

  /** Returns false if the user has to look again. What it leaves unrestored is an error on screen. */
  private async restore(pending: Pending, overwrite: boolean): Promise<boolean> {
    const { open, store, words } = this.chat;
    const { question } = pending;
    let { changes } = pending;
    if (changes.files.length > 0) {
      this.requireIdle();
      const logged = open.feed.last;
      changes = await this.workspace.ask({ ...question, confirm: changes.hash, overwrite });
      if (!changes.done) {
        this.show({ ...pending, changes });
        store.notify("error", words.changedMeanwhile);
        return false;
      }
      // Retry and Rewind do nothing if the log has events that this chat has not seen.
      const deadline = Date.now() + logMillis;
      while (open.feed.last < logged + (changes.events ?? 0) && Date.now() < deadline)
        await pause(logPollMillis, new AbortController().signal);
      await this.reviews.update();
    }
    const shortfall = this.shortfall(question, changes);
    if (changes.files.some(({ obstacle }) => obstacle === "disk_full" || obstacle === "failed"))
      throw new WordedError(shortfall);
    if (shortfall) store.notify("error", shortfall);
    return true;
  }

  private cancel(): void {
    if (this.pending) this.giveBack(this.pending);
    this.show(undefined);
  }

  private giveBack({ conversation, typed }: Pending): void {
    if (typed !== undefined) returnText(this.chat, conversation, typed);
  }

  private undoSince(seq: number): Pending["question"] {
    const turns = this.workspace.acted.filter(({ lastSeq }) => lastSeq > seq);
    return { action: "undo", turns: turns.map((turn) => turn.seq) };
  }

  private requireIdle(): string {
    const conversation = this.chat.open.requireLoaded();
    if (this.chat.store.state.phase !== "idle") throw new WordedError(this.chat.words.turnRunning);
    return conversation;
  }

  private show(pending: Pending | undefined): void {
    const { workspace } = this;
    if (pending && pending.conversation !== this.chat.open.id) {
      this.giveBack(pending);
    } else if (pending) {
      const { question, changes, title, purpose, preset } = pending;
      const direction = question.action;
      const usedGit = workspace.turns.some((turn) => turn.usedGit && changes.turns.includes(turn.seq));
      const preview = {
        ...workspace.list(changes),
        title,
        direction,
        notes: [...workspace.notes(changes), ...(usedGit ? [this.chat.words.gitStays] : [])],
        purpose,
        preset,
      };
      this.pending = { ...pending, preview };
    } else this.pending = undefined;
    this.chat.refresh();
  }

  /** An older turn is only ever suggested. */
  private whyNothing(
    { action, path }: Pending["question"],
    changes: Changes,
    named: number | undefined,
  ): string {
    const { words } = this.chat;
    const { workspace } = this;
    if (action === "redo") return words.nothingToRedo;
    const turn = named ?? changes.turns.at(-1);
    if (turn === undefined) return words.nothingToUndo;
    const gaps = workspace.gapNotes(changes);
    const reasons = [
      ...(gaps.length > 0 ? [] : [words.nothingToUndoIn(workspace.nameOf([turn]), path)]),
      ...workspace.notes(changes),
    ];
    const older = this.chat.store.items.findLast(
      (item) =>
        item.kind === "end" &&
        item.turn < turn &&
        item.files.some((file) => !file.undone && (path === undefined || file.path === path)),
    );
    if (older?.kind !== "end") return reasons.join("\n");
    const command = this.command("undo", older.turn, path);
    return [...reasons, words.adviseOlder(workspace.nameOf([older.turn]), command)].join("\n");
  }

  /** What an undo or a redo left as it was, and why. Empty if it did everything. */
  private shortfall({ action, turns, path }: Pending["question"], changes: Changes): string {
    const { words } = this.chat;
    const left = changes.files.flatMap((file) =>
      file.obstacle ? [`${file.path} (${words.obstacles[file.obstacle]})`] : [],
    );
    const more = left.length > maxNamedFiles ? [words.moreFiles(left.length - maxNamedFiles)] : [];
    const lines =
      left.length > 0 ? [words.leftAlone([...left.slice(0, maxNamedFiles), ...more].join(", "))] : [];
    // The advice names the same turn and the same file, so that it can reach no further.
    if (changes.files.some(needsConsent) && turns.length === 1)
      lines.push(words.adviseForce(this.command(`${action} --force`, turns[0], path)));
    return [...lines, ...this.workspace.gapNotes(changes)].join("\n");
  }

  private command(name: string, turn: number | undefined, path: string | undefined): string {
    // Work that was brought back is no turn, and is what the plain command takes.
    const number = this.workspace.numberOf(turn);
    const command = number ? `/${name} --turn ${number}` : `/${name}`;
    const { platform, open } = this.chat;
    return platform.spellCommand?.(open.id, command, path) ?? (path ? `${command} ${path}` : command);
  }
}
