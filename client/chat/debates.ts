import type { Language } from "../link/problems.ts";
import type { LogEvent } from "../link/protocol.gen.ts";
import type { ChatUpdate, DebateItem, SideName, SideView } from "./port.ts";
import type { View } from "./view.ts";
import { describeLogged } from "./words/errors.ts";

type SideEvent = Extract<LogEvent, { type: "debating" | "argument" }>;

export const sides: SideName[] = ["for", "against"];

/** The card of a debate in which nobody has spoken yet. */
export function newDebate(question: number, text: string): DebateItem {
  const silent: SideView = { model: "", text: "", writing: false };
  const key = `debate:${question}`;
  return { kind: "debate", key, question, text, running: true, noSides: false, for: silent, against: silent };
}

export function hasFailed({ text, error }: SideView): boolean {
  return error !== undefined || text === "";
}

/** Keeps the cards of a conversation's debates up to date. */
export class Debates {
  private events: SideEvent[] = [];
  /** The question that the running turn is about. */
  private running?: number;
  private speaking?: SideName;

  constructor(
    private readonly view: View,
    private readonly change: (update: ChatUpdate) => void,
    private readonly language: Language,
  ) {}

  /** While it is true, the conversation's stream of text is a side's. */
  get underWay(): boolean {
    return this.running !== undefined;
  }

  begin(question: number, text: string): DebateItem {
    this.running = question;
    return newDebate(question, text);
  }

  add(event: SideEvent): void {
    this.events.push(event);
    this.running = event.question;
    this.speaking = event.type === "debating" ? event.side : undefined;
    this.show(event.question);
  }

  endTurn(): void {
    const question = this.running;
    this.running = this.speaking = undefined;
    if (question !== undefined) this.show(question);
  }

  rewind(from: number): void {
    const withdrawn = this.events.filter(({ seq }) => seq >= from);
    this.events = this.events.filter(({ seq }) => seq < from);
    for (const question of new Set(withdrawn.map((event) => event.question))) this.show(question);
  }

  /** `whole` is all that the speaking side has written so far. */
  setText(whole: string): void {
    const item = this.card(this.running);
    if (!item || !this.speaking) return;
    const side = item[this.speaking];
    if (whole.startsWith(side.text)) this.append(whole.slice(side.text.length));
    else this.change({ type: "put", item: { ...item, [this.speaking]: { ...side, text: whole } } });
  }

  append(text: string): void {
    const key = this.card(this.running)?.key;
    if (key && this.speaking && text) this.change({ type: "append", key, field: this.speaking, text });
  }

  private card(question: number | undefined): DebateItem | undefined {
    return this.view.item(`debate:${question}`) as DebateItem | undefined;
  }

  private show(question: number): void {
    const shown = this.card(question);
    if (!shown) return;
    const item = { ...newDebate(question, shown.text), running: question === this.running };
    for (const event of this.events.filter((other) => other.question === question)) {
      const { side, model } = event;
      if (event.type === "debating") {
        item[side] = { model, text: "", writing: item.running };
      } else {
        item[side] = {
          model,
          text: event.text,
          writing: false,
          cut: event.cut,
          error: describeLogged(event, this.language),
        };
        item.noSides = event.noSides === true;
      }
    }
    this.change({ type: "put", item });
  }
}
