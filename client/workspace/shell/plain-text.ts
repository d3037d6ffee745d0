import { kibibyte } from "../limits.ts";

// Built from strings, as a regular expression literal with control characters reads like a mistake.
const esc = "\x1b";
const stringBody = `[\\]PX^_][^\x07${esc}]*`;
const colour = new RegExp(`${esc}\\[[0-9;:]*m`, "g");
const control = new RegExp(
  `${esc}\\[([0-?]*)[ -/]*([@-~])|${esc}${stringBody}\x07?|${esc}[ -/]*[0-~]|[^\\P{Cc}\\n\\t]`,
  "gu",
);
const unfinished = new RegExp(`^${esc}(\\[[0-?]*[ -/]*|${stringBody}|[ -/]*)$`);

/** How far up a program can go to redraw its output. */
const openLines = 50;
const maxOpenLineLength = 16 * kibibyte;
const maxEscapeLength = 4 * kibibyte;

/**
 * Turns a program's output into the plain text that a person would be left with: no escapes, and
 * only the last frame of what was redrawn. Unlike a virtual screen it keeps every line and wraps none.
 */
export class PlainText {
  private lines = [""];
  private row = 0;
  private column = 0;
  /** An escape sequence whose end has not arrived. */
  private held = "";

  /** `keep` gets text once it can no longer change. `show` gets each line as soon as it first ends. */
  constructor(
    private readonly keep: (text: string) => void,
    private readonly show: (text: string) => void = () => {},
  ) {}

  write(chunk: string): void {
    const text = this.holdBack(this.held + chunk)
      .replace(colour, "")
      .replaceAll("\r\n", "\n");
    let position = 0;
    for (const match of text.matchAll(control)) {
      this.print(text.slice(position, match.index));
      this.obey(match[2] ?? match[0], Number.parseInt(match[1] ?? "", 10) || 0);
      position = match.index + match[0].length;
    }
    this.print(text.slice(position));
  }

  /** Hands all that there is to `keep`. */
  flush(): void {
    this.keep(this.lines.join("\n"));
    this.lines = [""];
    this.row = this.column = 0;
  }

  private holdBack(text: string): string {
    const start = text.lastIndexOf(esc);
    const waits = start >= 0 && text.length - start < maxEscapeLength && unfinished.test(text.slice(start));
    this.held = waits ? text.slice(start) : "";
    return waits ? text.slice(0, start) : text;
  }

  private print(text: string): void {
    let position = 0;
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", position)) {
      this.put(text.slice(position, end));
      position = end + 1;
      this.column = 0;
      if (++this.row === this.lines.length) {
        this.appendLines(text.slice(position));
        return;
      }
    }
    this.put(text.slice(position));
  }

  /** The common case, in bulk: the last line has just ended, and `text` follows it. */
  private appendLines(text: string): void {
    this.show(`${this.lines.at(-1)}\n${text.slice(0, text.lastIndexOf("\n") + 1)}`);
    let split = text.length;
    for (let line = 0; line < openLines && split > 0; line++) split = text.lastIndexOf("\n", split - 1);
    if (split > 0) this.keep(`${this.lines.splice(0).join("\n")}\n${text.slice(0, split + 1)}`);
    this.lines.push(...text.slice(split > 0 ? split + 1 : 0).split("\n"));
    const closed = this.lines.splice(0, Math.max(0, this.lines.length - openLines));
    if (closed.length > 0) this.keep(`${closed.join("\n")}\n`);
    this.row = this.lines.length - 1;
    this.column = this.lines[this.row]?.length ?? 0;
  }

  private put(text: string): void {
    if (text === "") return;
    const line = this.lines[this.row] ?? "";
    this.lines[this.row] =
      line.slice(0, this.column).padEnd(this.column) + text + line.slice(this.column + text.length);
    this.column += text.length;
    if (this.column > maxOpenLineLength) this.flush();
  }

  /** `code` is a control character, or the last letter of a control sequence. */
  private obey(code: string, parameter: number): void {
    const steps = Math.min(parameter || 1, 1000);
    if ("\rEF".includes(code)) this.column = 0;
    if ("AF".includes(code)) this.row = Math.max(0, this.row - steps);
    else if ("BE".includes(code)) this.row = Math.min(this.lines.length - 1, this.row + steps);
    else if ("\bD".includes(code)) this.column = Math.max(0, this.column - steps);
    else if (code === "C") this.column = Math.min(maxOpenLineLength, this.column + steps);
    else if (code === "G") this.column = steps - 1;
    else if (code === "K") this.eraseInLine(parameter);
    else if (code === "J" && parameter === 0) this.eraseBelow();
    // What a program paints elsewhere on the screen at least gets a line of its own.
    else if (code === "H" && this.lines[this.row]) this.print("\n");
  }

  private eraseInLine(part: number): void {
    const line = this.lines[this.row] ?? "";
    const kept = [
      line.slice(0, this.column),
      line
        .slice(this.column + 1)
        .padStart(line.length)
        .trimEnd(),
    ];
    this.lines[this.row] = kept[part] ?? "";
  }

  private eraseBelow(): void {
    this.eraseInLine(0);
    this.lines.length = this.row + 1;
  }
}
