import { Outbox, type Outgoing, type OutgoingFile } from "../../link/outbox.ts";
import { describeProblem } from "../../link/problems.ts";
import type { Attached, SendParams } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { WaitingMessage } from "../port.ts";
import type { Chips, Enclosure } from "./chips.ts";
import type { Models } from "./models.ts";

declare module "../port.ts" {
  interface Actions {
    /** Takes a message that still waits back into the composer. */
    unsend: { id: string };
    /** Tries a refused message again. */
    resend: { id: string };
  }
}

/** Keeps each message on screen from Send until the conversation's log shows it. */
export class WaitingMessages {
  private readonly outbox: Outbox;
  private readonly restored: Promise<void>;
  /** Those that left the outbox are with the host. */
  private readonly known = new Map<string, Outgoing>();

  constructor(
    private readonly chat: ChatContext,
    private readonly chips: Chips,
    private readonly models: Models,
  ) {
    const { link, storage, blobs } = chat;
    const slot = {
      read: async () => storage.get<string>("outbox"),
      write: async (text: string) => void (await storage.update("outbox", text)),
    };
    this.outbox = new Outbox(link, slot, blobs);
    this.outbox.onChange(() => {
      for (const entry of this.outbox.entries) this.known.set(entry.message.id, entry);
      chat.refresh();
    });
    this.restored = this.outbox.restore();
  }

  readonly actions = {
    unsend: ({ id }) => this.unsend(id),
    resend: ({ id }) => this.resend(id),
  } satisfies Handlers;

  /** The message shows at once, and leaves when `ready` has resolved. */
  async send(message: SendParams, enclosures: Enclosure[], ready: Promise<unknown>): Promise<void> {
    await this.restored;
    const files = enclosures.filter((enclosure): enclosure is OutgoingFile => "bytes" in enclosure);
    const attachments = enclosures.filter((enclosure): enclosure is Attached => !("bytes" in enclosure));
    await this.outbox.add({ ...message, attachments }, files, ready);
  }

  /** A first message may have been refused for its model, so it takes the one that is chosen now. */
  private async resend(id: string): Promise<void> {
    const model = this.models.chosen;
    const message = this.known.get(id)?.message;
    if (message) await this.outbox.retry({ ...message, start: message.start && { ...message.start, model } });
  }

  /** Moves the message back into the composer, unless the host already has it. */
  private async unsend(id: string): Promise<void> {
    const files = await this.outbox.filesOf(id);
    const message = this.known.get(id)?.message;
    if (!message || !this.isQueued(id)) return;
    const enclosures = (message.attachments ?? []).map((attached): Enclosure => {
      const bytes = files.get(attached.upload ?? "");
      return bytes ? { name: attached.name, bytes } : attached;
    });
    this.known.delete(id);
    await this.outbox.discard(id);
    for (const enclosure of enclosures) this.chips.add(enclosure);
    const text = message.debate ? `/debate ${message.text}` : (message.typed ?? message.text);
    this.chat.store.publish({ type: "compose", text });
  }

  holdsMessageFor(conversation: string): boolean {
    return this.outbox.entries.some(({ message }) => message.conversation === conversation);
  }

  /** A refused message shows in every conversation, since its own may never come to exist. */
  describe() {
    const { open, words } = this.chat;
    const waiting: WaitingMessage[] = [];
    for (const [id, { message, uploaded, problem, unsaved }] of this.known) {
      const here = message.conversation === open.id;
      if ((here && !open.transcript.hasMessage(id)) || (problem && this.isQueued(id))) {
        const attachments = (message.attachments ?? []).map(({ name }) => name);
        const error = problem && words.error(describeProblem(problem, words.language));
        const { text, typed, debate } = message;
        waiting.push({ id, text: typed ?? text, attachments, debate, uploaded, error, unsaved });
      } else if (!this.isQueued(id)) {
        this.known.delete(id);
      }
    }
    return { waiting };
  }

  close(): void {
    this.outbox.close();
  }

  private isQueued(id: string): boolean {
    return this.outbox.entries.some(({ message }) => message.id === id);
  }
}
