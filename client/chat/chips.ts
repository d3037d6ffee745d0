import { randomId } from "../link/bytes.ts";
import type { OutgoingFile, Shelf } from "../link/outbox.ts";
import type { Attached } from "../link/protocol.gen.ts";
import type { Platform, Storage } from "./platform.ts";
import type { Chip } from "./port.ts";
import type { Store } from "./store.ts";

export type Enclosure = Attached | OutgoingFile;

const autoChip = "auto";
const shelfKey = "chips";

/** What goes with the next message. */
export class Chips {
  private chosen = new Map<string, Enclosure>();
  private activeName?: string;
  /** The user took the active file's chip off, for the next message or until another file is active. */
  private skippedName?: string;

  constructor(
    private readonly store: Store,
    private readonly storage: Storage,
    private readonly platform: Platform,
    private readonly shelf?: Shelf,
  ) {
    store.set({ autoAttach: storage.get("autoAttach") === true });
  }

  /** Takes up the chips that an earlier run left in the composer. */
  async restore(): Promise<void> {
    const kept = await this.shelf?.read<Map<string, Enclosure>>(shelfKey).catch(() => undefined);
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

  remove(id: string): void {
    if (id === autoChip) this.skippedName = this.activeName;
    this.chosen.delete(id);
    this.keep();
  }

  toText(name: string): void {
    const [id, file] = [...this.chosen].findLast(([, enclosure]) => enclosure.name === name) ?? [];
    if (!id || !file || !("bytes" in file)) return;
    this.store.publish({ type: "compose", text: new TextDecoder().decode(file.bytes) });
    this.remove(id);
  }

  async toggleAutoAttach(): Promise<void> {
    const autoAttach = !this.store.state.autoAttach;
    this.storage.update("autoAttach", autoAttach);
    this.store.set({ autoAttach });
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
    const shownName = this.store.state.chips.find(({ id }) => id === autoChip)?.name;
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
    return this.store.state.autoAttach ? this.platform.activeFile?.() : undefined;
  }

  /** Chips that the shelf cannot take are still on screen, and are sent. */
  private keep(): void {
    this.show();
    this.shelf?.write(shelfKey, this.chosen.size > 0 ? new Map(this.chosen) : undefined).catch(() => {});
  }

  private show(): void {
    const chips = [...this.chosen].map(
      ([id, enclosure]): Chip => ({ id, name: enclosure.name, kind: "bytes" in enclosure ? "file" : "text" }),
    );
    const name = this.activeName;
    if (name && name !== this.skippedName && !chips.some((chip) => chip.name === name)) {
      chips.unshift({ id: autoChip, name, kind: "auto" });
    }
    this.store.set({ chips });
  }
}
