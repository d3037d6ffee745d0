import { pause } from "../../link/emitter.ts";
import type { CallOrder, LogEvent } from "../../link/protocol.gen.ts";
import type { ConversationRecords } from "../conversation-records.ts";
import { parseCommand } from "./expand.ts";
import type { OutgoingMessage } from "./types.ts";

interface Started {
  message: string;
  command: string;
  /** The number of the message's event, once the chat has seen it. */
  turn?: number;
}

interface Invoked {
  turn: number;
  commands: string[];
}

/** A turn's first call can overtake the event that began the turn. */
const eventMillis = 1000;

/** Knows which commands a call runs under, also after a reload. */
export class CommandTurns {
  /** By conversation, what calls wait on while the turn of a command is not known. */
  private readonly unknown = new Map<string, AbortController>();

  constructor(private readonly records: ConversationRecords) {}

  noteMessage({ conversation, id, command }: OutgoingMessage): void {
    if (command) this.unknown.set(conversation, new AbortController());
    if (command || this.started(conversation))
      this.records.write(conversation, "command", command ? { message: id, command } : undefined);
  }

  noteEvent(conversation: string, event: LogEvent): void {
    if (event.type !== "user" && event.type !== "turn_end") return;
    const started = this.started(conversation);
    if (event.type === "user" && event.id === started?.message) {
      this.records.write(conversation, "command", { turn: event.seq, ...started });
      this.unknown.get(conversation)?.abort();
    }
    if (event.type === "turn_end" && event.seq > (started?.turn ?? Infinity))
      this.records.write(conversation, "command", undefined);
  }

  /** The model has started a command. */
  noteInvoked(order: CallOrder, command: string): void {
    const invoked: Invoked = {
      turn: order.turn,
      commands: [...new Set([...this.narrowing(order), command])],
    };
    this.records.write(order.conversation, "invoked", invoked);
  }

  /** The command that the user started in this workspace for the call's turn. Only it may allow anything. */
  async startedHere({ conversation, turn }: CallOrder): Promise<string | undefined> {
    const unknown = this.unknown.get(conversation);
    if (unknown) await pause(eventMillis, unknown.signal);
    this.unknown.delete(conversation);
    const started = this.started(conversation);
    return started?.turn === turn ? started.command : undefined;
  }

  /** The commands whose restrictions hold, whoever says that they were started. */
  narrowing({ conversation, turn, typed = "" }: CallOrder): string[] {
    const invoked = this.records.read<Invoked>(conversation, "invoked");
    const started = this.started(conversation);
    // A command that is sent during a turn joins that turn.
    const joined = turn <= (started?.turn ?? Infinity) ? started?.command : undefined;
    const names = [parseCommand(typed)?.name, joined, ...(invoked?.turn === turn ? invoked.commands : [])];
    return names.filter((name) => name !== undefined);
  }

  private started(conversation: string): Started | undefined {
    return this.records.read(conversation, "command");
  }
}
