import type { Terminal } from "@xterm/headless";
import { screenColumns, screenRows } from "./launch.ts";

export interface ScreenView {
  text: string;
  /** A full-screen program has switched to the alternate screen. */
  fullScreen: boolean;
  /** Earlier lines have scrolled off the top. */
  scrolled: boolean;
  idleMillis: number;
}

/** What a person would see in a terminal of fixed size. */
export class Screen {
  private text = "";
  private changedAt = performance.now();

  private constructor(private readonly terminal: Terminal) {}

  static async create(): Promise<Screen> {
    const { Terminal } = (await import("@xterm/headless")).default;
    const size = { cols: screenColumns, rows: screenRows, scrollback: 1 };
    return new Screen(new Terminal({ ...size, allowProposedApi: true, logLevel: "off" }));
  }

  /** Programs ask their terminal questions, such as where the cursor is, and wait for the reply. */
  attach(reply: (text: string) => void): void {
    this.terminal.onData(reply);
  }

  get idleMillis(): number {
    return Math.round(performance.now() - this.changedAt);
  }

  /** Resolves once the text is on the screen. */
  async write(text: string): Promise<void> {
    await new Promise<void>((resolve) => this.terminal.write(text, resolve));
    const { active } = this.terminal.buffer;
    const rows = Array.from({ length: screenRows }, (_, row) => active.getLine(active.baseY + row));
    const shown = rows
      .map((row) => row?.translateToString().trimEnd())
      .join("\n")
      .trimEnd();
    if (shown !== this.text) this.changedAt = performance.now();
    this.text = shown;
  }

  view(): ScreenView {
    const { type, baseY } = this.terminal.buffer.active;
    return {
      text: this.text,
      fullScreen: type === "alternate",
      scrolled: baseY > 0,
      idleMillis: this.idleMillis,
    };
  }

  close(): void {
    this.terminal.dispose();
  }
}
