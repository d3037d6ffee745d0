import { randomId } from "../link/bytes.ts";
import type { OutgoingFile } from "../link/outbox.ts";
import type { Attached } from "../link/protocol.gen.ts";
import type { Platform, Storage } from "./platform.ts";
import type { Chip } from "./port.ts";
import type { Store } from "./store.ts";

export type Enclosure = Attached | OutgoingFile;

const autoChip = "auto";

/** What goes with the next message. */
export class Chips {
  private readonly chosen = new Map<string, Enclosure>();
  private activeName?: string;
  /** The user took the active file's chip off, for the next message or until another file is active. */
  private skippedName?: string;

  constructor(
    private readonly store: Store,
    private readonly storage: Storage,
    private readonly platform: Platform,
  ) {
    store.set({ autoAttach: storage.get("autoAttach") === true });
  }

  /** A chip of the same name is replaced. */
  add(enclosure: Enclosure): void {
    for (const [id, old] of this.chosen) {
      if (old.name === enclosure.name && !("bytes" in old)) this.chosen.delete(id);
    }
    this.chosen.set(randomId(), enclosure);
    this.show();
  }

  remove(id: string): void {
    if (id === autoChip) this.skippedName = this.activeName;
    this.chosen.delete(id);
    this.show();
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

  /** Passes `use` what the chips show, and clears them unless it throws. */
  async spend(use: (enclosures: Enclosure[]) => Promise<void>): Promise<void> {
    const shown = this.store.state.chips;
    const enclosures = shown.flatMap(({ id }) => this.chosen.get(id) ?? []);
    const active = await this.activeFile();
    if (active && shown.some(({ id, name }) => id === autoChip && name === active.name))
      enclosures.push(active);
    await use(enclosures);
    for (const { id } of shown) this.chosen.delete(id);
    this.skippedName = undefined;
    this.show();
  }

  private async activeFile(): Promise<Attached | undefined> {
    return this.store.state.autoAttach ? this.platform.activeFile?.() : undefined;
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
