import { decodePrintableKey, matchesKey } from "../toolkit.ts";
import type { Panel } from "./menu.ts";

/** A letter that another key follows within this time is the start of a word, and no answer. */
const loneKeyMillis = 400;
const menuKeys = ["up", "down", "tab"] as const;

/** What an incoming panel takes the place of. */
export interface Prompt {
  /** The user is writing a draft, or choosing from a list. */
  isInUse(): boolean;
  /** Whether this panel is still the one that has the keys. */
  shows(panel: Panel): boolean;
  key(key: string): void;
  paste(text: string): void;
  redraw(): void;
}

/**
 * A panel that comes by itself, such as an approval, and so may come as the user begins to type.
 * It waits until the prompt is free. Until the user turns to it, it passes all that reads as text to the prompt.
 */
export class Incoming implements Panel {
  private state: "waiting" | "shown" | "focused" = "waiting";
  private busyAt = performance.now();
  private held?: { key: string; timer: ReturnType<typeof setTimeout> };

  /** The panel shows once the prompt has been free for `quietMillis`. */
  constructor(
    private readonly panel: Panel,
    private readonly prompt: Prompt,
    private readonly quietMillis = 0,
  ) {}

  get waits(): boolean {
    return this.state === "waiting";
  }

  /** Call it before each drawing, so that no key reaches a panel that was not drawn. */
  advance(): void {
    if (!this.waits) return;
    if (this.prompt.isInUse()) this.busyAt = performance.now();
    else if (performance.now() - this.busyAt >= this.quietMillis) this.state = "shown";
  }

  /** From now on, each key is the panel's at once. */
  focus(): this {
    this.state = "focused";
    return this;
  }

  render(): string[] {
    return this.panel.render();
  }

  key(key: string): void {
    const typed = decodePrintableKey(key) ?? key;
    const { panel } = this;
    if (this.state === "focused" || !panel.select) panel.key(key);
    else if (this.held) this.follow(key);
    else if (matchesKey(key, "enter") && panel.hasSelection?.()) this.choose(key);
    else if (menuKeys.some((name) => matchesKey(key, name))) this.choose(key);
    else if (/^\p{Cc}/u.test(typed)) return;
    else if (!panel.select(key)) this.backToPrompt().key(key);
    else if (/\d/.test(typed)) this.choose(key);
    else this.held = { key, timer: setTimeout(() => this.confirm(), loneKeyMillis) };
  }

  paste(text: string): void {
    if (this.state === "focused" || !this.panel.select) this.panel.paste?.(text);
    else this.backToPrompt().paste(text);
  }

  cancel(): void {
    this.release();
    this.panel.cancel();
  }

  private choose(key: string): void {
    this.focus().panel.key(key);
  }

  private follow(key: string): void {
    if (matchesKey(key, "enter")) this.confirm();
    else this.backToPrompt().key(key);
  }

  private confirm(): void {
    const key = this.release();
    if (key && this.prompt.shows(this)) this.choose(key);
    this.prompt.redraw();
  }

  /** Hides the panel, and types the letter that was held. */
  private backToPrompt(): Prompt {
    const key = this.release();
    this.state = "waiting";
    this.busyAt = performance.now();
    if (key) this.prompt.key(key);
    return this.prompt;
  }

  private release(): string | undefined {
    const { held } = this;
    if (!held) return undefined;
    clearTimeout(held.timer);
    this.held = undefined;
    this.panel.select?.(undefined);
    return held.key;
  }
}
