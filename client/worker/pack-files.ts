import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratch } from "../workspace/transfer/checkout.ts";
import { idlePackMillis, maxPacksAtOnce } from "../workspace/transfer/limits.ts";
import { transferProblem } from "../workspace/transfer/problems.ts";

/** How long a finished pack still answers the requests that were on their way, or that a cut link repeats. */
const finishedMillis = 5000;

interface Held<T> {
  value: Promise<T>;
  scratch: Promise<string>;
  finished?: boolean;
  timer?: ReturnType<typeof setTimeout>;
}

/** The packs that are on their way, each with a temporary file. A pack that nobody asks about is removed. */
export class PackFiles<T> {
  private readonly packs = new Map<string, Held<T>>();

  constructor(private readonly folder: string) {}

  /** Makes the pack's value once, with an empty file. If that fails, the next request tries again. */
  async get(name: unknown[], make: (file: string) => Promise<T>): Promise<T> {
    const key = JSON.stringify(name);
    const held = this.packs.get(key) ?? this.add(key, make);
    const value = await held.value;
    if (!held.finished) this.removeAfter(key, idlePackMillis);
    return value;
  }

  /** Says that the pack has arrived. */
  expire(name: unknown[]): void {
    const key = JSON.stringify(name);
    const held = this.packs.get(key);
    if (!held || held.finished) return;
    held.finished = true;
    this.removeAfter(key, finishedMillis);
  }

  clear(): void {
    for (const key of this.packs.keys()) this.remove(key);
  }

  private add(key: string, make: (file: string) => Promise<T>): Held<T> {
    if ([...this.packs.values()].filter(({ finished }) => !finished).length >= maxPacksAtOnce)
      throw transferProblem("transfer_busy", { limit: maxPacksAtOnce });
    const scratch = makeScratch(this.folder);
    const value = scratch.then((folder) => {
      writeFileSync(join(folder, "pack"), "", { mode: 0o600 });
      return make(join(folder, "pack"));
    });
    value.catch(() => this.remove(key));
    const held = { value, scratch };
    this.packs.set(key, held);
    return held;
  }

  private removeAfter(key: string, millis: number): void {
    const held = this.packs.get(key);
    if (!held) return;
    clearTimeout(held.timer);
    held.timer = setTimeout(() => this.remove(key), millis).unref();
  }

  private remove(key: string): void {
    const held = this.packs.get(key);
    this.packs.delete(key);
    clearTimeout(held?.timer);
    held?.scratch.then((folder) => rmSync(folder, { recursive: true, force: true })).catch(() => {});
  }
}
