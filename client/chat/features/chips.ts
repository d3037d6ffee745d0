import { randomId } from "../../link/bytes.ts";
import type { OutgoingFile } from "../../link/outbox.ts";
import type { Attached } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { Chip } from "../port.ts";

declare module "../port.ts" {
  interface Actions {
    attachText: { name: string; text: string; language?: string };
    attachFile: { name: string; bytes: Uint8Array };
    removeChip: { id: string };
    /** Moves the text of the newest file of this name into the composer. */
    chipToText: { name: string };
    toggleAutoAttach: object;
  }
}

export type Enclosure = Attached | OutgoingFile;

const autoChip = "auto";
const blobKey = "chips";

/** What goes with the next message. */
export class Chips {
  private chosen = new Map<string, Enclosure>();
  private activeName?: string;
  /** The user took the active file's chip off, for the next message or until another file is active. */
  private skippedName?: string;

  constructor(private readonly chat: ChatContext) {
    chat.store.set({ autoAttach: chat.storage.get("autoAttach") === true });
    void this.restore();
  }

  readonly actions = {
    attachText: ({ name, text, language }) => this.attach({ name, text, language }),
    attachFile: ({ name, bytes }) => this.attach({ name, bytes }),
    removeChip: ({ id }) => this.remove(id),
    chipToText: ({ name }) => this.toText(name),
    toggleAutoAttach: () => this.toggleAutoAttach(),
  } satisfies Handlers;

  /** Takes up the chips that an earlier run left in the composer. */
  private async restore(): Promise<void> {
    const kept = await this.chat.blobs?.read<Map<string, Enclosure>>(blobKey).catch(() => undefined);
    if (!kept) return;
    this.chosen = new Map([...kept, ...this.chosen]);
    this.show();
  }

  /** A text of the same name is replaced. */
  add(enclosure: Enclosure): void {
    for (const [id, old] of this.chosen) {
      if (old.name === enclosure.name && !("bytes" in old)) this.chosen.delete(id);
    }
    this.chosen.set(randomId(), enclosure);
    this.keep();
  }

  private attach(enclosure: Enclosure): void {
    this.add(enclosure);
    this.chat.store.publish({ type: "compose" });
  }

  private remove(id: string): void {
    if (id === autoChip) this.skippedName = this.activeName;
    this.chosen.delete(id);
    this.keep();
  }

  private toText(name: string): void {
    const [id, file] = [...this.chosen].findLast(([, enclosure]) => enclosure.name === name) ?? [];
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

  async followActiveFile(): Promise<void> {
    this.activeName = (await this.activeFile())?.name;
    this.show();
  }

  /** Passes `use` what the chips show now. They are cleared at once, and come back if it throws. */
  async spend(use: (enclosures: Promise<Enclosure[]>) => Promise<void>): Promise<void> {
    const { chosen, skippedName } = this;
    const shownName = this.chat.store.state.chips.find(({ id }) => id === autoChip)?.name;
    const enclosures = this.activeFile().then((active) =>
      active && active.name === shownName ? [...chosen.values(), active] : [...chosen.values()],
    );
    this.chosen = new Map();
    this.skippedName = undefined;
    this.show();
    try {
      await use(enclosures);
    } catch (error) {
      this.chosen = new Map([...chosen, ...this.chosen]);
      this.skippedName = skippedName;
      throw error;
    } finally {
      if (chosen.size > 0 || skippedName) this.keep();
    }
  }

  private async activeFile(): Promise<Attached | undefined> {
    return this.chat.store.state.autoAttach ? this.chat.platform.activeFile?.() : undefined;
  }

  /** Chips that the blob store cannot take are still on screen, and are sent. */
  private keep(): void {
    this.show();
    this.chat.blobs?.write(blobKey, this.chosen.size > 0 ? new Map(this.chosen) : undefined).catch(() => {});
  }

  private show(): void {
    const chips = [...this.chosen].map(
      ([id, enclosure]): Chip => ({ id, name: enclosure.name, kind: "bytes" in enclosure ? "file" : "text" }),
    );
    const name = this.activeName;
    if (name && name !== this.skippedName && !chips.some((chip) => chip.name === name)) {
      chips.unshift({ id: autoChip, name, kind: "auto" });
    }
    this.chat.store.set({ chips });
  }
}
