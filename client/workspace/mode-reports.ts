import type { Link } from "../link/link.ts";
import { hasCode } from "../link/problems.ts";
import type { ConversationMode } from "../link/protocol.gen.ts";
import type { Modes } from "./access/modes.ts";

/** Keeps the mode in the host's log the same as the one in force here, so that every screen shows it. */
export class ModeReports {
  /** By conversation, while a report is on its way, the last mode that the host has told since. */
  private readonly reporting = new Map<string, ConversationMode | undefined>();

  constructor(
    private readonly modes: Modes,
    private readonly link: Pick<Link, "deliver">,
    private readonly isHandedOver: (conversation: string) => boolean,
    private readonly signal: AbortSignal,
  ) {}

  changedHere(conversation: string): void {
    if (this.modes.isUnreported(conversation)) void this.report(conversation);
  }

  heard(known: ConversationMode): void {
    const { conversation } = known;
    if (this.reporting.has(conversation)) this.reporting.set(conversation, known);
    else if (!this.modes.follow(known, this.isHandedOver(conversation))) void this.report(conversation);
  }

  private async report(conversation: string): Promise<void> {
    if (this.reporting.has(conversation)) return;
    const mode = this.modes.of(conversation);
    this.reporting.set(conversation, undefined);
    const refusal = await this.link.deliver("mode.set", { conversation, mode }, this.signal).then(
      () => undefined,
      (error: unknown) => error,
    );
    const heard = this.reporting.get(conversation);
    this.reporting.delete(conversation);
    if (this.signal.aborted) return;
    if (mode !== this.modes.of(conversation)) return this.report(conversation);
    // A conversation that has not begun is reported when the host first tells its mode.
    if (refusal) return heard && hasCode(refusal, "no_conversation") ? this.report(conversation) : undefined;
    this.modes.markReported(conversation);
    if (heard) this.heard(heard);
  }
}
