import type { ChatContext, Handlers } from "../context.ts";
import { WordedError } from "../worded-error.ts";
import type { ClaudeFiles } from "./claude-files.ts";
import type { Models } from "./models.ts";

declare module "../port.ts" {
  interface Actions {
    /** The composer has the focus: the model may read the prompt ahead. */
    warm: object;
    /** A screen names the conversation, since the user may have left it before the text is posted. */
    draft: { text: string; conversation?: string };
    /** The next message is a new one after all. */
    stopReplacing: object;
    help: object;
  }
}

/** What happens before a message is sent. */
export class Composer {
  constructor(
    private readonly chat: ChatContext,
    private readonly claudeFiles: ClaudeFiles,
    private readonly models: Models,
  ) {}

  readonly actions = {
    warm: () => this.warm(),
    draft: ({ text, conversation = this.chat.open.id }) => this.keepDraft(text, conversation),
    stopReplacing: () => this.chat.updateDraft({ replaces: undefined }),
    help: () => this.help(),
  } satisfies Handlers;

  describe() {
    const { text = "", replaces } = this.chat.drafts.of(this.chat.open.id);
    return { draft: text, replacing: replaces !== undefined };
  }

  private warm(): void {
    const { store, link, open } = this.chat;
    void this.claudeFiles.reload();
    if (store.state.phase !== "idle" || !store.state.mayAct) return;
    link.notify("warm", open.begun ? { conversation: open.id } : { start: this.models.start });
  }

  private async keepDraft(text: string, conversation: string): Promise<void> {
    const { drafts, words } = this.chat;
    if (text === (drafts.of(conversation).text ?? "")) return;
    if (!(await this.chat.updateDraft({ text }, conversation))) throw new WordedError(words.draftUnsaved);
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
