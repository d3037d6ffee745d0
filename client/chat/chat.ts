import { randomId } from "../link/bytes.ts";
import type { Unsubscribe } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import type { BlobStore } from "../link/outbox.ts";
import type { Language } from "../link/problems.ts";
import type { LogEvent } from "../link/protocol.gen.ts";
import type { ChatContext, Feature, Handlers } from "./context.ts";
import { type Draft, Drafts, isBlank } from "./drafts.ts";
import { Alerts } from "./features/alerts.ts";
import { Approvals } from "./features/approvals.ts";
import { BringBack } from "./features/bring-back.ts";
import { ChangeReviews } from "./features/change-review.ts";
import { Chips } from "./features/chips.ts";
import { ClaudeFiles } from "./features/claude-files.ts";
import { Codebase } from "./features/codebase.ts";
import { Composer } from "./features/composer.ts";
import { Connection } from "./features/connection.ts";
import { Conversations } from "./features/conversations.ts";
import { Copies } from "./features/copies.ts";
import { Debate } from "./features/debate.ts";
import { Editor } from "./features/editor.ts";
import { Modes } from "./features/mode.ts";
import { Models } from "./features/models.ts";
import { Phone } from "./features/phone.ts";
import { Search } from "./features/search.ts";
import { SendHome } from "./features/send-home.ts";
import { Sender } from "./features/sender.ts";
import { Tasks } from "./features/tasks.ts";
import { Turn } from "./features/turn.ts";
import { Undo } from "./features/undo.ts";
import { WaitingMessages } from "./features/waiting.ts";
import { describeError } from "./link-view.ts";
import { isSettled } from "./offers.ts";
import { OpenConversation } from "./open-conversation.ts";
import { keepCopy, type Local, type Platform, type Storage } from "./platform.ts";
import type { Action, ChatState, Item, Notice } from "./port.ts";
import { Store } from "./store.ts";
import { wordsFor } from "./words/words.ts";

export interface ChatOptions {
  link: Link;
  language: Language;
  storage: Storage;
  /** Lets the chips, and the files of waiting messages, outlast the program. */
  blobs?: BlobStore;
  /** Lets recent conversations show at once, and without the host. */
  copies?: BlobStore;
  /** Opens a conversation with only so many of its last turns, and fetches earlier ones as the user scrolls. */
  turnsAtOnce?: number;
  platform: Platform;
  local?: Local;
  /** Hears each event of the open conversation that comes after it has loaded. */
  onEvent?(event: LogEvent): void;
}

function createFeatures(context: ChatContext, options: ChatOptions) {
  const chips = new Chips(context);
  const claudeFiles = new ClaudeFiles(context);
  const codebase = new Codebase(context);
  const models = new Models(context);
  const waiting = new WaitingMessages(context, chips, models);
  const changeReviews = new ChangeReviews(context);
  const undo = new Undo(context, changeReviews);
  const sendHome = new SendHome(context);
  const sender = new Sender(context, { chips, claudeFiles, codebase, models, sendHome, undo, waiting });
  const turn = new Turn(context, undo);
  return {
    alerts: new Alerts(context),
    approvals: new Approvals(context),
    bringBack: new BringBack(context),
    changeReviews,
    chips,
    claudeFiles,
    codebase,
    composer: new Composer(context, claudeFiles, models),
    connection: new Connection(context),
    conversations: new Conversations(context, waiting),
    copies: new Copies(context, options.copies),
    debate: new Debate(context, sender, turn),
    editor: new Editor(context),
    models,
    modes: new Modes(context, sender),
    phone: new Phone(context),
    search: new Search(context),
    sendHome,
    sender,
    tasks: new Tasks(context, changeReviews),
    turn,
    undo,
    waiting,
  } satisfies Record<string, Feature>;
}

type Features = ReturnType<typeof createFeatures>;
/** The intersection of a union's members. */
type All<Union> = (Union extends unknown ? (member: Union) => void : never) extends (all: infer T) => void
  ? T
  : never;

/** The chat without a screen: it takes actions and emits updates. It starts in the last open conversation. */
export class Chat {
  private readonly store = new Store();
  readonly subscribe = this.store.subscribe;

  private readonly context: ChatContext;
  private readonly features: Features;
  private readonly handlers: Required<Handlers>;
  private readonly drafts: Drafts;
  private readonly linkSubscriptions: Unsubscribe[];
  private localSubscriptions: Unsubscribe[] = [];

  constructor(private readonly options: ChatOptions) {
    const { link, storage, blobs, platform, language, local } = options;
    const { store } = this;
    this.drafts = new Drafts(storage);
    this.context = {
      link,
      store,
      storage,
      drafts: this.drafts,
      blobs,
      platform,
      words: wordsFor(language),
      open: this.follow(storage.get("conversation")),
      refresh: () => this.refresh(),
      perform: (action) => this.perform(action),
      switchTo: (id) => this.switchTo(id),
      updateDraft: (change, conversation) => this.updateDraft(change, conversation),
      discard: (conversation) => this.discard(conversation),
    };
    this.features = createFeatures(this.context, options);
    const actions: All<Features[keyof Features]["actions"]> = Object.assign(
      {},
      ...this.allFeatures.map((feature) => feature.actions),
    );
    // This fails to compile if an action has no handler.
    this.handlers = {
      ...actions,
      ready: () => store.publish({ type: "snapshot", state: this.state, items: [...this.items] }),
    };
    this.linkSubscriptions = [link.onState(() => this.refresh()), link.onForget(() => this.erase())];
    const formerDraft = storage.get<string>("draft"); // Version 0.1.0 kept one for all conversations.
    if (formerDraft)
      void this.updateDraft({ text: formerDraft }).then((kept) => kept && storage.update("draft", undefined));
    this.setLocal(local);
  }

  get state(): ChatState {
    return this.store.state;
  }

  get items(): readonly Item[] {
    return this.store.items;
  }

  /** Never rejects: a failure becomes a notice. An action of unknown type is ignored. */
  async dispatch(action: Action): Promise<void> {
    await this.attempt(() => this.perform(action));
  }

  setLocal(local: Local | undefined): void {
    for (const unsubscribe of this.localSubscriptions) unsubscribe();
    this.localSubscriptions = local ? this.watch(local) : [];
    this.context.local = local;
    this.store.set({ review: null });
    this.refresh();
    this.activeFileChanged();
  }

  /** Shows a message of the platform's own on the screens. */
  notify(level: Notice["level"], text: string): void {
    this.store.notify(level, text);
  }

  activeFileChanged(): void {
    void this.attempt(() => this.features.chips.followActiveFile());
  }

  /** Another tab has written to the storage. */
  storageChanged(): void {
    this.features.waiting.storageChanged();
  }

  /** A program that ends at once waits for this, or it would tell of the same pairings in its next run. */
  get pairingsTold(): Promise<void> | undefined {
    return this.features.phone.caughtUp;
  }

  /** Resolves once the conversation has loaded, no message is on its way and no turn runs. */
  settled(): Promise<void> {
    return this.until(isSettled);
  }

  /** Resolves once the state meets a condition, which may be at once. */
  until(holds: (state: ChatState) => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = () => {
        if (!holds(this.state)) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = this.subscribe(check);
      check();
    });
  }

  dispose(): void {
    for (const unsubscribe of [...this.linkSubscriptions, ...this.localSubscriptions]) unsubscribe();
    this.context.open.close();
    for (const feature of this.allFeatures) feature.close?.();
  }

  private get allFeatures(): Feature[] {
    return Object.values(this.features);
  }

  private perform(action: Action): unknown {
    if (!Object.hasOwn(this.handlers, action.type)) return undefined;
    const handle = () => (this.handlers[action.type] as (action: Action) => unknown)(action);
    const { open } = this.context;
    const needsMore =
      open.hasEarlier &&
      this.allFeatures.some(({ actions, needsWholeLog }) => needsWholeLog && action.type in actions);
    return needsMore ? open.loadAll().then(handle) : handle();
  }

  private async attempt(job: () => unknown): Promise<void> {
    try {
      await job();
    } catch (error) {
      const cancelled = (error as Error).name === "AbortError";
      if (!cancelled) this.notify("error", describeError(error, this.options.language));
    }
  }

  private watch({ workspace, server, codebase }: Local): Unsubscribe[] {
    const watched = [
      workspace.approvals.pending,
      workspace.terminals.running,
      workspace.project.state,
      workspace.modes,
      server.sharing,
      codebase?.state,
    ];
    return [
      ...watched.map((value) => value?.subscribe(() => this.refresh())),
      codebase?.onFailure((error) => this.notify("error", describeError(error, this.options.language))),
    ].filter((unsubscribe) => unsubscribe !== undefined);
  }

  private follow(id: string | undefined): OpenConversation {
    const { link, language, onEvent, turnsAtOnce } = this.options;
    const words = wordsFor(language);
    const open: OpenConversation = new OpenConversation(
      id ?? randomId(),
      id !== undefined && !this.drafts.of(id).isNew,
      link,
      this.store,
      words,
      {
        changed: (events) => {
          for (const event of events) {
            this.context.local?.workspace.project.noteEvent(open.id, event);
            this.features.turn.noteEvent(event);
            onEvent?.(event);
          }
          this.refresh();
          this.features.copies.update();
        },
        missing: () => {
          const aboutToBegin = open.feed.last === 0 && this.features.waiting.begins(open.id);
          if (aboutToBegin) this.refresh();
          else this.switchTo(undefined, open.id);
        },
        replaced: () => this.switchTo(open.id),
      },
      turnsAtOnce,
    );
    return open;
  }

  private switchTo(id: string | undefined, replaced?: string): void {
    const { context, store, drafts } = this;
    const left = context.open.id;
    const draft = drafts.of(left);
    context.open.close();
    context.storage.update("conversation", id);
    store.publish({ type: "items", items: [] });
    store.set({ phone: null });
    context.open = this.follow(id);
    if (replaced && !isBlank(draft)) void this.updateDraft({ ...draft, replaces: undefined });
    for (const feature of this.allFeatures) feature.opened?.(replaced);
    if (replaced || (draft.isNew && isBlank(draft))) drafts.remove(left);
    this.refresh();
  }

  private updateDraft(change: Draft, conversation = this.context.open.id): Promise<boolean> {
    const { open, storage } = this.context;
    const here = conversation === open.id;
    const kept = this.drafts.update(
      conversation,
      here && !open.begun && !open.addressed ? { isNew: true, ...change } : change,
    );
    this.refresh();
    if (here && storage.get("conversation") !== open.id) keepCopy(storage, "conversation", open.id);
    return kept;
  }

  private discard(conversation: string): void {
    for (const feature of this.allFeatures) feature.discard?.(conversation);
    this.drafts.remove(conversation);
    if (conversation === this.context.open.id) this.switchTo(undefined);
    else this.refresh();
  }

  private erase(): void {
    for (const id of [...this.drafts.all.map(([id]) => id), this.context.open.id]) this.discard(id);
    for (const feature of this.allFeatures) feature.erase?.();
    this.context.storage.update("drafts", undefined);
    this.context.blobs?.clear().catch(() => {});
    this.refresh();
  }

  private refresh(): void {
    this.store.set(Object.assign({}, ...this.allFeatures.map((feature) => feature.describe?.())));
    this.features.claudeFiles.follow();
  }
}
