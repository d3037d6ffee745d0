import type { Display } from "../display.ts";
import { Field } from "../field.ts";
import { bold, cyan, dim, fit, plain, visibleWidth, wrap } from "../style.ts";
import { decodePrintableKey, matchesKey } from "../toolkit.ts";
import { terminalWords } from "../words.ts";

/** What takes the prompt's place until it is answered. All texts given to a panel are clean already. */
export interface Panel {
  render(): string[];
  key(key: string): void;
  paste?(text: string): void;
  /** Marks the option that has this key, or none, without choosing it. Says whether there is one. */
  select?(key: string | undefined): boolean;
  /** Whether Enter would choose an option. */
  hasSelection?(): boolean;
  /** Escape or Ctrl-C. */
  cancel(): void;
}

export interface Option {
  /** The key that chooses it. The default is its number. */
  key?: string;
  label: string;
  detail?: string;
  run(): void;
}

export interface MenuContent {
  title: string;
  notes?: string[];
  options: Option[];
  /** What Escape does, in words. */
  escape?: string;
  /** Enter chooses nothing until an arrow key has been pressed. */
  cautious?: boolean;
  cancel(): void;
}

export const maxListRows = 8;

/** Moves a selection on an arrow key. Returns undefined for any other key. */
export function moveSelection(key: string, active: number, count: number): number | undefined {
  if (count > 0 && matchesKey(key, "down")) return (active + 1) % count;
  if (count > 0 && matchesKey(key, "up")) return (Math.max(0, active) + count - 1) % count;
  return undefined;
}

/** The part of a list that holds its selected entry, with a count if that is not all of it. */
export function renderList<T>(
  entries: T[],
  active: number,
  rows: number,
  render: (entry: T, mark: string, index: number) => string[],
): string[] {
  const first = Math.max(0, Math.min(active - (rows >> 1), entries.length - rows));
  const lines = entries
    .slice(first, first + rows)
    .flatMap((entry, offset) => render(entry, first + offset === active ? cyan("❯ ") : "  ", first + offset));
  return entries.length > rows ? [...lines, dim(`  ${Math.max(0, active) + 1}/${entries.length}`)] : lines;
}

/** A question whose answers take one key each. `content` is asked for each time, so it may change. */
export class Menu implements Panel {
  private active?: number;
  /** A line of text that an option asked for. */
  private asking?: Panel;

  constructor(
    private readonly display: Display,
    private readonly content: (menu: Menu) => MenuContent,
  ) {}

  /** Asks for a text in the menu's place. Escape goes back to the menu. */
  ask(title: string, submit: (text: string) => void): void {
    const back = () => {
      this.asking = undefined;
    };
    this.asking = textPanel(this.display, { title, cancel: back }, (text) => {
      back();
      submit(text);
    });
  }

  render(): string[] {
    if (this.asking) return this.asking.render();
    const { width, height } = this.display;
    const content = this.content(this);
    const { title, notes = [], options } = content;
    const active = this.selected(content);
    const head = [...wrap(bold(title), width), ...notes.flatMap((note) => wrap(dim(note), width))];
    const rows = Math.max(3, Math.min(options.length, height - head.length - 7));
    const list = renderList(options, active, rows, (option, mark, index) => {
      const label = (index === active ? bold : plain)(option.label);
      const margin = `${mark}${cyan(keyOf(option, index).padEnd(1))}  `;
      return wrap(
        option.detail ? `${label} ${dim(option.detail)}` : label,
        width,
        margin,
        " ".repeat(visibleWidth(margin)),
      );
    });
    const rule = cyan("─".repeat(width));
    return [
      rule,
      ...head,
      ...list,
      fit(dim(`  ${content.escape ?? terminalWords.escapeCloses}`), width),
      rule,
    ];
  }

  key(key: string): void {
    if (this.asking) {
      this.asking.key(key);
      return;
    }
    const content = this.content(this);
    const { options } = content;
    const active = this.selected(content);
    this.active = moveSelection(key, active, options.length) ?? this.active;
    options[matchesKey(key, "enter") ? active : indexOfKey(options, key)]?.run();
  }

  select(key: string | undefined): boolean {
    const index = key === undefined ? -1 : indexOfKey(this.content(this).options, key);
    this.active = index < 0 ? undefined : index;
    return index >= 0;
  }

  hasSelection(): boolean {
    return this.selected(this.content(this)) >= 0;
  }

  paste(text: string): void {
    this.asking?.paste?.(text);
  }

  cancel(): void {
    (this.asking ?? this.content(this)).cancel();
  }

  private selected({ options, cautious }: MenuContent): number {
    return Math.min(this.active ?? (cautious ? -1 : 0), options.length - 1);
  }
}

function keyOf({ key }: Option, index: number): string {
  return key ?? (index < 9 ? String(index + 1) : "");
}

function indexOfKey(options: Option[], key: string): number {
  const typed = (decodePrintableKey(key) ?? key).toLowerCase();
  return options.findIndex((option, index) => keyOf(option, index) === typed);
}

/** Asks for a text that is not empty. */
export function textPanel(
  display: Display,
  { title, notes = [], cancel }: Pick<MenuContent, "title" | "notes" | "cancel">,
  submit: (text: string) => void,
): Panel {
  const field = new Field(display);
  field.onSubmit = (text) => text && submit(text);
  return {
    render: () => [
      ...[bold(title), ...notes].flatMap((text) => wrap(text, display.width)),
      ...field.render("", cyan),
    ],
    key: (key) => (matchesKey(key, "ctrl+d") && !field.text ? cancel() : field.key(key)),
    paste: (text) => field.insert(text),
    cancel,
  };
}
