import type { Unsubscribe } from "../../link/emitter.ts";
import type { Conversation, SharedWorkspace } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { describeWorkspace } from "../conversation-workspace.ts";
import { isBlank } from "../drafts.ts";
import { exportMarkdown } from "../export.ts";
import { keepCopy } from "../platform.ts";
import type { Unsent } from "../port.ts";
import type { WaitingMessages } from "./waiting.ts";

declare module "../port.ts" {
  interface Actions {
    /** `instance` names a workspace that is shared with this device. */
    new: { instance?: string };
    open: { conversation: string };
    rename: { conversation: string; title: string };
    delete: { conversation: string };
    export: object;
    loadEarlier: object;
  }
}

const maxKeptConversations = 200;
const maxTitleChars = 100;

/** The host's conversations, and the shared workspaces in which one can begin. */
export class Conversations {
  private readonly subscriptions: Unsubscribe[];

  constructor(
    private readonly chat: ChatContext,
    private readonly waiting: WaitingMessages,
  ) {
    const { link, store, storage } = chat;
    const kept = storage.get<Conversation[]>("conversations");
    store.set({
      conversations: kept ?? [],
      listed: kept !== undefined,
      sharedWorkspaces: storage.get("shared") ?? [],
    });
    const others = (id: string) => store.state.conversations.filter((conversation) => conversation.id !== id);
    this.subscriptions = [
      link.onState(() => this.load()),
      link.on("conversation", (conversation) => this.show([conversation, ...others(conversation.id)])),
      link.on("conversation.deleted", ({ id }) => this.show(others(id))),
      link.on("workspace.shared", (shared) => this.showShared(shared)),
    ];
    this.load();
  }

  readonly actions = {
    new: ({ instance }) => this.begin(instance),
    open: ({ conversation }) => conversation !== this.chat.open.id && this.chat.switchTo(conversation),
    rename: ({ conversation, title }) =>
      this.chat.link.request("conversations.rename", { id: conversation, name: title }),
    delete: ({ conversation }) => this.delete(conversation),
    loadEarlier: () => this.chat.open.loadEarlier(),
    export: () => this.export(),
  } satisfies Handlers;

  describe() {
    const { id, loading, hasEarlier } = this.chat.open;
    return {
      conversation: id,
      loading,
      hasEarlier,
      workspace: describeWorkspace(this.chat),
      unsent: this.unsent(),
    };
  }

  erase(): void {
    this.chat.store.set({ conversations: [], listed: false, sharedWorkspaces: [] });
    for (const key of ["conversations", "shared"]) this.chat.storage.update(key, undefined);
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  private load(): void {
    const { link } = this.chat;
    if (link.state.kind === "refused") this.erase();
    if (link.state.kind !== "connected") return;
    // The next connection asks again.
    void Promise.allSettled([
      link.request("conversations.list", {}).then((conversations) => this.show(conversations)),
      link.request("workspace.shared", {}).then((shared) => this.showShared(shared)),
    ]);
  }

  private show(conversations: Conversation[]): void {
    const { store, storage, drafts } = this.chat;
    store.set({ conversations: conversations.sort((a, b) => b.updatedAt - a.updatedAt), listed: true });
    for (const [id, { start, isNew }] of drafts.all) {
      if ((start || isNew) && this.isListed(id)) void drafts.update(id, { start: undefined, isNew: false });
    }
    this.chat.refresh();
    const kept = conversations
      .slice(0, maxKeptConversations)
      .map((listed) => ({ ...listed, running: false }));
    keepCopy(storage, "conversations", kept);
  }

  private showShared(sharedWorkspaces: SharedWorkspace[]): void {
    this.chat.store.set({ sharedWorkspaces });
    this.chat.refresh();
    keepCopy(this.chat.storage, "shared", sharedWorkspaces);
  }

  private isListed(conversation: string): boolean {
    return this.chat.store.state.conversations.some(({ id }) => id === conversation);
  }

  /** One entry for each conversation. A message says more than a draft. */
  private unsent(): Unsent[] {
    const { drafts, open } = this.chat;
    const typed = drafts.all
      .filter(([id, draft]) => id !== open.id && !isBlank(draft))
      .map(([conversation, { text = "" }]): Unsent => ({ conversation, title: text, status: "draft" }));
    const all = new Map([...typed, ...this.waiting.unsent()].map((unsent) => [unsent.conversation, unsent]));
    return [...all.values()].map((unsent) => ({ ...unsent, title: unsent.title.slice(0, maxTitleChars) }));
  }

  /** Choosing a workspace for a chat that is still being written keeps what was typed. */
  private begin(instance: string | undefined): void {
    const { open, drafts, store } = this.chat;
    const { id = instance, name = "" } =
      store.state.sharedWorkspaces.find((shared) => [shared.id, shared.instance].includes(instance ?? "")) ??
      {};
    if (!instance || !drafts.of(open.id).isNew) this.chat.switchTo(undefined);
    const { model, plan } = drafts.of(this.chat.open.id).start ?? {};
    if (id) void this.chat.updateDraft({ start: { model, plan, shared: { instance: id, name } } });
  }

  private async delete(id: string): Promise<void> {
    const { link, drafts } = this.chat;
    const isOnlyHere =
      !this.isListed(id) &&
      (!isBlank(drafts.of(id)) || this.waiting.unsent().some(({ conversation }) => conversation === id));
    if (!isOnlyHere) await link.request("conversations.delete", { id });
    this.chat.discard(id);
  }

  private async export(): Promise<void> {
    const { open, store, words, platform } = this.chat;
    const id = open.requireLoaded();
    await open.loadAll();
    const title = store.state.conversations.find((conversation) => conversation.id === id)?.title;
    const { name, markdown } = exportMarkdown(title || words.newChat, store.items, words);
    await platform.save?.(name, markdown);
  }
}
