import { Outbox, type Outgoing, type OutgoingFile } from "../../link/outbox.ts";
import { describeProblem } from "../../link/problems.ts";
import type { Attached, SendParams } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { Enclosure } from "../platform.ts";
import type { Unsent, WaitingMessage } from "../port.ts";
import { returnText } from "../return-text.ts";
import type { Chips } from "./chips.ts";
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
  /** The host has these, and the open conversation's log does not show them yet. */
  private stored: Outgoing[] = [];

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
    this.outbox.onChange(() => chat.refresh());
    this.outbox.onStored((entry) => {
      this.stored = [...this.stored.filter(({ message }) => message.id !== entry.message.id), entry];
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
    const message = this.queued(id);
    if (message) await this.outbox.retry({ ...message, start: message.start && { ...message.start, model } });
  }

  /** Moves the message back into the composer, unless the host already has it. */
  private async unsend(id: string): Promise<void> {
    const conversation = this.chat.open.id;
    const files = await this.outbox.filesOf(id);
    const message = this.queued(id);
    if (!message) return;
    const enclosures = (message.attachments ?? []).map((attached): Enclosure => {
      const bytes = files.get(attached.upload ?? "");
      return bytes ? { name: attached.name, bytes, thumbnail: attached.thumbnail } : attached;
    });
    await this.outbox.discard(id);
    for (const enclosure of enclosures) this.chips.add(enclosure, conversation);
    const { debate, replaces, typed, text } = message;
    void this.chat.updateDraft(
      { debate, replaces: message.conversation === conversation ? replaces : undefined },
      conversation,
    );
    returnText(this.chat, conversation, typed ?? text);
  }

  /** Whether a message that would start the conversation is on its way, or was refused. */
  begins(conversation: string): boolean {
    return [...this.outbox.entries, ...this.stored].some(
      ({ message }) => message.conversation === conversation && message.start,
    );
  }

  /** A conversation's refused message comes last, as it says the most. */
  unsent(): Unsent[] {
    return this.outbox.entries
      .map(
        ({ message: { conversation, typed, text }, problem }): Unsent => ({
          conversation,
          title: typed ?? text,
          status: problem ? "refused" : "waiting",
        }),
      )
      .reverse()
      .sort((a, b) => Number(a.status === "refused") - Number(b.status === "refused"));
  }

  describe() {
    const { open, words } = this.chat;
    const isDue = ({ message }: Outgoing) =>
      message.conversation === open.id && !open.transcript.hasMessage(message.id);
    this.stored = this.stored.filter(isDue);
    const queued = this.outbox.entries.filter(
      (entry) => isDue(entry) || (!open.begun && this.isOrphan(entry)),
    );
    const waiting = [...this.stored, ...queued].map(
      ({ message, uploaded, problem, unsaved, awaitsWorkspace }): WaitingMessage => {
        const { id, text, typed, debate } = message;
        const attachments = (message.attachments ?? []).map(({ name, thumbnail }) => ({ name, thumbnail }));
        const error = problem && describeProblem(problem, words.language);
        return { id, text: typed ?? text, attachments, debate, uploaded, error, unsaved, awaitsWorkspace };
      },
    );
    return { waiting };
  }

  storageChanged(): void {
    void this.outbox.dropWithdrawn();
  }

  discard(conversation: string): void {
    for (const { message } of this.outbox.entries)
      if (message.conversation === conversation) void this.outbox.discard(message.id);
  }

  erase(): void {
    for (const { message } of this.outbox.entries) void this.outbox.discard(message.id);
    this.chat.storage.update("outbox", undefined);
  }

  close(): void {
    this.outbox.close();
  }

  private queued(id: string): SendParams | undefined {
    return this.outbox.entries.find(({ message }) => message.id === id)?.message;
  }

  /** Its conversation was deleted, so it shows in a new one. */
  private isOrphan({ problem }: Outgoing): boolean {
    return problem?.code === "no_conversation";
  }
}
