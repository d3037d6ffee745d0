import type { Unsubscribe } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import type { Conversation } from "../link/protocol.gen.ts";
import type { Store } from "./store.ts";

/** Keeps the host's lists current: conversations, models and shared workspaces. */
export class Directory {
  defaultModel = "";
  private readonly subscriptions: Unsubscribe[];

  constructor(
    private readonly link: Link,
    private readonly store: Store,
    private readonly changed: () => void,
  ) {
    const others = (id: string) => store.state.conversations.filter((conversation) => conversation.id !== id);
    this.subscriptions = [
      link.onState(() => this.load()),
      link.on("conversation", (conversation) => this.show([conversation, ...others(conversation.id)])),
      link.on("conversation.deleted", ({ id }) => this.show(others(id))),
      link.on("workspace.shared", (sharedWorkspaces) => store.set({ sharedWorkspaces })),
    ];
    this.load();
  }

  async listModels(): Promise<void> {
    const list = await this.link.request("models.list", {});
    this.defaultModel = list.default;
    this.store.set({ models: list.models });
    this.changed();
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  private load(): void {
    const { link, store } = this;
    if (link.state.kind === "unpaired") store.set({ conversations: [], models: [], sharedWorkspaces: [] });
    if (link.state.kind !== "connected") return;
    // The next connection asks again, and a model server that is down is reported by the turn that needs it.
    void Promise.allSettled([
      link.request("conversations.list", {}).then((conversations) => this.show(conversations)),
      link.request("workspace.shared", {}).then((sharedWorkspaces) => store.set({ sharedWorkspaces })),
      this.listModels(),
    ]);
  }

  private show(conversations: Conversation[]): void {
    this.store.set({ conversations: conversations.sort((a, b) => b.updatedAt - a.updatedAt) });
    this.changed();
  }
}
