import { writeSync } from "node:fs";
import { attempt } from "../workspace/errors.ts";
import { fit, visibleWidth } from "./style.ts";
import { CURSOR_MARKER, StdinBuffer } from "./toolkit.ts";

/** Turns on bracketed paste, and the keyboard protocol that tells Shift-Enter from Enter. */
const enterModes = "\x1b[?2004h\x1b[>1u";
const leaveModes = "\x1b[<u\x1b[?2004l\x1b[?25h";
/** It erases from the second column, since tmux copies the screen into its scrollback at an erase from the top left. */
const eraseDown = "\x1b[K\x1b[C\x1b[J\r";
/** Streamed text is drawn at most this often. A key is drawn at once. */
const frameMillis = 33;
/** How long the rest of a key's sequence may take to follow its Escape. */
const escapeMillis = 30;
/** Every control but a tab and the codes of a style. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes.
const notStyle = /\x1b(?!\[[\d;]*m)|[\x00-\x08\x0a-\x1a\x1c-\x1f\x7f-\x9f]/g;

export interface Content {
  /** The live lines. `CURSOR_MARKER` in one of them places the cursor. It may call `print`. */
  render(): string[];
  key(key: string): void;
  paste(text: string): void;
}

/**
 * The terminal, as printed lines with a few live lines under them. A printed line is never touched again, so
 * it is the terminal's own to scroll, search and copy, and drawing costs the same in any conversation.
 */
export class Display {
  content?: Content;
  private readonly keys = new StdinBuffer({ escapeTimeout: escapeMillis });
  private unprinted: string[] = [];
  private live: string[] = [];
  private cursor = { row: 0, column: 0 };
  private drawnWidth = this.width;
  private timer?: ReturnType<typeof setTimeout>;
  /** False while the terminal is another program's. */
  active = false;

  constructor() {
    this.keys.on("data", (key) => this.content?.key(key));
    this.keys.on("paste", (text) => this.content?.paste(text));
    // Keys that were held back to see whether a sequence follows come later than their chunk.
    this.keys.on("data", () => this.drawSoon());
    process.stdin.setEncoding("utf8").on("data", (chunk: string) => {
      this.keys.process(chunk);
      this.draw();
    });
    // A terminal that was closed fails each call, and its hang-up signal ends the chat.
    process.stdin.on("error", () => {});
    process.stdout.on("resize", () => this.draw());
    process.on("exit", () => this.active && attempt(() => writeSync(process.stdout.fd, leaveModes)));
  }

  get width(): number {
    return process.stdout.columns || 80;
  }

  get height(): number {
    return process.stdout.rows || 24;
  }

  start(): void {
    this.active = true;
    process.stdin.setRawMode(true).resume();
    process.stdout.write(enterModes);
    this.draw();
  }

  /** Leaves the terminal as a shell expects it. What is printed meanwhile waits for `start`. */
  stop(): void {
    if (!this.active) return;
    this.paint([]);
    this.active = false;
    process.stdout.write(leaveModes);
    process.stdin.setRawMode(false).pause();
  }

  /** Does what Ctrl-Z does outside raw mode, and returns once the shell has resumed the program. */
  suspend(): void {
    if (process.platform === "win32") return;
    this.stop();
    process.kill(0, "SIGTSTP");
    this.start();
    // No resize is reported to a job that is stopped.
    process.kill(process.pid, "SIGWINCH");
  }

  /** A line that is too long is left to the terminal to wrap, so that it is copied as one. */
  print(lines: string[]): void {
    this.unprinted = this.unprinted.concat(lines);
    this.drawSoon();
  }

  ring(): void {
    process.stdout.write("\x07");
  }

  drawSoon(): void {
    this.timer ??= setTimeout(() => this.draw(), frameMillis);
  }

  private draw(): void {
    const lines = this.active ? this.content?.render() : undefined;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (lines) this.paint(lines.slice(-Math.max(1, this.height - 1)));
  }

  private paint(marked: string[]): void {
    const { width, unprinted } = this;
    const live = marked.map((line) => fit(line.replace(CURSOR_MARKER, "").replace(notStyle, ""), width));
    const last = Math.max(0, live.length - 1);
    const markedRow = marked.findIndex((line) => line.includes(CURSOR_MARKER));
    const row = markedRow < 0 ? last : markedRow;
    const column = markedRow < 0 ? 0 : visibleWidth(marked[row]?.split(CURSOR_MARKER)[0] ?? "");

    let kept = 0;
    if (unprinted.length === 0 && width === this.drawnWidth)
      while (kept < Math.min(last, this.live.length - 1) && live[kept] === this.live[kept]) kept++;
    const lines = [...unprinted.map((line) => line.replace(notStyle, "")), ...live.slice(kept)];
    const text = lines.join("\x1b[0m\r\n") + (live.length === 0 && lines.length > 0 ? "\r\n" : "");
    const erase = `\r${moveDown(kept - this.rowsAboveCursor())}${eraseDown}`;
    const place = `${moveDown(row - last)}\x1b[${column + 1}G${markedRow < 0 ? "" : "\x1b[?25h"}`;
    process.stdout.write(`\x1b[?2026h\x1b[?25l${erase}${text}\x1b[0m${place}\x1b[?2026l`);
    this.unprinted = [];
    this.live = live;
    this.cursor = { row, column };
    this.drawnWidth = width;
  }

  /** A terminal that became narrower has wrapped the live lines. */
  private rowsAboveCursor(): number {
    const rows = (line: string) => Math.max(1, Math.ceil(visibleWidth(line) / this.width));
    return this.live.slice(0, this.cursor.row).reduce((sum, line) => sum + rows(line), 0);
  }
}

function moveDown(rows: number): string {
  return rows === 0 ? "" : `\x1b[${Math.abs(rows)}${rows > 0 ? "B" : "A"}`;
}
