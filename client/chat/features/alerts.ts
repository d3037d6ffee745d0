import type { Unsubscribe } from "../../link/emitter.ts";
import type { Conversation } from "../../link/protocol.gen.ts";
import { alertFor } from "../alerts.ts";
import type { ChatContext } from "../context.ts";

/** Tells the user when a conversation that they have left, or a task of theirs, needs them or has failed. */
export class Alerts {
  readonly actions = {};
  readonly close: Unsubscribe;
  /** Those that were open here. Any other belongs to another window or another device. */
  private readonly visited = new Set<string>();
  private running = new Map<string, Conversation>();

  constructor(private readonly chat: ChatContext) {
    this.opened();
    this.close = chat.store.subscribe((update) => {
      if (update.type === "state" && update.patch.conversations) this.compare(update.patch.conversations);
    });
  }

  opened(): void {
    this.visited.add(this.chat.open.id);
  }

  private compare(conversations: Conversation[]): void {
    const { store, open, words, local } = this.chat;
    const known = this.running;
    this.running = new Map(conversations.filter(({ running }) => running).map((each) => [each.id, each]));
    for (const now of conversations) {
      const { id, title, task, creator, workspaceId, waitsFor } = now;
      const before = known.get(id);
      const watched = this.visited.has(id) || (task && creator === store.state.link.device);
      // The local workspace's approvals show in every conversation as it is.
      const shown =
        id === open.id || (waitsFor === "approval" && !task && workspaceId === local?.workspace.id);
      const text = before && watched && !shown && alertFor(before, now, words);
      const offer = { label: words.open, action: { type: "open", conversation: id } } as const;
      if (text) store.publish({ type: "attention", text: words.inConversation(title, text), offer });
    }
  }
}
