import type { Unsubscribe } from "../../link/emitter.ts";
import type { Conversation } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { describeWorkspace } from "../conversation-workspace.ts";
import { exportMarkdown } from "../export.ts";

declare module "../port.ts" {
  interface Actions {
    /** `instance` names a workspace that is shared with this device. */
    new: { instance?: string };
    open: { conversation: string };
    rename: { conversation: string; title: string };
    delete: { conversation: string };
    export: object;
  }
}

/** The host's conversations, and the shared workspaces in which one can begin. */
export class Conversations {
  private readonly subscriptions: Unsubscribe[];

  constructor(private readonly chat: ChatContext) {
    const { link, store } = chat;
    const others = (id: string) => store.state.conversations.filter((conversation) => conversation.id !== id);
    this.subscriptions = [
      link.onState(() => this.load()),
      link.on("conversation", (conversation) => this.show([conversation, ...others(conversation.id)])),
      link.on("conversation.deleted", ({ id }) => this.show(others(id))),
      link.on("workspace.shared", (sharedWorkspaces) => store.set({ sharedWorkspaces })),
    ];
    this.load();
  }

  readonly actions = {
    new: ({ instance }) => this.chat.switchTo(undefined, { instance }),
    open: ({ conversation }) => conversation !== this.chat.open.id && this.chat.switchTo(conversation),
    rename: ({ conversation, title }) =>
      this.chat.link.request("conversations.rename", { id: conversation, name: title }),
    delete: ({ conversation }) => this.chat.link.request("conversations.delete", { id: conversation }),
    export: () => this.export(),
  } satisfies Handlers;

  describe() {
    const { id, loading } = this.chat.open;
    return { conversation: id, loading, workspace: describeWorkspace(this.chat) };
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  private load(): void {
    const { link, store } = this.chat;
    if (link.state.kind === "unpaired") store.set({ conversations: [], sharedWorkspaces: [] });
    if (link.state.kind !== "connected") return;
    // The next connection asks again.
    void Promise.allSettled([
      link.request("conversations.list", {}).then((conversations) => this.show(conversations)),
      link.request("workspace.shared", {}).then((sharedWorkspaces) => store.set({ sharedWorkspaces })),
    ]);
  }

  private show(conversations: Conversation[]): void {
    this.chat.store.set({ conversations: conversations.sort((a, b) => b.updatedAt - a.updatedAt) });
    this.chat.refresh();
  }

  private async export(): Promise<void> {
    const { open, store, words, platform } = this.chat;
    const id = open.requireLoaded();
    const title = store.state.conversations.find((conversation) => conversation.id === id)?.title;
    const { name, markdown } = exportMarkdown(title || words.newChat, store.items, words);
    await platform.save?.(name, markdown);
  }
}
