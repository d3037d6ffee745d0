import { win32 } from "node:path";

/** One command of a line, with quotes removed. */
export interface SimpleCommand {
  /** Leading variable assignments, as NAME=value. */
  assignments: string[];
  words: string[];
  /** How many words a rule must spell out in its narrow reading, as they make the program do something else. */
  mustSpell: number;
  /** The shell turns one of its words into the names of files. */
  hasGlob?: boolean;
}

/** A word of a pattern: the texts between its unquoted stars. */
type WordPattern = string[];

export const assignment = /^[A-Za-z_]\w*\+?=/;

/** The program that a word names, on any system: `C:\Git\GIT.EXE` is git. It must never decide what is allowed. */
export function programName(word = ""): string {
  return win32
    .basename(word)
    .toLowerCase()
    .replace(/\.(exe|com|cmd|bat|ps1)$/, "");
}

/** The pattern of a rule such as `run_command(git diff *)`. It is matched word by word. */
export class CommandPattern {
  private readonly assignments: WordPattern[];
  private readonly words: WordPattern[];
  /** A last star on its own stands for any further words, or none. */
  private readonly open: boolean;
  private readonly whole: WordPattern;

  constructor(text: string) {
    const tokens: string[] = text.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
    this.open = tokens.at(-1) === "*";
    const fixed = this.open ? tokens.slice(0, -1) : tokens;
    const program = fixed.findIndex((token) => !assignment.test(token));
    const leading = program < 0 ? fixed.length : program;
    this.assignments = fixed.slice(0, leading).map(parseWord);
    this.words = fixed.slice(leading).map(parseWord);
    this.whole = parseWord(text);
  }

  /** Whether it matches a line as mere text, as `curl * | sh` is meant to. For deny and ask rules only. */
  spans(line: string): boolean {
    return [line.trim(), `${line.trim()} `].some((text) => matchesWord(text, this.whole));
  }

  allows({ assignments, words }: SimpleCommand): boolean {
    return (
      assignments.length === this.assignments.length &&
      (this.open || words.length === this.words.length) &&
      startsWith(assignments, this.assignments) &&
      startsWith(words, this.words)
    );
  }

  /**
   * The narrower reading, for a project's rule and for a command with the user's full rights. A star then stands
   * for nothing that makes the program do something else, and for no word that `isOpen` refuses.
   */
  allowsNarrowly(command: SimpleCommand, isOpen: (word: string) => boolean): boolean {
    const { assignments, words, mustSpell } = command;
    const spelled = this.words.slice(0, mustSpell).filter((word) => word.length === 1 || word[0] !== "");
    const patterns = [...this.assignments, ...this.words];
    const depth = (word: string) => word.split(/[\\/]/).length;
    const fits = (word: string, place: number) => {
      const pattern = patterns[place];
      if (pattern?.length === 1) return true;
      // A star within a word stays in its folder.
      const strays =
        pattern !== undefined && pattern.join("") !== "" && depth(word) > depth(pattern.join(""));
      return !strays && isOpen(word);
    };
    return this.allows(command) && spelled.length === mustSpell && [...assignments, ...words].every(fits);
  }

  /**
   * The wider reading, for deny and ask rules: the program may be called by any path and in any case, and other
   * words may come between or after the pattern's, as in `git -C . push --force` for `git push`.
   */
  restricts({ assignments, words: [program = "", ...rest] }: SimpleCommand): boolean {
    const [first, ...others] = this.words;
    if (!inOrder(assignments, this.assignments)) return false;
    if (!first) return true;
    const pattern = first.map((piece) => piece.toLowerCase());
    const spellings = [program, win32.basename(program), programName(program)];
    if (first.length === 1) spellings.push(`${programName(program)}.exe`);
    const named = spellings.some((spelling) => matchesWord(spelling.toLowerCase(), pattern));
    return named && inOrder(rest, others);
  }
}

function parseWord(token: string): WordPattern {
  const pieces = [""];
  for (const [part, single, double] of token.matchAll(/'([^']*)'|"([^"]*)"|./gs)) {
    if (part === "*") pieces.push("");
    else pieces[pieces.length - 1] += single ?? double ?? part;
  }
  return pieces;
}

function matchesWord(word: string, [first = "", ...pieces]: WordPattern): boolean {
  const last = pieces.pop();
  if (last === undefined) return word === first;
  if (!word.startsWith(first)) return false;
  let position = first.length;
  for (const piece of pieces) {
    const found = word.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return word.slice(position).endsWith(last);
}

function startsWith(words: string[], patterns: WordPattern[]): boolean {
  return (
    words.length >= patterns.length && patterns.every((pattern, i) => matchesWord(words[i] ?? "", pattern))
  );
}

function inOrder(words: string[], patterns: WordPattern[]): boolean {
  let found = 0;
  for (const word of words) {
    const pattern = patterns[found];
    if (pattern && matchesWord(word, pattern)) found++;
  }
  return found === patterns.length;
}
