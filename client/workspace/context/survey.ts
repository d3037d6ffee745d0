// Lists a workspace's files and finds which of them hold a message's words, within a time limit.
import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { isHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { heavyFolders } from "../files/excludes.gen.ts";
import { below, withSlashes } from "../files/paths.ts";
import { readableText } from "../files/readable.ts";
import { maxContextFileBytes } from "../limits.ts";
import { Pace } from "../pace.ts";
import { walkFiles } from "../walk.ts";

/** A large workspace is searched for this long, and whatever was found by then is used. */
const largeMillis = 140;
/** A small one is searched to its end, so that a busy machine gives the same result. */
const smallMillis = 1200;
const largeFiles = 2000;
/** The walk tells only of folders, which hold about this many files. */
const filesInFolder = 10;
/** Further lines of a file would say little more about it. */
const maxMatchingLines = 500;

export interface Wanted {
  needles: string[];
  symbols: string[];
}

/** What one folder of the workspace holds. Paths are relative to it. */
export class Survey {
  readonly files: string[] = [];
  /** By path, how often the file holds each needle. */
  readonly needles = new Map<string, number[]>();
  /** By path, the symbols that the file holds. */
  readonly symbols = new Map<string, Set<string>>();

  private readonly began = performance.now();
  private walked = 0;
  private readonly needlePattern: RegExp;
  private readonly symbolPattern: RegExp;

  constructor(
    readonly folder: string,
    private readonly wanted: Wanted,
  ) {
    this.needlePattern = new RegExp(anyOf(wanted.needles), "gi");
    this.symbolPattern = new RegExp(`(?<![\\w$])(?:${anyOf(wanted.symbols)})(?![\\w$])`, "g");
  }

  /** Never rejects. */
  async run(ripgrep: string | undefined): Promise<void> {
    if (!ripgrep) return this.walk();
    const { needles, symbols } = this.wanted;
    const search = (words: string[], options: string[], note: (path: string, word: string) => void) =>
      words.length > 0 &&
      this.ripgrep(
        ripgrep,
        [...matchOptions, ...options, ...words.map((word) => `--regexp=${word}`)],
        (line) => {
          const [path = "", word] = line.split("\0");
          if (word) note(relative(path), word);
        },
      );
    const listing = this.ripgrep(ripgrep, ["--files"], (path) => this.files.push(relative(path)));
    // Time may run out, and a named symbol matters more than the other words.
    await search(symbols, ["--word-regexp"], (path, word) => this.noteSymbol(path, word));
    if (!this.overdue)
      await search(longestFirst(needles), ["--ignore-case"], (path, word) => this.noteNeedle(path, word));
    await listing;
  }

  /** Replaces what is known of a file. */
  scan(path: string, text: string): void {
    this.needles.delete(path);
    this.symbols.delete(path);
    for (const word of text.match(this.needlePattern) ?? []) this.noteNeedle(path, word);
    for (const word of text.match(this.symbolPattern) ?? []) this.noteSymbol(path, word);
  }

  private get overdue(): boolean {
    const large = Math.max(this.files.length, this.walked) > largeFiles;
    return performance.now() - this.began > (large ? largeMillis : smallMillis);
  }

  private noteNeedle(path: string, word: string): void {
    const lower = word.toLowerCase();
    const counts = this.needles.get(path) ?? this.wanted.needles.map(() => 0);
    this.needles.set(path, counts);
    this.wanted.needles.forEach((needle, i) => {
      if (lower.includes(needle)) counts[i] = (counts[i] ?? 0) + 1;
    });
  }

  private noteSymbol(path: string, symbol: string): void {
    this.symbols.set(path, (this.symbols.get(path) ?? new Set<string>()).add(symbol));
  }

  private async ripgrep(program: string, args: string[], onLine: (line: string) => void): Promise<void> {
    const child = spawn(program, [...listOptions, ...args, "--", "."], {
      cwd: this.folder,
      stdio: ["ignore", "pipe", "ignore"],
      windowsHide: true,
    });
    const lines = createInterface(child.stdout).on("line", onLine);
    const watch = setInterval(() => this.overdue && lines.close(), 10);
    child.on("error", () => lines.close());
    await new Promise((resolve) => lines.once("close", resolve));
    clearInterval(watch);
    child.kill();
    child.stdout.destroy();
  }

  private async walk(): Promise<void> {
    const skipFolder = (name: string) => {
      this.walked += filesInFolder;
      return isHeavyFolder(name) || this.overdue;
    };
    for (const path of (await walkFiles(this.folder, { skipFolder })).files) this.files.push(path);
    const { needles, symbols } = this.wanted;
    if (needles.length + symbols.length === 0) return;
    // Time may run out, so the files whose paths hold a needle come first.
    const likely = this.files.filter((path) => path.search(this.needlePattern) >= 0);
    const pace = new Pace();
    for (const path of new Set([...likely, ...this.files])) {
      if (pace.due) await pace.rest();
      if (this.overdue) return;
      const real = below(this.folder, path);
      const bytes = attempt(() =>
        statSync(real).size <= maxContextFileBytes ? readFileSync(real) : undefined,
      );
      const text = bytes && readableText(real, bytes)?.text;
      if (text) this.scan(path, text);
    }
  }
}

/** The same files as the walker's. */
const listOptions = [
  ...["--no-config", "--no-messages", "--color=never", "--hidden", "--no-ignore-dot", "--no-require-git"],
  ...["--glob=!.git", `--glob=!{${heavyFolders.join(",")}}/`],
];

const matchOptions = [
  ...["--fixed-strings", "--only-matching", "--null", "--with-filename", "--no-heading", "--no-line-number"],
  ...[`--max-count=${maxMatchingLines}`, `--max-filesize=${maxContextFileBytes}`],
];

const relative = (path: string) => withSlashes(path.slice("./".length));
const longestFirst = (words: string[]) => [...words].sort((a, b) => b.length - a.length);

function anyOf(words: string[]): string {
  const escaped = longestFirst(words).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return escaped.join("|") || "(?!)";
}
