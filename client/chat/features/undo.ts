import type { ChatContext, Handlers } from "../context.ts";
import type { Action, Actions } from "../port.ts";

declare module "../port.ts" {
  interface Actions {
    undo: { turn?: number; path?: string; overwrite?: boolean };
  }
}

/** Takes back what a turn did to the local workspace's files. */
export class Undo {
  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    undo: (action) => this.undo(action),
  } satisfies Handlers;

  private async undo({ turn, path, overwrite }: Actions["undo"]): Promise<void> {
    const { words, store, local, open } = this.chat;
    if (!local) return;
    const result = await local.server.undo({ conversation: open.requireBegun(), turn, path, overwrite });
    if (result.permanent.length > 0) store.notify("error", words.notRestorable(result.permanent.join(", ")));
    if (result.unwatched.length > 0) store.notify("info", words.notRecorded(result.unwatched.join(", ")));
    if (result.conflicts.length > 0) {
      const action: Action = { type: "undo", turn: result.turn, path, overwrite: true };
      store.notify("error", words.changedSince(result.conflicts.join(", ")), {
        label: words.undoAnyway,
        action,
      });
    }
  }
}
