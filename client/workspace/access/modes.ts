import { Emitter } from "../../link/emitter.ts";
import type { ConversationMode, Mode } from "../../link/protocol.gen.ts";
import type { ConversationRecords } from "../conversation-records.ts";

interface Stored {
  mode: Mode;
  /** A plan interrupted auto mode, to which the plan's approval returns. */
  resumesAuto?: boolean;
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
    if (mode !== this.of(conversation)) this.store(conversation, mode, true);
  }

  /** Returns to the mode that the plan interrupted. */
  approvePlan(conversation: string): void {
    if (this.of(conversation) === "plan")
      this.set(conversation, this.stored(conversation)?.resumesAuto ? "auto" : "ask");
  }

  /** For a program that was started without auto mode, which an earlier one may have had. */
  withdrawAuto(conversation: string): void {
    const stored = this.stored(conversation);
    if (stored?.mode === "auto") this.set(conversation, this.initial);
    else if (stored?.resumesAuto) this.records.write(conversation, "mode", { ...stored, resumesAuto: false });
  }

  isUnreported(conversation: string): boolean {
    return this.stored(conversation)?.unreported === true;
  }

  markReported(conversation: string): void {
    const { resumesAuto } = this.stored(conversation) ?? {};
    this.records.write(conversation, "mode", { mode: this.of(conversation), resumesAuto });
  }

  /**
   * Takes on the mode in the host's log, if that is narrower, or ends a plan in a conversation that was handed over.
   * Returns whether the two now agree.
   */
  follow({ conversation, mode, resumes }: ConversationMode, handedOver: boolean): boolean {
    const stored = this.stored(conversation);
    if (stored?.unreported) return false;
    if (mode === (stored?.mode ?? this.initial)) return true;
    if (resumes && (stored?.mode === "auto" || stored?.resumesAuto)) {
      if (handedOver) this.approvePlan(conversation);
      return false;
    }
    // A new conversation's log says ask although nobody chose it.
    const accepted =
      mode === "plan" || (mode === "ask" && stored !== undefined && (stored.mode === "auto" || handedOver));
    if (accepted) this.store(conversation, mode, false);
    return accepted;
  }

  private stored(conversation: string): Stored | undefined {
    return this.records.read(conversation, "mode");
  }

  private store(conversation: string, mode: Mode, unreported: boolean): void {
    const resumesAuto = mode === "plan" && this.of(conversation) === "auto";
    this.records.write(conversation, "mode", { mode, unreported, resumesAuto } satisfies Stored);
    this.changes.emit(conversation);
  }
}
