import type { Link } from "../link/link.ts";
import { Outbox, type Outgoing, type OutgoingFile, type Shelf } from "../link/outbox.ts";
import { describeProblem, type Language } from "../link/problems.ts";
import type { Attached, SendParams } from "../link/protocol.gen.ts";
import type { Enclosure } from "./chips.ts";
import type { Storage } from "./platform.ts";
import type { WaitingMessage } from "./port.ts";
import type { Session } from "./session.ts";
import { wordsFor } from "./words/words.ts";

/** Keeps each message on screen from Send until the conversation's log shows it. */
export class Mail {
  private readonly outbox: Outbox;
  private readonly restored: Promise<void>;
  /** Those that left the outbox are with the host. */
  private readonly known = new Map<string, Outgoing>();

  constructor(link: Link, storage: Storage, shelf: Shelf | undefined, changed: () => void) {
    const slot = {
      read: async () => storage.get<string>("outbox"),
      write: async (text: string) => void (await storage.update("outbox", text)),
    };
    this.outbox = new Outbox(link, slot, shelf);
    this.outbox.onChange(() => {
      for (const entry of this.outbox.entries) this.known.set(entry.message.id, entry);
      changed();
    });
    this.restored = this.outbox.restore();
  }

  /** The message shows at once, and leaves when `ready` has resolved. */
  async send(message: SendParams, enclosures: Enclosure[], ready: Promise<unknown>): Promise<void> {
    await this.restored;
    const files = enclosures.filter((enclosure): enclosure is OutgoingFile => "bytes" in enclosure);
    const attachments = enclosures.filter((enclosure): enclosure is Attached => !("bytes" in enclosure));
    await this.outbox.add({ ...message, attachments }, files, ready);
  }

  /** A first message may have been refused for its model, so it takes the one that is chosen now. */
  async resend(id: string, model: string | undefined): Promise<void> {
    const message = this.known.get(id)?.message;
    if (message) await this.outbox.retry({ ...message, start: message.start && { ...message.start, model } });
  }

  /** Returns what the message held, unless the host already has it. */
  async unsend(id: string): Promise<{ text: string; enclosures: Enclosure[] } | undefined> {
    const files = await this.outbox.filesOf(id);
    const message = this.known.get(id)?.message;
    if (!message || !this.isQueued(id)) return undefined;
    const enclosures = (message.attachments ?? []).map((attached): Enclosure => {
      const bytes = files.get(attached.upload ?? "");
      return bytes ? { name: attached.name, bytes } : attached;
    });
    this.known.delete(id);
    await this.outbox.discard(id);
    return { text: message.debate ? `/debate ${message.text}` : (message.typed ?? message.text), enclosures };
  }

  holdsMessageFor(conversation: string): boolean {
    return this.outbox.entries.some(({ message }) => message.conversation === conversation);
  }

  /** A refused message shows in every conversation, since its own may never come to exist. */
  waiting(session: Session, language: Language): WaitingMessage[] {
    const waiting: WaitingMessage[] = [];
    for (const [id, { message, uploaded, problem, unsaved }] of this.known) {
      const here = message.conversation === session.id;
      if ((here && !session.transcript.hasMessage(id)) || (problem && this.isQueued(id))) {
        const attachments = (message.attachments ?? []).map(({ name }) => name);
        const error = problem && wordsFor(language).error(describeProblem(problem, language));
        const { text, typed, debate } = message;
        waiting.push({ id, text: typed ?? text, attachments, debate, uploaded, error, unsaved });
      } else if (!this.isQueued(id)) {
        this.known.delete(id);
      }
    }
    return waiting;
  }

  close(): void {
    this.outbox.close();
  }

  private isQueued(id: string): boolean {
    return this.outbox.entries.some(({ message }) => message.id === id);
  }
}
