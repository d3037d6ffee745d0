import { type ChangeList, type ChangeReview, type ChangeScope, mergeChanges } from "../changes.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { ChatState } from "../port.ts";
import { isOpen } from "../tasks.ts";
import { WordedError } from "../worded-error.ts";
import { WorkspaceChanges } from "../workspace-changes.ts";

declare module "../port.ts" {
  interface Actions {
    /** Shows what a turn changed or, if none is named, the whole conversation. */
    reviewChanges: ChangeScope;
    closeChanges: object;
  }
}

/** The review of what a turn or a conversation did to the workspace's files. */
export class ChangeReviews {
  private shown?: ChangeReview;
  private readonly workspace: WorkspaceChanges;

  constructor(private readonly chat: ChatContext) {
    this.workspace = new WorkspaceChanges(chat);
  }

  readonly needsWholeLog = true;
  readonly actions = {
    reviewChanges: (scope) => this.open(scope),
    closeChanges: () => this.show(undefined),
  } satisfies Handlers;

  describe(): Partial<ChatState> {
    return { changeReview: this.shown ?? null };
  }

  opened(): void {
    this.shown = undefined;
  }

  /** Call it when files were restored. */
  async update(): Promise<void> {
    if (this.shown) await this.load(this.shown.scope);
  }

  private async open({ turn, number, path }: ChangeScope): Promise<void> {
    const { local, store, platform } = this.chat;
    const named = this.workspace.named({ turn, number });
    const scope = { turn: named?.seq, all: !named, path };
    const request = this.workspace.request({ turns: this.workspace.within(scope), path });
    const { title, files } = await this.load(scope);
    if (platform.showChanges && local && store.state.workspace?.local && files.length > 0)
      await platform.showChanges(title, local.workspace.changedTexts(request));
  }

  private async load(scope: ChangeScope): Promise<ChangeReview> {
    const { open, store } = this.chat;
    const { task, link, workspace, mayAct } = store.state;
    const asksWorker = scope.all && isOpen(task) && link.state === "connected" && workspace?.online && mayAct;
    const review = await (asksWorker ? this.ofTask(scope) : this.ofTurns(scope));
    if (open === this.chat.open) this.show(review);
    return review;
  }

  /** A task's branch has all of its work, also what no turn's list has. */
  private async ofTask(scope: ChangeScope): Promise<ChangeReview> {
    const { link, open, words } = this.chat;
    const { path } = scope;
    const { changes, into } = await link.deliver("task.act", { conversation: open.id, action: "diff", path });
    return {
      ...(changes ? this.workspace.list(changes) : { files: [] }),
      title: words.taskChanges,
      scope,
      turns: [],
      notes: changes ? this.workspace.notes(changes) : [],
      restorable: false,
      task: path ? undefined : { hash: changes?.hash, into },
    };
  }

  private async ofTurns(scope: ChangeScope): Promise<ChangeReview> {
    const { workspace } = this;
    const { words, store } = this.chat;
    const turns = workspace.within(scope);
    const title = words.changesOf(scope.turn ? workspace.nameOf([scope.turn]) : words.conversationName);
    if (!store.state.workspace) throw new WordedError(words.noWorkspaceFiles);
    const asked = workspace.ask({ action: "review", turns, path: scope.path });
    const changes = await (store.state.workspace.local ? asked : asked.catch(() => undefined));
    // The log still has the lists of turns whose checkpoints are gone.
    const missing =
      changes?.gaps.filter(({ cause }) => cause === "no_record").map(({ turn }) => turn) ?? turns;
    const answered = changes ? workspace.list(changes) : { files: [] };
    const list = mergeChanges(this.fromLog(missing, answered, scope.path), answered);
    const notes = changes ? workspace.notes(changes) : [words.fromLog];
    const names = scope.all ? turns.map((turn) => workspace.nameOf([turn])) : [];
    return { ...list, title, scope, turns: names, notes, restorable: changes !== undefined };
  }

  private fromLog(turns: number[], answered: ChangeList, path: string | undefined): ChangeList {
    const { files, unlisted } = this.chat.store.items
      .flatMap((item) => (item.kind === "end" && turns.includes(item.turn) ? [item] : []))
      .reduce<ChangeList>(mergeChanges, { files: [] });
    const known = new Set(answered.files.map((file) => file.path));
    const wanted = files.filter(
      (file) => !known.has(file.path) && (path === undefined || file.path === path),
    );
    return { files: wanted, unlisted: path === undefined ? unlisted : undefined };
  }

  private show(review: ChangeReview | undefined): void {
    this.shown = review;
    this.chat.refresh();
  }
}
