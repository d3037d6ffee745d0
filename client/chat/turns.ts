import type { LogEvent } from "../link/protocol.gen.ts";
import { callShape } from "./call-shape.ts";

/** A turn, as Undo and the review name it. */
export interface TurnRecord {
  /** The number of the user event that began it. Checkpoints go by this and by `id`. */
  seq: number;
  /** That event's ID, which tells the turn from a lost one that had its `seq` before a backup was restored. */
  id: string;
  /** What people call it. It counts from 1, and a rewind does not change it. */
  number: number;
  text: string;
  /** The last event in which it acted. */
  lastSeq: number;
  /** One of its calls changed files, or may have. */
  acted: boolean;
  /** One of its commands may have changed a repository's history, which Undo leaves alone. */
  usedGit?: boolean;
}

type Message = Pick<TurnRecord, "seq" | "id" | "text">;

/** Where the log stood after an event. */
interface Position {
  seq: number;
  turn?: TurnRecord;
  open: boolean;
  /** The messages that no step has seen. */
  unseen: Message[];
}

const changesHistory =
  /\bgit\b[^;&|\n]{0,200}\b(checkout|commit|merge|pull|push|rebase|reset|stash|switch)\b/;

/** Tells turns apart as the host does when it numbers a call's turn. Withdrawn turns stay, as their changes do. */
export class Turns {
  readonly all: TurnRecord[] = [];
  private readonly positions: Position[] = [];
  /** The commands that have no result yet, and whether each uses git. */
  private readonly commandCalls = new Map<string, boolean>();

  get current(): TurnRecord | undefined {
    return this.positions.at(-1)?.turn;
  }

  add(event: LogEvent): void {
    const { seq } = event;
    const { turn, open, unseen } = this.positions.at(-1) ?? { open: false, unseen: [] };
    if (event.type === "user") {
      const message = { seq, id: event.id, text: event.typed ?? event.text };
      this.positions.push({
        seq,
        turn: open ? turn : this.begin(message),
        open: true,
        unseen: [...unseen, message],
      });
    } else if (event.type === "assistant") {
      const seen = unseen.findLast((message) => message.seq <= event.saw);
      const rest = unseen.filter((message) => message.seq > event.saw);
      this.positions.push({ seq, turn: seen && !open ? this.begin(seen) : turn, open: true, unseen: rest });
    } else if (event.type === "turn_end") {
      this.positions.push({ seq, turn, open: false, unseen });
    } else if (event.type === "rewind") {
      while ((this.positions.at(-1)?.seq ?? 0) >= event.from) this.positions.pop();
    }
    this.noteWork(event.type === "subagent" ? event.event : event, seq);
  }

  private begin({ seq, id, text }: Message): TurnRecord {
    const turn = this.all.find((known) => known.seq === seq);
    if (turn) return turn;
    this.all.push({ seq, id, number: this.all.length + 1, text, lastSeq: seq, acted: false });
    return this.all.at(-1) as TurnRecord;
  }

  private noteWork(event: LogEvent, seq: number): void {
    const turn = this.current;
    if (event.type === "assistant") {
      for (const { id, args } of event.calls ?? []) {
        const { usesShell, command = "" } = callShape(args);
        if (usesShell) this.commandCalls.set(id, changesHistory.test(command));
      }
    } else if (event.type === "tool_result" && turn) {
      const usesGit = this.commandCalls.get(event.call);
      const ranCommand = this.commandCalls.delete(event.call) && event.status !== "refused";
      if (!ranCommand && !event.changes?.length && event.status !== "unknown") return;
      turn.acted = true;
      if (usesGit) turn.usedGit = true;
      turn.lastSeq = seq;
    }
  }
}
