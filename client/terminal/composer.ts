import { keepCopy } from "../chat/platform.ts";
import type { ChatUpdate } from "../chat/port.ts";
import { type Mentions, mentionQuery, placeholder, type Suggestion, suggest } from "../chat/suggestions.ts";
import { words } from "../cli/words.ts";
import { listCommands, submit } from "./commands.ts";
import type { ScreenContext } from "./context.ts";
import { editOutside } from "./external-editor.ts";
import type { Field } from "./field.ts";
import { maxListRows, moveSelection, renderList } from "./panels/menu.ts";
import { modeStyles } from "./status.ts";
import { bold, cleanLine, dim, fit, plain, visibleWidth, wrap } from "./style.ts";
import { matchesKey } from "./toolkit.ts";

/** A longer paste is attached as a file, since the field would lag at each key. */
const maxPastedChars = 32 * 1024;
const maxHistoryEntries = 100;
const maxLabelColumns = 28;

/** The prompt: its text, its history, and the completion of `/` and `@`. */
export class Composer {
  private menu = { active: 0, open: true };
  private query?: string;
  private found?: Mentions;
  private pastes = 0;

  constructor(
    private readonly screen: ScreenContext,
    private readonly field: Field,
  ) {
    const { storage } = screen.session;
    for (const text of this.history) field.remember(text);
    field.onSubmit = (text) => this.send(text);
    const left = storage.get<string>("leftDraft");
    if (!left) return;
    field.text = [left, field.text].filter(Boolean).join("\n");
    keepCopy(storage, "leftDraft", undefined);
  }

  get text(): string {
    return this.field.text;
  }

  get isEmpty(): boolean {
    return !this.text && this.screen.state.chips.length === 0;
  }

  apply(update: ChatUpdate): void {
    if (update.type === "mentions" && update.query === this.query) this.found = update;
    if (update.type === "compose" && update.text) this.takeBack(update.text);
    // A message that failed while another conversation was open waits in the controller's draft.
    if (update.type === "state" && update.patch.draft) {
      this.takeBack(update.patch.draft);
      queueMicrotask(() => this.screen.post({ type: "draft", text: "" }));
    }
  }

  /** Handles a key of the list of completions, if that is showing. */
  completionKey(key: string): boolean {
    const offered = this.suggestions();
    const active = Math.min(this.menu.active, offered.length - 1);
    const chosen = offered[active];
    if (!chosen) return false;
    const moved = moveSelection(key, active, offered.length);
    if (moved !== undefined) this.menu.active = moved;
    else if (matchesKey(key, "escape")) this.menu.open = false;
    else if (matchesKey(key, "tab") || matchesKey(key, "enter"))
      this.choose(chosen, matchesKey(key, "enter"));
    else return false;
    return true;
  }

  key(key: string): void {
    const before = this.text;
    this.field.key(key);
    // A command that comes back from the history must not catch the arrow keys.
    const browsing = matchesKey(key, "up") || matchesKey(key, "down");
    if (this.text !== before) this.edited(!browsing);
    if (!before && this.text && !this.text.startsWith("/")) this.screen.post({ type: "warm" });
  }

  paste(text: string): void {
    if (text.length <= maxPastedChars) {
      this.field.insert(text);
      this.edited(false);
      return;
    }
    const name = words.pastedName.replace(".", ++this.pastes > 1 ? ` ${this.pastes}.` : ".");
    this.screen.post({ type: "attachFile", name, bytes: Buffer.from(text.replace(/\r\n?/g, "\n")) });
  }

  async editOutside(): Promise<void> {
    const { display } = this.screen;
    display.stop();
    try {
      this.field.text = await editOutside(this.text);
      this.edited(false);
    } finally {
      display.start();
    }
  }

  /** Moves the draft to the history. */
  clear(): void {
    this.remember(this.text);
    this.field.text = "";
    this.edited(false);
  }

  /** Keeps the draft for the next chat in this folder, after any that another chat has left. */
  close(): void {
    const { storage } = this.screen.session;
    if (!this.text.trim()) return;
    this.remember(this.text);
    keepCopy(storage, "leftDraft", [storage.get("leftDraft"), this.text].filter(Boolean).join("\n\n"));
  }

  /** The field, and under it the completions, if there are any. */
  render(): { field: string[]; completions: string[] } {
    const { state, display } = this.screen;
    const chips = state.chips.flatMap(({ name }) => wrap(dim(`+ ${cleanLine(name)}`), display.width, "  "));
    const offered = this.suggestions();
    const active = Math.min(this.menu.active, offered.length - 1);
    const widest = offered.reduce((most, { label }) => Math.max(most, visibleWidth(label)), 0);
    const column = Math.min(widest, maxLabelColumns);
    const completions = renderList(
      offered,
      active,
      maxListRows,
      ({ label, detail = "", icon }, mark, index) => {
        const name = cleanLine(label) + (icon === "folder" ? "/" : "");
        const gap = " ".repeat(Math.max(0, column - visibleWidth(name)) + 2);
        return [
          fit(mark + (index === active ? bold : plain)(name) + gap + dim(cleanLine(detail)), display.width),
        ];
      },
    );
    return {
      field: [...chips, ...this.field.render(placeholder(state, words), modeStyles[state.mode])],
      completions,
    };
  }

  private takeBack(text: string): void {
    this.field.text = [text, this.text].filter(Boolean).join("\n\n");
    this.menu.open = false;
  }

  private suggestions(): Suggestion[] {
    if (!this.menu.open) return [];
    return suggest(this.field.beforeCursor, listCommands(this.screen.state), this.found, words);
  }

  private edited(open: boolean): void {
    this.menu = { active: 0, open };
    const query = open ? mentionQuery(this.field.beforeCursor) : undefined;
    if (query === this.query) return;
    this.query = query;
    if (query === undefined) this.found = undefined;
    else this.screen.post({ type: "mention", query });
  }

  private choose({ text, attach, complete }: Suggestion, run: boolean): void {
    const whole = this.field.beforeCursor === this.text;
    if (attach) this.screen.post({ type: "attachPath", path: attach });
    this.field.beforeCursor = text;
    if (run && complete && whole) this.field.key("\r");
    this.edited(!attach);
  }

  private send(text: string): void {
    const { screen } = this;
    if (!text && screen.state.chips.length === 0) return;
    this.remember(text);
    if (!screen.session.takesMessages) this.field.text = text;
    else submit(screen, text);
  }

  private get history(): string[] {
    return this.screen.session.storage.get("history") ?? [];
  }

  private remember(text: string): void {
    this.field.remember(text);
    const history = [...this.history.filter((other) => other !== text), text];
    keepCopy(this.screen.session.storage, "history", history.slice(-maxHistoryEntries));
  }
}
