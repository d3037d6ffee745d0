import type { Unsubscribe } from "../../link/emitter.ts";
import type { BlobStore } from "../../link/outbox.ts";
import type { ChatContext } from "../context.ts";
import { keepCopy } from "../platform.ts";
import type { Item } from "../port.ts";

const maxCopies = 20;
const maxItems = 100;
const indexKey = "copies";

/** The ends of the conversations that were open last. One shows at once, offline too, until the host's log replaces it. */
export class Copies {
  readonly actions = {};
  readonly close: Unsubscribe;

  constructor(
    private readonly chat: ChatContext,
    private readonly copies: BlobStore | undefined,
  ) {
    // The list is empty once the device is unpaired or revoked.
    this.close = chat.store.subscribe((update) => {
      const listed = update.type === "state" && update.patch.conversations;
      if (listed) this.retain(this.kept.filter((kept) => listed.some(({ id }) => id === kept)));
    });
    this.opened();
  }

  opened(): void {
    const { open } = this.chat;
    if (!open.loading || !this.kept.includes(open.id)) return;
    this.copies?.read<Item[]>(open.id).then(
      (items) => items && open === this.chat.open && open.preview(items),
      () => {},
    );
  }

  /** A turn that is under way is left out, as it would seem to run for ever. */
  update(): void {
    const { open, store } = this.chat;
    if (!this.copies || open.feed.last === 0 || store.state.phase !== "idle") return;
    this.retain([open.id, ...this.kept.filter((id) => id !== open.id)].slice(0, maxCopies));
    this.copies.write(open.id, store.items.slice(-maxItems)).catch(() => {});
  }

  erase(): void {
    this.retain([]);
    this.copies?.clear().catch(() => {});
  }

  private get kept(): string[] {
    return this.chat.storage.get(indexKey) ?? [];
  }

  private retain(ids: string[]): void {
    const { kept } = this;
    if (ids.join() === kept.join()) return;
    for (const id of kept) if (!ids.includes(id)) this.copies?.write(id, undefined).catch(() => {});
    keepCopy(this.chat.storage, indexKey, ids.length > 0 ? ids : undefined);
  }
}
