import type { Link } from "../link/link.ts";
import { Outbox, type Outgoing, type OutgoingFile } from "../link/outbox.ts";
import { describeProblem, type Language } from "../link/problems.ts";
import type { Attached, SendParams } from "../link/protocol.gen.ts";
import type { Enclosure } from "./chips.ts";
import type { Storage } from "./platform.ts";
import type { WaitingMessage } from "./port.ts";
import type { Session } from "./session.ts";

/** Keeps each message on screen from Send until the conversation's log shows it. */
export class Mail {
  private readonly outbox: Outbox;
  private readonly restored: Promise<void>;
  /** Those that left the outbox are with the host. */
  private readonly known = new Map<string, Outgoing>();
  private readonly enclosures = new Map<string, Enclosure[]>();

  constructor(
    private readonly link: Link,
    storage: Storage,
    private readonly changed: () => void,
  ) {
    this.outbox = new Outbox(link, {
      read: async () => storage.get("outbox"),
      write: async (text) => void (await storage.update("outbox", text)),
    });
    this.outbox.onChange(() => {
      for (const entry of this.outbox.entries) this.known.set(entry.message.id, entry);
      changed();
    });
    this.restored = this.outbox.restore();
  }

  /** The message shows at once, and leaves when `ready` has resolved. */
  async send(message: SendParams, enclosures: Enclosure[], ready?: Promise<unknown>): Promise<void> {
    if (ready && this.link.state.kind === "connected")
      await this.hold({ ...message, attachments: enclosures.map(({ name }) => ({ name })) }, ready);
    await this.restored;
    const files = enclosures.filter((enclosure): enclosure is OutgoingFile => "bytes" in enclosure);
    const attachments = enclosures.filter((enclosure): enclosure is Attached => !("bytes" in enclosure));
    await this.outbox.add({ ...message, attachments }, files);
    if (this.isQueued(message.id)) this.enclosures.set(message.id, enclosures);
  }

  resend(id: string): Promise<void> {
    return this.outbox.retry(id);
  }

  /** Returns what the message held, unless the host already has it. */
  async unsend(id: string): Promise<{ text: string; enclosures: Enclosure[] } | undefined> {
    const message = this.known.get(id)?.message;
    if (!message || !this.isQueued(id)) return undefined;
    const enclosures = this.enclosures.get(id) ?? message.attachments ?? [];
    this.forget(id);
    await this.outbox.discard(id);
    return { text: message.debate ? `/debate ${message.text}` : (message.typed ?? message.text), enclosures };
  }

  holdsMessageFor(conversation: string): boolean {
    return this.outbox.entries.some(({ message }) => message.conversation === conversation);
  }

  /** A refused message shows in every conversation, since its own may never come to exist. */
  waiting(session: Session, language: Language): WaitingMessage[] {
    const waiting: WaitingMessage[] = [];
    for (const [id, { message, uploaded, problem }] of this.known) {
      const here = message.conversation === session.id;
      if ((here && !session.transcript.hasMessage(id)) || (problem && this.isQueued(id))) {
        const attachments = (message.attachments ?? []).map(({ name }) => name);
        const error = problem && describeProblem(problem, language);
        const { text, typed, debate } = message;
        waiting.push({ id, text: typed ?? text, attachments, debate, uploaded, error });
      } else if (!this.isQueued(id)) {
        this.forget(id);
      }
    }
    return waiting;
  }

  close(): void {
    this.outbox.close();
  }

  private async hold(message: SendParams, ready: Promise<unknown>): Promise<void> {
    this.known.set(message.id, { message });
    this.changed();
    // Without a link the wait could be long, and only the outbox outlasts the program.
    let unsubscribe = () => {};
    await new Promise((resolve) => {
      unsubscribe = this.link.onState(resolve);
      void ready.then(resolve);
    });
    unsubscribe();
    this.known.delete(message.id);
  }

  private isQueued(id: string): boolean {
    return this.outbox.entries.some(({ message }) => message.id === id);
  }

  private forget(id: string): void {
    this.known.delete(id);
    this.enclosures.delete(id);
  }
}
