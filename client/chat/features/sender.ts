import { randomId } from "../../link/bytes.ts";
import type { NewConversation } from "../../link/protocol.gen.ts";
import { expandCommand } from "../commands.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { OpenConversation } from "../open-conversation.ts";
import type { Enclosure, Local } from "../platform.ts";
import type { Action, Actions } from "../port.ts";
import { returnText } from "../return-text.ts";
import type { Chips } from "./chips.ts";
import type { ClaudeFiles, Wording } from "./claude-files.ts";
import type { Codebase } from "./codebase.ts";
import type { Models } from "./models.ts";
import type { SendHome } from "./send-home.ts";
import type { Undo } from "./undo.ts";
import type { WaitingMessages } from "./waiting.ts";

declare module "../port.ts" {
  interface Actions {
    /** Sends a message with the chips, or runs a slash command. `replaces` is the `seq` of a message being edited. */
    send: { text: string; replaces?: number };
  }
}

const maxIdChars = 64;

/** Where a message goes. It is fixed at Send, since the user may open another conversation before it leaves. */
interface Destination {
  open: OpenConversation;
  /** How the conversation begins, unless the host is known to have it. */
  start?: NewConversation;
  workspace?: Local["workspace"];
  /** The conversation works in `workspace`. */
  local: boolean;
  plan: boolean;
  approves?: number;
  /** The default is a random one. */
  id?: string;
}

interface Parts {
  chips: Chips;
  claudeFiles: ClaudeFiles;
  codebase: Codebase;
  models: Models;
  sendHome: SendHome;
  undo: Undo;
  waiting: WaitingMessages;
}

/** Turns what the user typed into messages. What cannot be sent goes back to the composer. */
export class Sender {
  /** Keeps messages in the order of sending, however long each takes to prepare. */
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly chat: ChatContext,
    private readonly parts: Parts,
  ) {}

  readonly actions = {
    send: (action) => this.submit(action),
  } satisfies Handlers;

  debate(text: string): Promise<void> {
    return this.withChips(`/debate ${text}`, { text, debate: true });
  }

  plan(text: string): Promise<void> {
    return this.withChips(`/plan ${text}`, this.word(text, false), { plan: true });
  }

  /** The ID is the plan's, so the plan is approved once, however many taps or devices approve it. The chips stay. */
  approve(plan: number): Promise<void> {
    const to = this.destination();
    const id = `approval-${plan}-${to.open.id}`.slice(0, maxIdChars);
    return this.inOrder(
      { ...to, plan: false, approves: plan, id },
      { text: this.chat.words.planApproved },
      [],
    );
  }

  private async submit({ text, replaces }: Actions["send"]): Promise<void> {
    if (replaces) return this.parts.undo.offerFirst("edit", replaces, () => this.edit(replaces, text), text);
    const actions = this.actionsOf(text);
    if (!actions) return this.withChips(text, this.word(text, this.chat.store.state.debate));
    for (const action of actions) await this.chat.perform(action);
  }

  /** A command that is mistyped goes back to the composer. */
  private actionsOf(text: string): Action[] | undefined {
    const { store, words } = this.chat;
    try {
      return expandCommand(text, store.state, words);
    } catch (error) {
      store.publish({ type: "compose", text });
      throw error;
    }
  }

  private destination(): Destination {
    const { open, local, store, drafts } = this.chat;
    const { workspace, mode, conversations } = store.state;
    // With `start`, a conversation that was deleted meanwhile would come back without its past.
    const known = open.feed.last > 0 || conversations.some(({ id }) => id === open.id);
    const start = known ? undefined : this.parts.models.start;
    open.addressed = true;
    if (!known)
      void this.chat.updateDraft({
        isNew: false,
        start: { ...drafts.of(open.id).start, model: start?.model },
      });
    return {
      open,
      workspace: local?.workspace,
      plan: mode === "plan",
      start,
      local: workspace?.local === true,
    };
  }

  /** Replaces the message numbered `seq`, and keeps its attachments. */
  private edit(seq: number, text: string): Promise<void> {
    const to = this.destination();
    const event = to.open.feed.events.find((known) => known.seq === seq);
    const { attachments = [], debate } = event?.type === "user" ? event : {};
    const kept = attachments.map(({ name, language, text, image, thumbnail }) => ({
      name,
      language,
      text,
      upload: image,
      thumbnail,
    }));
    return this.orReturn(text, () => this.inOrder(to, this.word(text, debate), kept, seq));
  }

  /** Puts `text` back in the composer if `job` fails. */
  private async orReturn(text: string, job: () => Promise<void>): Promise<void> {
    const { id } = this.chat.open;
    try {
      await job();
    } catch (error) {
      returnText(this.chat, id, text);
      throw error;
    }
  }

  private async word(text: string, debate: boolean | undefined): Promise<Wording> {
    const wording = await this.parts.claudeFiles.expand(text);
    return { ...wording, debate: debate && !wording.command };
  }

  /** The message uses up the draft's chips and toggles. They come back with its text if it cannot be sent. */
  private withChips(
    typed: string,
    wording: Wording | Promise<Wording>,
    change?: Partial<Destination>,
  ): Promise<void> {
    const to = { ...this.destination(), ...change };
    const { debate, replaces } = this.chat.drafts.of(to.open.id);
    if (debate || replaces) void this.chat.updateDraft({ debate: false, replaces: undefined });
    return this.orReturn(typed, async () => {
      try {
        await this.parts.chips.spend((enclosures) => this.inOrder(to, wording, enclosures, replaces));
      } catch (error) {
        void this.chat.updateDraft({ debate, replaces }, to.open.id);
        throw error;
      }
    });
  }

  private inOrder(
    to: Destination,
    wording: Wording | Promise<Wording>,
    enclosures: Enclosure[] | Promise<Enclosure[]>,
    replaces?: number,
  ): Promise<void> {
    const prepared = Promise.all([wording, enclosures, this.sending]);
    const sent = prepared.then(([worded, enclosed]) => this.post(to, worded, enclosed, replaces));
    this.sending = Promise.allSettled([this.sending, sent]).then(() => {});
    return sent;
  }

  private async post(
    { open, start: chosen, workspace, local, plan, approves, id = randomId() }: Destination,
    { command, ...wording }: Wording,
    enclosures: Enclosure[],
    replaces?: number,
  ): Promise<void> {
    if (!(wording.typed ?? wording.text).trim() && enclosures.length === 0) return;
    const start = await this.parts.sendHome.prepare(open, chosen, wording.typed ?? wording.text);
    const ids = { conversation: open.id, id };
    const hooks = local && workspace?.project.beforeMessage({ ...ids, first: !open.begun, command });
    // A question asked right after choosing a folder is about that folder.
    const ready = Promise.allSettled([this.parts.codebase.attaching, hooks]);
    const check = this.chat.platform.taskCheck;
    await this.parts.waiting.send(
      { ...ids, ...wording, start, plan, approves, replaces, check },
      enclosures,
      ready,
    );
  }
}
