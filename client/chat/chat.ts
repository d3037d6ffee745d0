import { randomId } from "../link/bytes.ts";
import type { Unsubscribe } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import type { Shelf } from "../link/outbox.ts";
import type { Language } from "../link/problems.ts";
import type { LogEvent, NewConversation, TurnParams, User } from "../link/protocol.gen.ts";
import { Approvals } from "./approvals.ts";
import { Chips, type Enclosure } from "./chips.ts";
import { expandCommand } from "./commands.ts";
import { Desk } from "./desk.ts";
import { Directory } from "./directory.ts";
import { exportMarkdown } from "./export.ts";
import { describeError, describeLink } from "./link-view.ts";
import { Mail } from "./mail.ts";
import { Models } from "./models.ts";
import { Phone } from "./phone.ts";
import type { Local, Platform, Storage } from "./platform.ts";
import type { Action, ChatState, Item, Notice } from "./port.ts";
import { Project } from "./project.ts";
import { type Destination, Sender } from "./sender.ts";
import { Session } from "./session.ts";
import { Store } from "./store.ts";
import { type Words, wordsFor } from "./words/words.ts";

export interface ChatOptions {
  link: Link;
  language: Language;
  storage: Storage;
  /** Lets the chips, and the files of waiting messages, outlast the program. */
  shelf?: Shelf;
  platform: Platform;
  local?: Local;
  /** Hears each event of the open conversation that comes after it has loaded. */
  onEvent?(event: LogEvent): void;
}

type ActionOf<T extends Action["type"]> = Extract<Action, { type: T }>;
type Handlers = { [T in Action["type"]]: (action: ActionOf<T>) => unknown };

const noDesk = { background: [], handedTo: [], codebase: { paths: [], progress: null } };

/** The chat without a screen: it takes actions and emits updates. It starts in the last open conversation. */
export class Chat {
  private readonly store = new Store();
  readonly subscribe = this.store.subscribe;

  private readonly link: Link;
  private readonly storage: Storage;
  private readonly platform: Platform;
  private readonly words: Words;
  private readonly chips: Chips;
  private readonly mail: Mail;
  private readonly approvals: Approvals;
  private readonly directory: Directory;
  private readonly phone: Phone;
  private readonly project: Project;
  private readonly models: Models;
  private readonly sender: Sender;
  private readonly subscriptions: Unsubscribe[];
  private desk?: Desk;
  private session: Session;
  private planSource?: User;

  constructor(private readonly options: ChatOptions) {
    const { link, storage, shelf, platform, language, local } = options;
    const refresh = () => this.refresh();
    this.link = link;
    this.storage = storage;
    this.platform = platform;
    this.words = wordsFor(language);
    this.chips = new Chips(this.store, storage, platform, shelf);
    this.mail = new Mail(link, storage, shelf, refresh);
    this.approvals = new Approvals(link, refresh);
    this.directory = new Directory(link, this.store, refresh);
    this.phone = new Phone(link, this.store);
    this.project = new Project(link, this.store, storage, this.words);
    this.models = new Models(link, this.store, storage, this.directory, this.words);
    this.sender = new Sender(this.store, this.project, this.chips, this.mail, () => this.destination());
    this.subscriptions = [
      link.onState((state) => (state.kind === "unpaired" ? this.switchTo(undefined) : refresh())),
      link.on("access", ({ handed }) => this.welcome(handed)),
      link.on("paired", (pairing) => {
        this.phone.paired(pairing, this.local);
        this.store.notify("info", this.words.paired(pairing.device.name, pairing.device.invitedBy));
      }),
    ];
    this.store.set({ draft: storage.get("draft") ?? "" });
    this.session = this.startSession(storage.get("conversation"));
    this.setLocal(local);
    void this.chips.restore();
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
    this.desk?.close();
    this.desk = local && new Desk(local, this.store, this.words, () => this.refresh());
    this.project.files = local?.workspace.project;
    const { insert, openFile, openDiff, activeFile } = this.platform;
    this.store.set({
      review: null,
      can: {
        insert: insert !== undefined,
        openFile: openFile !== undefined,
        openDiff: openDiff !== undefined,
        autoAttach: activeFile !== undefined && local !== undefined,
        mentions: local?.codebase !== undefined,
        handOver: local !== undefined,
        saveToWorkspace: local !== undefined,
      },
    });
    this.refresh();
    this.activeFileChanged();
  }

  /** Shows a message of the platform's own on the screens. */
  notify(level: Notice["level"], text: string): void {
    this.store.notify(level, text);
  }

  activeFileChanged(): void {
    void this.attempt(() => this.chips.followActiveFile());
  }

  /** Resolves once the conversation has loaded, no message is on its way and no turn runs. */
  settled(): Promise<void> {
    return new Promise((resolve) => {
      const check = () => {
        const { loading, phase, waiting } = this.state;
        if (loading || phase !== "idle" || waiting.some(({ error }) => !error)) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = this.subscribe(check);
      check();
    });
  }

  dispose(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
    this.desk?.close();
    this.session.feed.close();
    this.directory.close();
    this.mail.close();
  }

  private readonly handlers: Handlers = {
    ready: () => this.store.publish({ type: "snapshot", state: this.state, items: [...this.items] }),
    pair: () => this.platform.pair?.(),
    reconnect: () => (this.link.state.kind === "disconnected" ? this.link.start() : this.link.wake()),
    warm: () => this.warm(),
    draft: ({ text }) => this.keepDraft(text),
    send: (action) => this.submit(action),
    debate: ({ text }) => this.sender.debate(text),
    setDebate: ({ debate }) => this.store.set({ debate }),
    retrySide: ({ question, side }) =>
      this.goOn((turn) => this.link.deliver("debate.retry", { ...turn, question, side })),
    saveDebate: ({ key }) => this.project.saveDebate(key, (...file) => this.platform.save?.(...file)),
    openReview: () => this.project.review(),
    closeReview: () => this.store.set({ review: null }),
    trust: ({ hash }) => this.project.accept(hash),
    revokeTrust: () => this.project.revoke(),
    dismissProject: () => this.project.dismiss(),
    initPipeline: () => this.project.initPipeline(this.session.begun),
    unsend: ({ id }) => this.sender.unsend(id),
    resend: ({ id }) => this.mail.resend(id, this.models.chosen(this.session)),
    stop: () => this.link.deliver("stop", { id: this.session.id }),
    continue: () => this.goOn((turn) => this.link.deliver("continue", turn)),
    retry: () => this.goOn((turn) => this.link.deliver("retry", turn)),
    compact: () => this.goOn((turn) => this.link.deliver("compact", turn)),
    help: () => this.help(),
    setPlan: ({ plan }) => this.store.set({ plan, debate: this.state.debate && !plan }),
    approvePlan: () => this.approvePlan(),
    decide: (action) => this.approvals.decide(action, this.state.approvals, this.local),
    answer: ({ call, answers }) =>
      this.link.deliver("answer", { conversation: this.session.id, call, answers }),
    new: ({ instance }) => this.switchTo(undefined, { instance }),
    open: ({ conversation }) => conversation !== this.session.id && this.switchTo(conversation),
    rename: ({ conversation, title }) =>
      this.link.request("conversations.rename", { id: conversation, name: title }),
    delete: ({ conversation }) => this.link.request("conversations.delete", { id: conversation }),
    export: () => this.export(),
    listModels: () => this.directory.listModels(),
    setModel: ({ model }) => this.models.choose(this.session, model).then(() => this.refresh()),
    attachText: ({ name, text, language }) => this.attach({ name, text, language }),
    attachFile: ({ name, bytes }) => this.attach({ name, bytes }),
    removeChip: ({ id }) => this.chips.remove(id),
    chipToText: ({ name }) => this.chips.toText(name),
    toggleAutoAttach: () => this.chips.toggleAutoAttach(),
    mention: ({ query }) => this.desk?.mention(query),
    attachPath: ({ path }) => this.desk?.attach(path),
    detachPath: ({ path }) => this.local?.codebase?.detach(path),
    cancelIndexing: () => this.local?.codebase?.cancel(),
    undo: (action) => this.desk?.undo(this.begunConversation(), action),
    stopBackground: ({ id }) => this.local?.workspace.terminals.stop(id),
    insert: ({ text }) => this.platform.insert?.(text),
    openFile: ({ path, line }) => this.platform.openFile?.(path, line),
    openDiff: ({ call }) => this.platform.openDiff?.(call),
    openPhone: ({ handOver }) => this.openPhone(handOver),
    invitePhone: () => this.phone.invite(),
    handOver: ({ device }) => this.local?.server.handOver(this.session.id, device),
    takeBack: () => this.local?.server.takeBack(this.session.id),
    closePhone: () => this.phone.close(),
  };

  private get local(): Local | undefined {
    return this.desk?.local;
  }

  private perform(action: Action): unknown {
    if (!Object.hasOwn(this.handlers, action.type)) return undefined;
    return (this.handlers[action.type] as (action: Action) => unknown)(action);
  }

  private async attempt(job: () => unknown): Promise<void> {
    try {
      await job();
    } catch (error) {
      const cancelled = (error as Error).name === "AbortError";
      if (!cancelled) this.notify("error", describeError(error, this.options.language));
    }
  }

  private startSession(id: string | undefined): Session {
    const session: Session = new Session(id ?? randomId(), id !== undefined, this.link, this.store, {
      changed: (events) => {
        for (const event of events) {
          this.project.files?.noteEvent(session.id, event);
          this.options.onEvent?.(event);
        }
        this.followPlanMode();
        this.refresh();
      },
      missing: () => {
        const aboutToBegin = session.feed.last === 0 && this.mail.holdsMessageFor(session.id);
        if (aboutToBegin) this.refresh();
        else this.switchTo(undefined);
      },
    });
    return session;
  }

  private switchTo(id: string | undefined, choices: NewConversation = {}): void {
    this.session.feed.close();
    this.storage.update("conversation", id);
    this.store.publish({ type: "items", items: [] });
    this.store.set({ plan: false, debate: false, phone: null });
    this.session = this.startSession(id);
    this.session.choices = choices;
    this.refresh();
  }

  /** Opens a conversation that was just handed to this device, unless the user is busy with another. */
  private welcome(handed: string[]): void {
    const known = this.storage.get<string[]>("handed") ?? [];
    const conversation = handed.findLast((id) => !known.includes(id));
    this.storage.update("handed", handed);
    if (!conversation || conversation === this.session.id) return;
    const { draft, waiting, chips, phase } = this.state;
    const offer = { label: this.words.open, action: { type: "open", conversation } } as const;
    if (draft || waiting.length + chips.length > 0 || phase !== "idle")
      this.store.notify("info", this.words.handedHere, offer);
    else this.switchTo(conversation);
  }

  /** Plan mode is as the newest message left it, unless that came from here, where the user may have moved on. */
  private followPlanMode(): void {
    const message = this.session.transcript.lastMessage;
    if (!message || message === this.planSource) return;
    this.planSource = message;
    const plan = message.plan === true || (this.state.loading && this.state.plan);
    if (!this.state.waiting.some(({ id }) => id === message.id)) this.store.set({ plan });
  }

  /** Brings the state in line with the link, the open conversation and the local workspace. */
  private refresh(): void {
    const { session, local } = this;
    const { transcript } = session;
    const { live } = session.feed;
    const workspace = this.describeWorkspace();
    const own = this.approvals.local(local);
    const relayed = workspace?.local ? [] : this.approvals.relayed(session.id, live);
    this.store.set({
      link: describeLink(this.link.state, this.options.language),
      conversation: session.id,
      loading: session.loading,
      phase: live?.phase ?? "idle",
      phaseDetail: this.words.error(live?.detail ?? ""),
      mayAct: live?.mayAct ?? true,
      workspace,
      model: this.models.current(session),
      window: transcript.window,
      waiting: this.mail.waiting(session, this.options.language),
      approvals: [...own, ...relayed.filter(({ call }) => !own.some((approval) => approval.call === call))],
      ...(this.desk?.describe(session.id) ?? noDesk),
    });
    this.project.follow(
      session.begun ? { conversation: session.id } : { instance: session.choices.instance },
    );
  }

  private describeWorkspace(): ChatState["workspace"] {
    const { session, local } = this;
    const { workspace } = session.transcript;
    if (workspace) {
      const { workspaceOnline: online = true, mayAct = true } = session.feed.live ?? {};
      return { name: workspace.name, local: mayAct && workspace.id === local?.workspace.id, online };
    }
    if (session.begun) return null;
    const shared = this.state.sharedWorkspaces.find(({ instance }) => instance === session.choices.instance);
    if (shared) return { name: shared.name, local: false, online: shared.online };
    const name = local?.workspace.folders[0]?.split(/[\\/]/).pop();
    return name === undefined ? null : { name, local: true, online: true };
  }

  private newConversation(): NewConversation {
    const { instance = this.local && "own" } = this.session.choices;
    return { model: this.models.chosen(this.session), instance };
  }

  private destination(): Destination {
    const { session, desk } = this;
    const { workspace, plan } = this.state;
    this.storage.update("conversation", session.id);
    return { session, desk, plan, start: this.newConversation(), local: workspace?.local === true };
  }

  private warm(): void {
    void this.project.reload();
    if (this.state.phase !== "idle" || !this.state.mayAct) return;
    this.link.notify(
      "warm",
      this.session.begun ? { conversation: this.session.id } : { start: this.newConversation() },
    );
  }

  private async keepDraft(text: string): Promise<void> {
    if (text === this.state.draft) return;
    this.store.set({ draft: text });
    try {
      await this.storage.update("draft", text || undefined);
    } catch {
      throw new Error(this.words.draftUnsaved);
    }
  }

  private async submit({ text, replaces }: ActionOf<"send">): Promise<void> {
    if (replaces) return this.sender.edit(replaces, text);
    const actions = this.actionsOf(text);
    if (!actions) return this.sender.send(text);
    for (const action of actions) await this.perform(action);
  }

  /** A command that is mistyped goes back to the composer. */
  private actionsOf(text: string): Action[] | undefined {
    try {
      return expandCommand(text, this.state, this.words);
    } catch (error) {
      this.store.publish({ type: "compose", text });
      throw error;
    }
  }

  private attach(enclosure: Enclosure): void {
    this.chips.add(enclosure);
    this.store.publish({ type: "compose" });
  }

  private async goOn(deliver: (turn: TurnParams) => Promise<unknown>): Promise<void> {
    const conversation = this.loadedConversation();
    const shown = this.session.nextChange();
    await deliver({ conversation, after: this.session.feed.last });
    await shown;
  }

  private async approvePlan(): Promise<void> {
    if (!this.session.transcript.lastMessage?.plan) throw new Error(this.words.noPlan);
    this.store.set({ plan: false });
    await this.sender.say(this.words.planApproved);
  }

  private async export(): Promise<void> {
    const id = this.loadedConversation();
    const title = this.state.conversations.find((conversation) => conversation.id === id)?.title;
    const { name, markdown } = exportMarkdown(title || this.words.newChat, this.items, this.words);
    await this.platform.save?.(name, markdown);
  }

  private async help(): Promise<void> {
    await this.project.reload();
    const lines = this.state.commands.map(
      ({ name, hint, description }) => `/${name}${hint ? ` ${hint}` : ""}: ${description}`,
    );
    this.store.notify("info", lines.join("\n"));
  }

  /** A plain chat is open to every device, so it needs no hand-over. */
  private openPhone(handOver: boolean): Promise<void> {
    if (handOver) this.begunConversation();
    return this.phone.open(handOver && this.state.workspace?.local === true);
  }

  private loadedConversation(): string {
    if (this.session.loading) throw new Error(this.words.notLoaded);
    return this.begunConversation();
  }

  private begunConversation(): string {
    if (!this.session.begun) throw new Error(this.words.notBegun);
    return this.session.id;
  }
}
