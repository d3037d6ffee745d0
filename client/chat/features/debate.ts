import type { ChatContext, Handlers } from "../context.ts";
import { hasFailed, sides } from "../debates.ts";
import { debateMarkdown } from "../export.ts";
import { WordedError } from "../worded-error.ts";
import type { Sender } from "./sender.ts";
import type { Turn } from "./turn.ts";

declare module "../port.ts" {
  interface Actions {
    /** Sends a question to be argued for and against, whatever the toggle says. */
    debate: { text: string };
    setDebate: { debate: boolean };
    retrySide: { question: number; side: SideName };
    saveDebate: { key: string };
  }
}

/** Questions that are argued for and against. */
export class Debate {
  constructor(
    private readonly chat: ChatContext,
    private readonly sender: Sender,
    private readonly turn: Turn,
  ) {}

  readonly actions = {
    debate: ({ text }) => this.sender.debate(text),
    setDebate: ({ debate }) => this.chat.updateDraft({ debate }),
    retrySide: ({ question, side }) =>
      this.turn.begin("retry", (turn, signal) =>
        this.chat.link.deliver("debate.retry", { ...turn, question, side }, signal),
      ),
    saveDebate: ({ key }) => this.save(key),
  } satisfies Handlers;

  describe() {
    return { debate: this.chat.drafts.of(this.chat.open.id).debate === true };
  }

  /** Without a local workspace, the platform gets the file. */
  private async save(key: string): Promise<void> {
    const { words, store, local, platform } = this.chat;
    const files = local?.workspace.project;
    const debate = store.item(key);
    if (debate?.kind !== "debate") return;
    if (sides.some((side) => debate[side].writing || hasFailed(debate[side])))
      throw new WordedError(words.halfDebate);
    const markdown = debateMarkdown(debate, words);
    if (!files) return void (await platform.save?.("debate.md", markdown));
    const path = await files.saveDebate(debate.text, markdown);
    const offer = { label: words.open, action: { type: "openFile", path } } as const;
    store.notify("info", words.savedTo(path), store.state.can.openFile ? offer : undefined);
  }
}
