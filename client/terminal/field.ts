import type { Display } from "./display.ts";
import { bold, clean, cyan, dim, plain } from "./style.ts";
import {
  CURSOR_MARKER,
  Editor,
  type EditorTheme,
  FAKE_CURSOR_END,
  FAKE_CURSOR_START,
  type TUI,
} from "./toolkit.ts";

/** The editor would turn a tab into spaces, which breaks a pasted Makefile, so a noncharacter stands in for it. */
const tab = "\ufdd0";
const toEditor = (text: string) => clean(text.replace(/\r\n?/g, "\n")).replaceAll("\t", tab);
const fromEditor = (text: string) => text.replaceAll(tab, "\t");

/** The library's editor, whose two borders say only how many lines are out of sight. */
class BareEditor extends Editor {
  protected override renderTopBorder(_: number, hidden: number): string {
    return hidden > 0 ? `↑ ${hidden}` : "";
  }

  protected override renderBottomBorder(_: number, hidden: number): string {
    return hidden > 0 ? `↓ ${hidden}` : "";
  }
}

/** A text of several lines, with the usual editing keys and a history. */
export class Field {
  /** Enter was pressed, which emptied the field. */
  onSubmit: (text: string) => void = () => {};
  private readonly editor: Editor;

  constructor(private readonly display: Display) {
    // Of the library's own screen, the editor needs only the height.
    const screen = {
      requestRender: () => display.drawSoon(),
      get terminal() {
        return { rows: display.height };
      },
    };
    this.editor = new BareEditor(screen as unknown as TUI, { borderColor: plain } as EditorTheme);
    this.editor.focused = true;
    this.editor.onSubmit = (text) => this.onSubmit(fromEditor(text));
  }

  get text(): string {
    return fromEditor(this.editor.getText());
  }

  set text(text: string) {
    this.editor.setText(toEditor(text));
  }

  get beforeCursor(): string {
    const { line, col } = this.editor.getCursor();
    const lines = this.editor.getLines();
    return fromEditor([...lines.slice(0, line), lines[line]?.slice(0, col)].join("\n"));
  }

  set beforeCursor(text: string) {
    while (!text.startsWith(this.beforeCursor)) this.key("\x7f");
    this.insert(text.slice(this.beforeCursor.length));
  }

  key(key: string): void {
    this.editor.handleInput(key);
  }

  insert(text: string): void {
    this.editor.insertTextAtCursor(toEditor(text));
  }

  remember(text: string): void {
    this.editor.addToHistory(toEditor(text));
  }

  /** The text between two rules. */
  render(placeholder: string, ruleStyle = dim): string[] {
    const { width } = this.display;
    const [above = "", ...lines] = this.editor.render(Math.max(4, width - 2));
    const below = lines.pop() ?? "";
    const rule = (note: string) => ruleStyle((note && `── ${note} `).padEnd(width, "─"));
    const shown = this.editor.getText()
      ? lines.map((line) =>
          line.replace(FAKE_CURSOR_START, "").replace(FAKE_CURSOR_END, "").replaceAll(tab, " ").trimEnd(),
        )
      : [CURSOR_MARKER + dim(placeholder)];
    return [
      rule(above),
      ...shown.map((line, index) => (index === 0 ? `${bold(cyan("›"))} ` : "  ") + line),
      rule(below),
    ];
  }
}
