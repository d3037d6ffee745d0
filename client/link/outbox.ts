import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Slot } from "./credentials.ts";
import { Emitter, type Unsubscribe } from "./emitter.ts";
import type { Link } from "./link.ts";
import { linkProblem, type Problem, problemOf } from "./problems.ts";
import { maxMessageBytes, type SendParams } from "./protocol.gen.ts";
import { hashForUpload, upload } from "./upload.ts";

export interface OutgoingFile {
  name: string;
  bytes: Uint8Array;
  thumbnail?: string;
}

/** Keeps what is too large for a slot. Its values may hold maps and bytes. */
export interface BlobStore {
  read<T>(key: string): Promise<T | undefined>;
  /** Undefined removes the key. Writes take effect in the order of the calls. */
  write(key: string, value: unknown): Promise<void>;
  clear(): Promise<void>;
}

/** A message that the host has not stored yet. */
export interface Outgoing {
  message: SendParams;
  /** From 0 to 1, while its files are on their way. */
  uploaded?: number;
  /** Why it could not be sent. It stays until it is retried or discarded, so its text is never lost. */
  problem?: Problem;
  /** The host cannot take it until its workspace is back. Later messages of its conversation wait behind it. */
  awaitsWorkspace?: boolean;
  /** Storage did not take all of it, so it would not outlast a restart. */
  unsaved?: boolean;
}

/** A message's files by their hash. */
type Files = Map<string, Uint8Array>;

/** Sends messages in order, each exactly once, however long the link is down. */
export class Outbox {
  entries: readonly Outgoing[] = [];

  private readonly changes = new Emitter();
  private readonly storings = new Emitter<Outgoing>();
  /** What this run holds for the messages that it added. */
  private readonly held = new Map<string, { files: Files; ready?: Promise<unknown> }>();
  /** The IDs of all entries so far. Any other in the slot is another tab's. */
  private readonly seen = new Set<string>();
  /** The IDs of the entries that the slot has held. One that it no longer holds was sent or withdrawn by another tab. */
  private readonly saved = new Set<string>();
  private saving: Promise<unknown> = Promise.resolve();
  private sending?: { id: string; abort: AbortController };
  private closed = false;
  /** How often the host has said that a workspace came, or changed what it shares. */
  private accessChanges = 0;
  private readonly stopListening: Unsubscribe;

  readonly onChange = this.changes.on;
  /** The host has stored this message, which is about to leave `entries`. */
  readonly onStored = this.storings.on;

  /** With a slot, waiting messages outlast a restart. With a blob store, so do their files. */
  constructor(
    private readonly link: Link,
    private readonly slot?: Slot,
    private readonly blobs?: BlobStore,
  ) {
    this.stopListening = link.on("access", () => {
      this.accessChanges++;
      if (this.entries.some(({ awaitsWorkspace }) => awaitsWorkspace)) this.tryAgain(this.entries);
    });
  }

  /** Takes up the messages that an earlier run left waiting. Call it before `add`. */
  async restore(): Promise<void> {
    const entries = await this.stored();
    for (const { message } of entries) this.saved.add(message.id);
    this.tryAgain(entries);
  }

  /** Resolves once the message is queued, to leave after `ready`. Throws at once if it is over a limit. */
  async add(message: SendParams, outgoing: OutgoingFile[] = [], ready?: Promise<unknown>): Promise<void> {
    checkSize(message);
    if (this.entries.some((entry) => entry.message.id === message.id)) return;
    const attachments = [...(message.attachments ?? [])];
    const files: Files = new Map();
    for (const { name, bytes, thumbnail } of outgoing) {
      const hash = await hashForUpload(this.link, name, bytes);
      attachments.push({ name, upload: hash, thumbnail });
      files.set(hash, bytes);
    }
    this.held.set(message.id, { files, ready });
    const markUnsaved = () => this.show(this.edited(message.id, { unsaved: true }));
    if (files.size > 0) this.blobs?.write(message.id, files).catch(markUnsaved);
    if (!(await this.commit([...this.entries, { message: { ...message, attachments } }]))) markUnsaved();
  }

  /** Files that were not kept are absent. The host then refuses the message, and names them. */
  async filesOf(id: string): Promise<Files> {
    return (
      this.held.get(id)?.files ?? (await this.blobs?.read<Files>(id).catch(() => undefined)) ?? new Map()
    );
  }

  /** Tries a refused message again, in this form. */
  async retry(message: SendParams): Promise<void> {
    await this.commit(this.edited(message.id, { message, problem: undefined }));
  }

  async discard(id: string): Promise<void> {
    if (this.sending?.id === id) this.sending.abort.abort();
    if (this.held.get(id)?.files.size !== 0) this.blobs?.write(id, undefined).catch(() => {});
    this.held.delete(id);
    await this.commit(this.entries.filter(({ message }) => message.id !== id));
  }

  /** Lets go of the entries that another tab has taken out of the slot, and returns what the slot holds. */
  async dropWithdrawn(): Promise<Outgoing[]> {
    const saved = new Set(this.saved);
    const stored = await this.stored();
    const isGone = (id: string) => saved.has(id) && !stored.some(({ message }) => message.id === id);
    if (this.sending && isGone(this.sending.id)) this.sending.abort.abort();
    const left = this.entries.filter(({ message }) => !isGone(message.id));
    if (left.length < this.entries.length) this.show(left);
    return stored;
  }

  close(): void {
    this.closed = true;
    this.stopListening();
    this.sending?.abort.abort();
  }

  private tryAgain(entries: readonly Outgoing[]): void {
    this.show(entries.map((entry) => ({ ...entry, awaitsWorkspace: undefined })));
    void this.flush();
  }

  private edited(id: string, change: Partial<Outgoing>): Outgoing[] {
    return this.entries.map((entry) => (entry.message.id === id ? { ...entry, ...change } : entry));
  }

  private show(entries: Outgoing[]): void {
    this.entries = entries;
    for (const { message } of entries) this.seen.add(message.id);
    this.changes.emit();
  }

  /** Says whether the slot took them. One that stays out of date costs a repeat, which the host ignores. */
  private commit(entries: Outgoing[]): Promise<boolean> {
    this.show(entries);
    void this.flush();
    const saved = this.saving.then(() => this.save());
    this.saving = saved;
    return saved;
  }

  private async save(): Promise<boolean> {
    try {
      if (!this.slot) return true;
      const others = (await this.dropWithdrawn()).filter(({ message }) => !this.seen.has(message.id));
      const { entries } = this;
      await this.slot.write(JSON.stringify([...others, ...entries]));
      for (const { message } of entries) this.saved.add(message.id);
      return true;
    } catch {
      return false;
    }
  }

  private async stored(): Promise<Outgoing[]> {
    return JSON.parse((await this.slot?.read()) || "[]");
  }

  private async flush(): Promise<void> {
    const blocked = this.entries
      .filter(({ awaitsWorkspace }) => awaitsWorkspace)
      .map(({ message }) => message.conversation);
    const message = this.entries.find(
      ({ message, problem }) => !problem && !blocked.includes(message.conversation),
    )?.message;
    if (!message || this.sending || this.closed) return;
    const abort = new AbortController();
    this.sending = { id: message.id, abort };
    const { accessChanges } = this;
    const problem = await this.transmit(message, abort.signal);
    this.sending = undefined;
    if (this.closed) return;
    const entry = this.entries.find((other) => other.message.id === message.id);
    if (entry && !problem && !abort.signal.aborted) this.storings.emit(entry);
    if (!problem) return this.discard(message.id);
    const away = problem.code === "workspace_away";
    await this.commit(
      this.edited(message.id, away ? { awaitsWorkspace: accessChanges === this.accessChanges } : { problem }),
    );
  }

  private async transmit(message: SendParams, signal: AbortSignal): Promise<Problem | undefined> {
    await this.held.get(message.id)?.ready;
    const files = [...(await this.filesOf(message.id))];
    try {
      for (const [index, [hash, bytes]] of files.entries()) {
        const onProgress = (received: number) =>
          this.show(this.edited(message.id, { uploaded: (index + received / bytes.length) / files.length }));
        await upload(this.link, hash, bytes, { signal, onProgress });
      }
      await this.link.persist(async (connection) => {
        await this.dropWithdrawn();
        signal.throwIfAborted();
        await connection.request("send", message);
      }, signal);
    } catch (error) {
      if (!signal.aborted) return problemOf(error);
    }
    return undefined;
  }
}

function checkSize({ text, attachments = [] }: SendParams): void {
  const texts = [text, ...attachments.map((attached) => attached.text ?? "")];
  if (texts.reduce((size, part) => size + utf8ToBytes(part).length, 0) <= maxMessageBytes) return;
  throw linkProblem("message_too_large", { limit: maxMessageBytes >> 20 });
}
