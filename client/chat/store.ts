import { Emitter } from "../link/emitter.ts";
import type { ChatState, ChatUpdate, Notice, Offer } from "./port.ts";
import { View } from "./view.ts";

/** The controller's view, which tells the screens of each change. */
export class Store extends View {
  private readonly updates = new Emitter<ChatUpdate>();
  readonly subscribe = this.updates.on;

  publish(update: ChatUpdate): void {
    this.apply(update);
    this.updates.emit(update);
  }

  /** Publishes the fields that differ from the state. */
  set(fields: Partial<ChatState>): void {
    const changed = Object.entries(fields).filter(
      ([name, value]) => !isSame(this.state[name as keyof ChatState], value),
    );
    if (changed.length > 0) this.publish({ type: "state", patch: Object.fromEntries(changed) });
  }

  notify(level: Notice["level"], text: string, offer?: Offer): void {
    this.publish({ type: "notice", level, text, offer });
  }
}

/** Compares plain data. Parts that are the same object cost nothing, however large. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const [first, second] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  return Object.keys({ ...first, ...second }).every((key) => isSame(first[key], second[key]));
}
