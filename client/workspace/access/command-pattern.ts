import { posix } from "node:path";
import { choosesOtherTasks, scriptPlaces } from "./scripts.ts";

/** One command of a line, with quotes removed. */
export interface SimpleCommand {
  /** Leading variable assignments, as NAME=value. */
  assignments: string[];
  words: string[];
  /** How many words a rule must spell out, because they make the program run or write something else. */
  mustSpell: number;
}

/** A word of a pattern: the texts between its unquoted stars. */
type WordPattern = string[];

export const assignment = /^[A-Za-z_]\w*\+?=/;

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

  allows({ assignments, words, mustSpell }: SimpleCommand): boolean {
    const spelled = this.words.slice(0, mustSpell).filter((word) => word.length === 1 || word[0] !== "");
    return (
      spelled.length === mustSpell &&
      assignments.length === this.assignments.length &&
      (this.open || words.length === this.words.length) &&
      startsWith(assignments, this.assignments) &&
      startsWith(words, this.words)
    );
  }

  /** Whether the stars, in a command that this allows, lead to no script but those that they match as globs. */
  keepsToItsScripts({ words }: SimpleCommand): boolean {
    const strays = (i: number) => {
      const written = this.words[i]?.join("*").split("/");
      const given = words[i]?.split("/") ?? [];
      // A name such as `.?` becomes `..` in some shells.
      return (
        written &&
        given.some((name, depth) => !(depth in written) || (name !== written[depth] && name.startsWith(".")))
      );
    };
    const spelled = this.words.findIndex((word) => word.length > 1);
    return (
      !scriptPlaces(words).some(strays) &&
      !choosesOtherTasks(words, spelled < 0 ? this.words.length : spelled)
    );
  }

  /**
   * The wider reading, for deny and ask rules: the program may be called by any path, and other
   * words may come between or after the pattern's, as in `git -C . push --force` for `git push`.
   */
  restricts({ assignments, words: [program = "", ...rest] }: SimpleCommand): boolean {
    const [first, ...others] = this.words;
    if (!inOrder(assignments, this.assignments)) return false;
    if (!first) return true;
    const named = matchesWord(program, first) || matchesWord(posix.basename(program), first);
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
