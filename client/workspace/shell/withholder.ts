// Keeps secrets out of what a command prints. The sandbox hides a secret's file, but git can still show a committed copy.

import { mebibyte } from "../limits.ts";
import { holdsSecret, secretForms } from "../secrets/content.ts";

export const withheldMark = "[secret withheld]";

/** What is known of a workspace's secrets, beyond the forms that the secret test recognises. */
export interface KnownSecrets {
  /** Matches the passwords in the workspace's secret files. It is global. */
  values?: RegExp;
  /** Whether a file that a diff names may not be read without asking. */
  isClosed(path: string): boolean;
  /** The command asks git for such a file, so none of its output is shown. */
  printsClosedFile: boolean;
}

/** What the lines so far say about the next one. */
interface Place {
  /** How many more lines may pass before the material, or more material, of a private key. */
  linesBeforeKey: number;
  inKey: boolean;
  /** The files that were named as the sides of a diff whose changes have not begun. */
  diffed: string[];
  /** In a closed file's diff: where each line has its sign, and how many lines of both sides are still to come. */
  hunk?: { column: number; linesLeft: number };
}

/** A line is judged whole, unless it is longer than this. */
const maxLineLength = mebibyte;
/** The header's own line, the fields of an encrypted key, and an empty line. */
const maxLinesBeforeKey = 6;

const keyHeader = /(?<!END [A-Z ]{0,20})PRIVATE KEY(?: BLOCK)?-----|Private-Lines: /;
const keyMaterial = /[A-Za-z0-9+/]{40,}/g;
const lastKeyMaterial = /[A-Za-z0-9+/=]{4,42}(?=(?:\\[rn]){0,2}\W{0,8}$)/;
/** `git log --graph` draws before each line. */
const diffSide = /^[| ]*(?:---|\+\+\+) "?(?:[a-z]\/)?([^\t"\n]+)/;
const hunkStart = /^([| ]*)@@(?: -\d+(?:,(\d+))? \+\d+(?:,(\d+))? |(@))/;
const nextDiff = /^[|* ]*(?:diff --|commit [0-9a-f]{7})/;
const beginsKeyOrDiff = /PRIVATE KEY|Private-Lines|(?:---|\+\+\+) /;
/** A token's form gives only its least length. A match is withheld if the secret test agrees. */
const wholeForms = secretForms.map(({ source }) => new RegExp(`(?:${source})[\\w+/=.-]*`, "g"));

/** Passes plain text on, line by line, with a mark in place of each secret. */
export class Withholder {
  hasWithheld = false;
  private place: Place = { linesBeforeKey: 0, inKey: false, diffed: [] };
  /** The line that has not ended, and what was passed on for it. */
  private open = "";
  private passed = "";

  constructor(
    private readonly known: KnownSecrets,
    private readonly pass: (text: string) => void,
  ) {}

  readonly write = (text: string): void => {
    const isTooLong = this.open.length + text.length > maxLineLength;
    const end = text.lastIndexOf("\n") + 1 || (isTooLong ? text.length : 0);
    if (end > 0) {
      this.release(this.open + text.slice(0, end), this.place);
      this.open = this.passed = "";
    }
    this.open += text.slice(end);
  };

  /** Passes on the line that has not ended. That line is judged again, whole, when more of it comes. */
  flush(): void {
    if (this.open !== "") this.passed = this.release(this.open, { ...this.place });
  }

  private release(text: string, place: Place): string {
    const all = this.hasWithheld && this.passed === "" ? "" : `${withheldMark}\n`;
    const shown = this.known.printsClosedFile ? all : this.withoutValues(this.withoutBlocks(text, place));
    this.hasWithheld ||= shown !== text;
    let same = 0;
    while (same < this.passed.length && shown[same] === this.passed[same]) same++;
    this.pass(shown.slice(same));
    return shown;
  }

  private withoutBlocks(text: string, place: Place): string {
    const isWithin = place.linesBeforeKey > 0 || place.diffed.length > 0 || place.hunk;
    if (!isWithin && !beginsKeyOrDiff.test(text)) return text;
    return text.replace(/([^\n]*)(\n|$)/g, (whole, line: string, end: string) => {
      if (whole === "") return "";
      place.hunk &&= hunkAfter(line, place.hunk);
      if (place.hunk) return "";
      const side = diffSide.exec(line)?.[1];
      if (side) place.diffed = [...place.diffed.slice(-1), side];
      const hunk = hunkBegunBy(line);
      if (hunk && place.diffed.some((path) => this.known.isClosed(unescaped(path)))) place.hunk = hunk;
      if (hunk) place.diffed = [];
      if (place.hunk) return withheldMark + end;
      return withoutKey(line, place) + end;
    });
  }

  private withoutValues(text: string): string {
    const shown = this.known.values ? text.replace(this.known.values, withheldMark) : text;
    if (!holdsSecret(shown)) return shown;
    const mark = (found: string) => (holdsSecret(found) ? withheldMark : found);
    return wholeForms.reduce((rest, form) => rest.replace(form, mark), shown);
  }
}

/** For a text that is complete. */
export function withoutSecrets(text: string, known: KnownSecrets): string {
  let shown = "";
  const withholder = new Withholder(known, (piece) => (shown += piece));
  withholder.write(text);
  withholder.flush();
  return shown;
}

/** The diff of a merge lasts until the next diff. */
function hunkBegunBy(line: string): Place["hunk"] {
  const [found, graph = "", before = 1, after = 1, isMerge] = hunkStart.exec(line) ?? [];
  const linesLeft = isMerge ? Number.POSITIVE_INFINITY : Number(before) + Number(after);
  return found ? { column: graph.length, linesLeft } : undefined;
}

/** Undefined if the line is past the diff. Lines are counted, because a warning may be printed in their midst. */
function hunkAfter(line: string, { column, linesLeft }: NonNullable<Place["hunk"]>): Place["hunk"] {
  const sides = { "+": 1, "-": 1, " ": 2, "\\": 0, "@": 0 }[line.charAt(column)];
  if (nextDiff.test(line) || (linesLeft <= 0 && sides === undefined)) return undefined;
  return hunkBegunBy(line) ?? { column, linesLeft: linesLeft - (sides ?? 0) };
}

/** Any text may come before a key's material on each line, such as a file's name in `git grep`. */
function withoutKey(line: string, place: Place): string {
  const header = line.search(keyHeader);
  if (header >= 0) place.linesBeforeKey = maxLinesBeforeKey;
  if (place.linesBeforeKey === 0) return line;
  const wasInKey = place.inKey;
  const footer = line.lastIndexOf("-----END");
  const isClosed = footer > header;
  // Commits' IDs and long paths have few capitals.
  const material = Array.from(line.matchAll(keyMaterial)).find(
    ({ 0: run, index }) => index > header && (place.inKey || /^(?:[^A-Z]*[A-Z]){8}/.test(run)),
  );
  place.inKey = !isClosed && material !== undefined;
  place.linesBeforeKey = isClosed ? 0 : material ? maxLinesBeforeKey : place.linesBeforeKey - 1;
  if (material) return line.slice(0, material.index) + withheldMark + (isClosed ? line.slice(footer) : "");
  return wasInKey && !isClosed ? line.replace(lastKeyMaterial, withheldMark) : line;
}

/** Git writes the bytes of a path's accents in octal. */
function unescaped(path: string): string {
  const byte = (octal: string) => Number.parseInt(octal, 8);
  return path.replace(/(?:\\[0-7]{3})+/g, (run) =>
    Buffer.from(run.split("\\").slice(1).map(byte)).toString(),
  );
}
