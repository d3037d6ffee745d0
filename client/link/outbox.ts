import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Slot } from "./credentials.ts";
import { Emitter } from "./emitter.ts";
import type { Link } from "./link.ts";
import { LinkError, type Problem } from "./problems.ts";
import { maxMessageBytes, type SendParams } from "./protocol.gen.ts";
import { hashForUpload, upload } from "./upload.ts";

export interface OutgoingFile {
  name: string;
  bytes: Uint8Array;
}

/** A message that the host has not stored yet. */
export interface Outgoing {
  message: SendParams;
  /** From 0 to 1, while its files are on their way. */
  uploaded?: number;
  /** Why the host refused it. It stays until it is retried or discarded, so its text is never lost. */
  problem?: Problem;
}

/** Sends messages in order, each exactly once, however long the link is down. */
export class Outbox {
  entries: readonly Outgoing[] = [];

  private readonly changes = new Emitter();
  /** Files by message and hash. They are too large for the slot, and last as long as the process. */
  private readonly files = new Map<string, Map<string, Uint8Array>>();
  private sending?: { id: string; abort: AbortController };
  private closed = false;

  readonly onChange = this.changes.on;

  /** With a slot, waiting messages outlast a restart. */
  constructor(
    private readonly link: Link,
    private readonly slot?: Slot,
  ) {}

  /** Takes up the messages that an earlier run left waiting. Call it before `add`. */
  async restore(): Promise<void> {
    this.entries = JSON.parse((await this.slot?.read()) || "[]");
    this.changes.emit();
    void this.flush();
  }

  /** Resolves once the message is queued. Throws at once if it is over a limit. */
  async add(message: SendParams, files: OutgoingFile[] = []): Promise<void> {
    checkSize(message);
    const attachments = [...(message.attachments ?? [])];
    const contents = new Map<string, Uint8Array>();
    for (const { name, bytes } of files) {
      const hash = await hashForUpload(this.link, name, bytes);
      attachments.push({ name, upload: hash });
      contents.set(hash, bytes);
    }
    this.files.set(message.id, contents);
    await this.commit([...this.entries, { message: { ...message, attachments } }]);
  }

  retry(id: string): Promise<void> {
    return this.commit(this.edited(id, { problem: undefined }));
  }

  discard(id: string): Promise<void> {
    if (this.sending?.id === id) this.sending.abort.abort();
    this.files.delete(id);
    return this.commit(this.entries.filter(({ message }) => message.id !== id));
  }

  close(): void {
    this.closed = true;
    this.sending?.abort.abort();
  }

  private edited(id: string, change: Partial<Outgoing>): Outgoing[] {
    return this.entries.map((entry) => (entry.message.id === id ? { ...entry, ...change } : entry));
  }

  private async commit(entries: Outgoing[]): Promise<void> {
    this.entries = entries;
    this.changes.emit();
    void this.flush();
    await this.slot?.write(JSON.stringify(entries));
  }

  private async flush(): Promise<void> {
    const message = this.entries.find(({ problem }) => !problem)?.message;
    if (!message || this.sending || this.closed) return;
    const abort = new AbortController();
    this.sending = { id: message.id, abort };
    const problem = await this.transmit(message, abort.signal);
    this.sending = undefined;
    if (this.closed) return;
    const settled = problem ? this.commit(this.edited(message.id, { problem })) : this.discard(message.id);
    // A slot that stays out of date costs a repeat, which the host ignores.
    await settled.catch(() => {});
  }

  private async transmit(message: SendParams, signal: AbortSignal): Promise<Problem | undefined> {
    const files = [...(this.files.get(message.id) ?? [])];
    try {
      for (const [index, [hash, bytes]] of files.entries()) {
        const onProgress = (received: number) => {
          this.entries = this.edited(message.id, {
            uploaded: (index + received / bytes.length) / files.length,
          });
          this.changes.emit();
        };
        await upload(this.link, hash, bytes, { signal, onProgress });
      }
      await this.link.deliver("send", message, signal);
    } catch (error) {
      if (!signal.aborted) return (error as LinkError).problem;
    }
    return undefined;
  }
}

function checkSize({ text, attachments = [] }: SendParams): void {
  const texts = [text, ...attachments.map((attached) => attached.text ?? "")];
  if (texts.reduce((size, part) => size + utf8ToBytes(part).length, 0) <= maxMessageBytes) return;
  const message = `The message is larger than the limit of ${maxMessageBytes >> 20} MiB: attach the text as a file instead.`;
  throw new LinkError({ code: "too_large", message });
}
