/** A program on a real pseudo-terminal, whose screen an emulator keeps. It needs `script` from util-linux. */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import headless from "@xterm/headless";
import decodeQR from "qr/decode.js";
import { tempDir } from "./cleanup.ts";
import { dist, type LaunchOptions, launch } from "./programs.ts";

export interface TerminalOptions extends LaunchOptions {
  columns?: number;
  rows?: number;
}

const patienceMillis = 30_000;
const pixelsPerModule = 4;

export const keys = {
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  shiftTab: "\x1b[Z",
  up: "\x1b[A",
  down: "\x1b[B",
  ctrl: (letter: string) => String.fromCharCode(letter.charCodeAt(0) & 0x1f),
  paste: (text: string) => `\x1b[200~${text}\x1b[201~`,
};

export const quote = (words: string[]) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

export async function openTerminal(command: string[], options: TerminalOptions = {}) {
  const { columns = 80, rows = 30, cwd } = options;
  const emulator = new headless.Terminal({ cols: columns, rows, scrollback: 10_000, allowProposedApi: true });
  const nameFile = join(await tempDir(), "tty");
  const setUp = `stty cols ${columns} rows ${rows}; tty > ${quote([nameFile])}`;
  const env = { SHELL: "/bin/sh", TERM: "xterm-256color", NO_COLOR: "", VISUAL: "", ...options.env };
  const running = launch("script", ["-qfec", `${setUp}; exec ${quote(command)}`, "/dev/null"], { cwd, env });
  const waiting = new Set<() => void>();
  running.child.stdin.on("error", () => {});
  running.child.stdout.on("data", (text: string) =>
    emulator.write(text, () => {
      for (const check of waiting) check();
    }),
  );
  // Programs ask their terminal questions, and wait for the reply.
  emulator.onData((reply) => running.child.stdin.write(reply));
  emulator.onBell(() => terminal.bells++);

  /** The lines from a row on. Those that the terminal wrapped are joined, as copying would. */
  function textFrom(first: number): string {
    const { active } = emulator.buffer;
    let text = "";
    for (let row = first; row < active.length; row++) {
      const continues = active.getLine(row + 1)?.isWrapped;
      const line = active.getLine(row)?.translateToString(true) ?? "";
      text += continues ? line : `${line.trimEnd()}\n`;
    }
    return text.trimEnd();
  }

  const terminal = {
    emulator,
    bells: 0,
    /** Resolves once the program has ended, and the emulator has taken in all that it wrote. */
    exited: running.exited.finally(() => new Promise<void>((taken) => emulator.write("", taken))),
    stop: running.stop,
    /** Every byte that the program wrote. */
    raw: () => running.stdout,
    screen: () => textFrom(emulator.buffer.active.baseY),
    /** The scrollback and the screen. */
    text: () => textFrom(0),
    type(text: string) {
      running.child.stdin.write(text);
    },
    /** Resolves to the screen once that matches. */
    shows(wanted: string | RegExp | ((screen: string) => boolean)): Promise<string> {
      const matches = (screen: string) => {
        if (typeof wanted === "function") return wanted(screen);
        return typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen);
      };
      const failure = new Error();
      return new Promise((resolve, reject) => {
        const timer = setTimeout(() => {
          failure.message = `The screen never showed ${wanted}:\n${terminal.screen()}`;
          reject(failure);
        }, patienceMillis);
        const check = () => {
          const screen = terminal.screen();
          // A frame may arrive in pieces.
          if (emulator.modes.synchronizedOutputMode || !matches(screen)) return;
          clearTimeout(timer);
          waiting.delete(check);
          resolve(screen);
        };
        waiting.add(check);
        check();
      });
    },
    /** Types once the screen matches. */
    async answer(wanted: string | RegExp, typed: string): Promise<void> {
      await terminal.shows(wanted);
      terminal.type(typed);
    },
    /** Resolves once the screen matches, and the chat has no turn running. */
    async idle(wanted: string | RegExp): Promise<void> {
      await terminal.shows(wanted);
      await terminal.shows((screen) => !screen.includes("Esc stops the turn"));
    },
    /** Decodes the QR code that is drawn in light blocks, as a camera would. */
    scan(): string {
      const rows = terminal.text().match(/^█[█▀▄ ]+█$/gm) ?? [];
      const modules = rows.flatMap((row) =>
        ["█▀", "█▄"].map((light) => [...row].map((cell) => light.includes(cell))),
      );
      const enlarge = <T>(list: T[]) => list.flatMap((each) => Array<T>(pixelsPerModule).fill(each));
      const pixels = enlarge(modules.map(enlarge));
      const data = pixels.flat().flatMap((light) => (light ? [255, 255, 255, 255] : [0, 0, 0, 255]));
      return decodeQR({ width: pixels[0]?.length ?? 0, height: pixels.length, data: Uint8Array.from(data) });
    },
    resize(columns: number, rows: number) {
      emulator.resize(columns, rows);
      execFileSync("stty", [
        "-F",
        readFileSync(nameFile, "utf8").trim(),
        "cols",
        `${columns}`,
        "rows",
        `${rows}`,
      ]);
    },
    /** The palette colour of the first character of a text on the screen, or -1 for the default. */
    colourOf(text: string): number | undefined {
      const { active } = emulator.buffer;
      for (let row = active.length - 1; row >= 0; row--) {
        const column = active.getLine(row)?.translateToString().indexOf(text) ?? -1;
        if (column >= 0) return active.getLine(row)?.getCell(column)?.getFgColor();
      }
      return undefined;
    },
  };
  return terminal;
}

export type Terminal = Awaited<ReturnType<typeof openTerminal>>;

export const agentCommand = ({ stateDir }: { stateDir: string }) => [
  dist("myai-agent"),
  "--state-dir",
  stateDir,
];

/** Opens the chat of a myai-agent from `makeAgent`, and resolves once it is connected. */
export async function openChat(
  agent: { stateDir: string; workspace: string },
  args: string[] = [],
  options: TerminalOptions = {},
) {
  const chat = await openTerminal([...agentCommand(agent), ...args], { cwd: agent.workspace, ...options });
  await chat.shows("Connected via");
  return chat;
}
