import { randomId } from "../../link/bytes.ts";
import type { Attached } from "../../link/protocol.gen.ts";
import { isSecret } from "../../workspace/secrets/secret.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { Enclosure } from "../platform.ts";
import type { Chip } from "../port.ts";
import { WordedError } from "../worded-error.ts";

declare module "../port.ts" {
  interface Actions {
    /** `source` names the whole file for `Platform.readAgain`, so that the message has its text as it is at Send. */
    attachText: { name: string; text: string; language?: string; source?: string };
    attachFile: { name: string; bytes: Uint8Array; thumbnail?: string; source?: string };
    /** Attaches the likely secrets of these names, which were held back. */
    attachSecrets: { names: string[] };
    removeChip: { id: string };
    /** Moves the text of the newest file of this name into the composer. */
    chipToText: { name: string };
    toggleAutoAttach: object;
  }
}

type Kept = Enclosure & { source?: string };
type Chosen = Map<string, Kept>;

const autoChip = "auto";
const blobKey = (conversation: string) => `chips-${conversation}`;
/** Version 0.1.0 kept one set of chips for all conversations. */
const formerBlobKey = "chips";

/** A selection is named after its file and its lines, as in `.env:2-3`. */
function isLikelySecret(enclosure: Enclosure): boolean {
  const path = enclosure.name.replace(/:\d+(-\d+)?$/, "").replaceAll("\\", "/");
  return isSecret(
    path,
    "bytes" in enclosure ? new TextDecoder().decode(enclosure.bytes) : (enclosure.text ?? ""),
  );
}

/** What goes with each conversation's next message. */
export class Chips {
  private readonly byConversation = new Map<string, Chosen>();
  /** By name, the likely secrets that the user has yet to confirm for the open conversation. */
  private readonly heldBack = new Map<string, Kept>();
  private activeName?: string;
  /** The user took the active file's chip off, for the next message or until another file is active. */
  private skippedName?: string;

  constructor(private readonly chat: ChatContext) {
    chat.store.set({ autoAttach: chat.storage.get("autoAttach") === true });
    void this.restore(formerBlobKey, chat.open.id);
    this.opened();
  }

  readonly actions = {
    attachText: ({ name, text, language, source }) => this.attach({ name, text, language, source }),
    attachFile: ({ name, bytes, thumbnail, source }) => this.attach({ name, bytes, thumbnail, source }),
    attachSecrets: ({ names }) => this.attachSecrets(names),
    removeChip: ({ id }) => this.remove(id),
    chipToText: ({ name }) => this.toText(name),
    toggleAutoAttach: () => this.toggleAutoAttach(),
  } satisfies Handlers;

  describe() {
    const chips = [...this.of(this.chat.open.id)].map(
      ([id, enclosure]): Chip => ({
        id,
        name: enclosure.name,
        thumbnail: enclosure.thumbnail,
        kind: "bytes" in enclosure ? "file" : "text",
      }),
    );
    const name = this.activeName;
    if (name && name !== this.skippedName && !chips.some((chip) => chip.name === name)) {
      chips.unshift({ id: autoChip, name, kind: "auto" });
    }
    return { chips };
  }

  opened(replaced?: string): void {
    const { id } = this.chat.open;
    this.skippedName = undefined;
    this.heldBack.clear();
    if (replaced && this.byConversation.has(replaced)) {
      this.keep(id, this.of(replaced));
      this.discard(replaced);
    } else if (!this.byConversation.has(id) && this.chat.drafts.of(id).chips) {
      void this.restore(blobKey(replaced ?? id), id);
    }
  }

  discard(conversation: string): void {
    this.keep(conversation, new Map());
  }

  /** A text of the same name, or the same file, is replaced. */
  add(enclosure: Kept, conversation = this.chat.open.id): void {
    const others = [...this.of(conversation)].filter(
      ([, old]) => old.name !== enclosure.name || ("bytes" in old && !old.source),
    );
    this.keep(conversation, new Map([...others, [randomId(), enclosure]]));
  }

  async followActiveFile(): Promise<void> {
    this.activeName = (await this.activeFile())?.name;
    this.chat.refresh();
  }

  /** Passes `use` what the chips show now. They are cleared at once, and come back if it throws. */
  async spend(use: (enclosures: Promise<Enclosure[]>) => Promise<void>): Promise<void> {
    const { id } = this.chat.open;
    const { skippedName } = this;
    const chosen = this.of(id);
    const shownName = this.chat.store.state.chips.find((chip) => chip.id === autoChip)?.name;
    const enclosures = Promise.all([
      this.activeFile(),
      ...[...chosen.values()].map((kept) => this.present(kept)),
    ]).then(([active, ...present]) => (active && active.name === shownName ? [...present, active] : present));
    this.byConversation.set(id, new Map());
    this.heldBack.clear();
    this.skippedName = undefined;
    this.chat.refresh();
    try {
      await use(enclosures);
    } catch (error) {
      this.byConversation.set(id, new Map([...chosen, ...this.of(id)]));
      this.skippedName = skippedName;
      throw error;
    } finally {
      if (chosen.size > 0 || skippedName) this.keep(id, this.of(id));
    }
  }

  private of(conversation: string): Chosen {
    return this.byConversation.get(conversation) ?? new Map();
  }

  /** Takes up the chips that an earlier run left in the composer. */
  private async restore(key: string, conversation: string): Promise<void> {
    const { blobs } = this.chat;
    const kept = await blobs?.read<Chosen>(key).catch(() => undefined);
    if (!kept) return;
    this.keep(conversation, new Map([...kept, ...this.of(conversation)]));
    if (key !== blobKey(conversation)) await blobs?.write(key, undefined).catch(() => {});
  }

  /** A file that has gone since it was attached is sent as it was then. */
  private async present({ source, ...attached }: Kept): Promise<Enclosure> {
    const present = source && (await this.chat.platform.readAgain?.(source));
    if (present && isLikelySecret(present) && !isLikelySecret(attached))
      throw new WordedError(this.chat.words.becameSecret(attached.name));
    return present || attached;
  }

  private attach(enclosure: Kept): void {
    const { store, words } = this.chat;
    if (!isLikelySecret(enclosure)) {
      this.add(enclosure);
      store.publish({ type: "compose" });
      return;
    }
    const names = [...this.heldBack.set(enclosure.name, enclosure).keys()];
    const offer = { label: words.attachAnyway, action: { type: "attachSecrets", names } } as const;
    store.notify("error", words.secretHeldBack(names.join(", ")), offer);
  }

  private attachSecrets(names: string[]): void {
    for (const [name, enclosure] of this.heldBack)
      if (names.includes(name) && this.heldBack.delete(name)) this.add(enclosure);
  }

  private remove(id: string): void {
    const conversation = this.chat.open.id;
    if (id === autoChip) this.skippedName = this.activeName;
    this.keep(conversation, new Map([...this.of(conversation)].filter(([other]) => other !== id)));
  }

  private toText(name: string): void {
    const [id, file] =
      [...this.of(this.chat.open.id)].findLast(([, enclosure]) => enclosure.name === name) ?? [];
    if (!id || !file || !("bytes" in file)) return;
    this.chat.store.publish({ type: "compose", text: new TextDecoder().decode(file.bytes) });
    this.remove(id);
  }

  private async toggleAutoAttach(): Promise<void> {
    const autoAttach = !this.chat.store.state.autoAttach;
    this.chat.storage.update("autoAttach", autoAttach);
    this.chat.store.set({ autoAttach });
    this.skippedName = undefined;
    await this.followActiveFile();
  }

  private async activeFile(): Promise<Attached | undefined> {
    return this.chat.store.state.autoAttach ? this.chat.platform.activeFile?.() : undefined;
  }

  /** Chips that the blob store cannot take are still on screen, and are sent. */
  private keep(conversation: string, chosen: Chosen): void {
    this.byConversation.set(conversation, chosen);
    void this.chat.updateDraft({ chips: chosen.size }, conversation);
    this.chat.blobs?.write(blobKey(conversation), chosen.size > 0 ? chosen : undefined).catch(() => {});
  }
}
