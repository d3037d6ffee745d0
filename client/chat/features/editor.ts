import type { ChatContext, Handlers } from "../context.ts";

declare module "../port.ts" {
  interface Actions {
    insert: { text: string };
    openFile: { path: string; line?: number };
    /** Opens the diff editor on a call that awaits approval. */
    openDiff: { call: string };
    stopBackground: { id: string };
  }
}

/** What the platform around the chat can do, and the commands that run in its workspace's background. */
export class Editor {
  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    insert: ({ text }) => this.chat.platform.insert?.(text),
    openFile: ({ path, line }) => this.chat.platform.openFile?.(path, line),
    openDiff: ({ call }) => this.chat.platform.openDiff?.(call),
    stopBackground: ({ id }) => this.chat.local?.workspace.terminals.stop(id),
  } satisfies Handlers;

  describe() {
    const { local, platform } = this.chat;
    return {
      background: local?.workspace.terminals.running.value ?? [],
      can: {
        insert: platform.insert !== undefined,
        openFile: platform.openFile !== undefined,
        openDiff: platform.openDiff !== undefined,
        autoAttach: platform.activeFile !== undefined && local !== undefined,
        mentions: local?.codebase !== undefined,
        handOver: local !== undefined,
        transfer: local?.transfers !== undefined,
        saveToWorkspace: local !== undefined,
      },
    };
  }
}
