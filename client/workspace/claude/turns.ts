import { pause } from "../../link/emitter.ts";
import type { CallOrder, LogEvent } from "../../link/protocol.gen.ts";
import { parseCommand } from "./expand.ts";
import type { OutgoingMessage } from "./types.ts";

interface Started {
  message: string;
  command: string;
  /** The number of the message's event, once the chat has seen it. */
  turn?: number;
  known: AbortController;
}

/** A turn's first call can overtake the event that began the turn. */
const eventMillis = 1000;

/** Knows which commands a call runs under. */
export class CommandTurns {
  private readonly started = new Map<string, Started>();
  private readonly invoked = new Map<string, { turn: number; commands: Set<string> }>();

  noteMessage({ conversation, id, command }: OutgoingMessage): void {
    this.started.delete(conversation);
    if (command) this.started.set(conversation, { message: id, command, known: new AbortController() });
  }

  noteEvent(conversation: string, event: LogEvent): void {
    const started = this.started.get(conversation);
    if (started && event.type === "user" && event.id === started.message) {
      started.turn ??= event.seq;
      started.known.abort();
    }
    if (event.type === "turn_end" && event.seq > (started?.turn ?? Infinity))
      this.started.delete(conversation);
  }

  /** The model has started a command. */
  noteInvoked(order: CallOrder, command: string): void {
    this.invoked.set(order.conversation, {
      turn: order.turn,
      commands: new Set([...this.narrowing(order), command]),
    });
  }

  /** The command that the user started in this client for the call's turn. Only it may allow anything. */
  async startedHere({ conversation, turn }: CallOrder): Promise<string | undefined> {
    const known = this.started.get(conversation)?.known;
    if (known) await pause(eventMillis, known.signal);
    known?.abort();
    const started = this.started.get(conversation);
    return started?.turn === turn ? started.command : undefined;
  }

  /** The commands whose restrictions hold, whoever says that they were started. */
  narrowing({ conversation, turn, typed = "" }: CallOrder): string[] {
    const invoked = this.invoked.get(conversation);
    const started = this.started.get(conversation);
    // A command that is sent during a turn joins that turn.
    const joined = turn <= (started?.turn ?? Infinity) ? started?.command : undefined;
    const names = [parseCommand(typed)?.name, joined, ...(invoked?.turn === turn ? invoked.commands : [])];
    return names.filter((name) => name !== undefined);
  }
}
