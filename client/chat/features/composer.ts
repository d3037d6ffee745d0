import type { ChatContext, Handlers } from "../context.ts";
import type { ClaudeFiles } from "./claude-files.ts";
import type { Models } from "./models.ts";

declare module "../port.ts" {
  interface Actions {
    /** The composer has the focus: the model may read the prompt ahead. */
    warm: object;
    draft: { text: string };
    help: object;
  }
}

/** What happens before a message is sent. */
export class Composer {
  constructor(
    private readonly chat: ChatContext,
    private readonly claudeFiles: ClaudeFiles,
    private readonly models: Models,
  ) {
    chat.store.set({ draft: chat.storage.get("draft") ?? "" });
  }

  readonly actions = {
    warm: () => this.warm(),
    draft: ({ text }) => this.keepDraft(text),
    help: () => this.help(),
  } satisfies Handlers;

  private warm(): void {
    const { store, link, open } = this.chat;
    void this.claudeFiles.reload();
    if (store.state.phase !== "idle" || !store.state.mayAct) return;
    link.notify("warm", open.begun ? { conversation: open.id } : { start: this.models.start });
  }

  private async keepDraft(text: string): Promise<void> {
    const { store, storage, words } = this.chat;
    if (text === store.state.draft) return;
    store.set({ draft: text });
    try {
      await storage.update("draft", text || undefined);
    } catch {
      throw new Error(words.draftUnsaved);
    }
  }

  private async help(): Promise<void> {
    const { store } = this.chat;
    await this.claudeFiles.reload();
    const lines = store.state.commands.map(
      ({ name, hint, description }) => `/${name}${hint ? ` ${hint}` : ""}: ${description}`,
    );
    store.notify("info", lines.join("\n"));
  }
}
