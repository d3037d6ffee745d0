import type { Changes, ChangesParams } from "../link/protocol.gen.ts";
import type { Transfers } from "../workspace/transfer/types.ts";
import { type ChangeList, type ChangeScope, changedFile } from "./changes.ts";
import type { ChatContext } from "./context.ts";
import type { TurnRecord } from "./turns.ts";
import { WordedError } from "./worded-error.ts";

const maxNameChars = 60;

export type ChangesQuestion = Omit<ChangesParams, "conversation">;

/** Asks the open conversation's workspace, here or through the host, what turns changed, and words its answers. */
export class WorkspaceChanges {
  constructor(private readonly chat: ChatContext) {}

  get turns(): TurnRecord[] {
    return this.chat.open.transcript.turns.all;
  }

  /** The turns that changed files, or may have. */
  get acted(): TurnRecord[] {
    return this.turns.filter(({ acted }) => acted);
  }

  /** The turn that a scope names. Throws for a number that no turn has. */
  named({ turn, number }: ChangeScope): TurnRecord | undefined {
    if (turn === undefined && number === undefined) return undefined;
    const found = this.turns.find((known) => known.seq === turn || known.number === number);
    if (!found) throw new WordedError(this.chat.words.noSuchTurn(this.turns.length));
    return found;
  }

  /** The `seq` of each turn in a scope that has changes. */
  within(scope: ChangeScope): number[] {
    const named = this.named(scope);
    return this.acted.filter((turn) => turn === (named ?? turn)).map(({ seq }) => seq);
  }

  /** Adds what tells the workspace which checkpoints are meant. */
  request<Question extends Pick<ChangesParams, "turns">>(question: Question) {
    const asked = this.turns.filter(({ seq }) => question.turns.includes(seq));
    const messages = Object.fromEntries(asked.map(({ seq, id }) => [seq, id]));
    return { ...question, messages, conversation: this.chat.open.requireLoaded() };
  }

  async ask(question: ChangesQuestion): Promise<Changes> {
    const { local, link, store, platform, words } = this.chat;
    const request = this.request(question);
    const { workspace } = store.state;
    if (!workspace) throw new WordedError(words.noWorkspaceFiles);
    if (local && workspace.local) return local.server.changes(request, { whole: platform.printsChanges });
    const transfers = local?.transfers;
    const turns = transfers && (await this.keptHere(question, transfers));
    if (transfers && turns?.length)
      return transfers.restore({ ...request, turns }, { whole: platform.printsChanges });
    return link.request("changes", request);
  }

  /** The checkpoints of a task that are on this machine: those of its work once applied, and of turns before it moved. */
  private async keptHere({ turns, latest }: ChangesQuestion, transfers: Transfers): Promise<number[]> {
    const { open, local } = this.chat;
    const applied = await transfers.appliedTurns(open.id);
    if (latest && applied.length > 0) return applied;
    const [start] = open.feed.events;
    const beganHere = start?.type === "start" && start.workspace?.id === local?.workspace.id;
    const movedAt = (beganHere && open.feed.events.find(({ type }) => type === "task_start")?.seq) || 0;
    return turns.every((turn) => turn < movedAt || applied.includes(turn)) ? turns : [];
  }

  list({ files, unlisted }: Changes): ChangeList {
    return { files: files.map(changedFile), unlisted };
  }

  nameOf(seqs: number[]): string {
    const { words } = this.chat;
    const turns = this.turns.filter(({ seq }) => seqs.includes(seq));
    const [only] = turns;
    if (!only && seqs.length > 0) return words.broughtBackName;
    if (!only || turns.length > 1) return words.turnsName(turns.map(({ number }) => number));
    return words.turnName(only.number, firstWords(only.text));
  }

  numberOf(seq: number | undefined): number {
    return this.turns.find((turn) => turn.seq === seq)?.number ?? 0;
  }

  gapNotes({ gaps }: Changes): string[] {
    return gaps.map(({ turn, cause, command = "" }) =>
      this.chat.words.gaps[cause](this.numberOf(turn), command),
    );
  }

  notes(changes: Changes): string[] {
    const { unwatched } = changes;
    const notWatched = unwatched.length > 0 ? [this.chat.words.notWatched(unwatched.join(", "))] : [];
    return [...this.gapNotes(changes), ...notWatched];
  }
}

/** As much of a message as a title takes. */
export function firstWords(message: string): string {
  const text = message
    .slice(0, 4 * maxNameChars)
    .replace(/\s+/g, " ")
    .trim();
  return text.length > maxNameChars ? `${text.slice(0, maxNameChars)}…` : text;
}
