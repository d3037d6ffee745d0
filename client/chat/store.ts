import { Emitter } from "../link/emitter.ts";
import type { ChatState, ChatUpdate, Notice } from "./port.ts";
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
    const changed = Object.entries(fields).filter(([name, value]) => {
      const old = this.state[name as keyof ChatState];
      return old !== value && JSON.stringify(old) !== JSON.stringify(value);
    });
    if (changed.length > 0) this.publish({ type: "state", patch: Object.fromEntries(changed) });
  }

  notify(level: Notice["level"], text: string, offer?: Notice["offer"]): void {
    this.publish({ type: "notice", level, text, offer });
  }
}
