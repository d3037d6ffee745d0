import type { Mode } from "../types.ts";
import { Watched } from "../watched.ts";

/** The mode of each conversation. Only this client's user sets one: nothing from the host may lead to `set(…, "auto")`. */
export class Modes {
  /** The conversations whose mode was set. */
  readonly chosen = new Watched<ReadonlyMap<string, Mode>>(new Map());

  constructor(private readonly initial: Mode = "ask") {}

  of(conversation: string): Mode {
    return this.chosen.value.get(conversation) ?? this.initial;
  }

  set(conversation: string, mode: Mode): void {
    if (mode !== this.of(conversation)) this.chosen.set(new Map(this.chosen.value).set(conversation, mode));
  }
}
