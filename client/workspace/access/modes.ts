import { Emitter } from "../../link/emitter.ts";
import type { Mode } from "../../link/protocol.gen.ts";
import type { ConversationRecords } from "../conversation-records.ts";

interface Stored {
  mode: Mode;
  /** The user chose it here, and the host has not confirmed it. */
  unreported?: boolean;
}

/** The mode in force in each conversation. Only this client's user can make it `auto`. */
export class Modes {
  private readonly changes = new Emitter<string>();
  /** Hears of each conversation whose mode was set. */
  readonly subscribe = this.changes.on;

  constructor(
    private readonly records: ConversationRecords,
    private readonly initial: Mode = "ask",
  ) {}

  of(conversation: string): Mode {
    return this.stored(conversation)?.mode ?? this.initial;
  }

  /** The user's choice. */
  set(conversation: string, mode: Mode): void {
    if (mode !== this.of(conversation)) this.store(conversation, { mode, unreported: true });
  }

  isUnreported(conversation: string): boolean {
    return this.stored(conversation)?.unreported === true;
  }

  markReported(conversation: string): void {
    this.records.write(conversation, "mode", { mode: this.of(conversation) });
  }

  /**
   * Takes on the mode in the host's log, if that is narrower, or ends a plan in a conversation that was handed over.
   * Returns whether the two now agree.
   */
  follow(conversation: string, mode: Mode, handedOver: boolean): boolean {
    const stored = this.stored(conversation);
    if (stored?.unreported) return false;
    if (mode === (stored?.mode ?? this.initial)) return true;
    // A new conversation's log says ask although nobody chose it.
    const accepted =
      mode === "plan" || (mode === "ask" && stored !== undefined && (stored.mode === "auto" || handedOver));
    if (accepted) this.store(conversation, { mode });
    return accepted;
  }

  private stored(conversation: string): Stored | undefined {
    return this.records.read(conversation, "mode");
  }

  private store(conversation: string, stored: Stored): void {
    this.records.write(conversation, "mode", stored);
    this.changes.emit(conversation);
  }
}
