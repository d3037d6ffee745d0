// Replacing text so that every other byte stays. The model sees line feeds only, so matching
// happens on that view of the file, and the result is mapped back onto the file's own text.
import { ToolError } from "../errors.ts";
import { maxEditBytes, mebibyte } from "../limits.ts";
import { closestLines, looseMatches, type Splice, tokenMatches } from "./loose-match.ts";
import { commonEnds, count, withLineFeeds, withoutMark } from "./text.ts";

export interface Replacement {
  text: string;
  places: number;
  /** The match differed in white space or quotes. */
  loose: boolean;
}

const maxNamedLines = 10;
const minTellingLength = 12;

export function checkEditedSize(bytes: number): void {
  if (bytes > maxEditBytes)
    throw new ToolError(`The file would pass the limit of ${maxEditBytes / mebibyte} MiB.`);
}

export function replaceText(file: string, oldString: string, newString: string, all: boolean): Replacement {
  const view = withLineFeeds(withoutMark(file));
  const [sought, text] = [withLineFeeds(oldString), withLineFeeds(newString)];
  const starts = occurrences(view, sought, all ? sought.length : 1, all ? Number.POSITIVE_INFINITY : 1000);
  // Checked ahead of the result, which could be a thousand times the limit.
  if (all) checkEditedSize(view.length + starts.length * (text.length - sought.length));
  const exact = starts.map((start) => ({ start, end: start + sought.length, text }));
  let splices = exact.length > 0 ? exact : looseMatches(view, sought, text);
  if (splices.length === 0) splices = tokenMatches(view, sought, text);
  if (splices.length === 0) throw notMatched(view, sought, text);
  const loose = exact.length === 0;
  if (splices.length > 1 && (loose || !all)) throw ambiguous(view, splices, loose);
  return { text: applySplices(file, view, splices), places: splices.length, loose };
}

/** The file with new content, in the line endings and with the byte order mark that it has. */
export function replaceWhole(file: string, content: string): string {
  const body = withoutMark(file);
  const mark = file.slice(0, file.length - body.length);
  const text = mark ? withoutMark(content) : content;
  if (text.includes("\r\n")) return mark + text;
  const view = withLineFeeds(body);
  return applySplices(file, view, [{ start: 0, end: view.length, text }]);
}

function occurrences(text: string, sought: string, step: number, limit: number): number[] {
  const starts: number[] = [];
  for (
    let at = text.indexOf(sought);
    at >= 0 && starts.length < limit;
    at = text.indexOf(sought, at + step)
  ) {
    starts.push(at);
  }
  return starts;
}

function notMatched(view: string, sought: string, text: string): ToolError {
  // A short or repeated text, or a part of the old one, may be there by chance.
  const [start, second] =
    text.trim().length < minTellingLength || sought.includes(text) ? [] : occurrences(view, text, 1, 2);
  const made =
    start !== undefined && second === undefined
      ? `new_string is at line ${view.slice(0, start).split("\n").length} already, so this edit may have been made. `
      : "";
  return new ToolError(`old_string was not found, so nothing changed. ${made}${closestLines(view, sought)}`);
}

function ambiguous(view: string, splices: Splice[], loose: boolean): ToolError {
  const lines = splices.slice(0, maxNamedLines).map(({ start }) => view.slice(0, start).split("\n").length);
  const where = `${splices.length > maxNamedLines ? "first " : ""}at lines ${lines.join(", ")}`;
  const places = splices.length > maxNamedLines ? "many places" : count(splices.length, "place");
  return new ToolError(
    loose
      ? `old_string matches only if white space and quotes are ignored, and then in ${places}, ${where}. Copy the lines exactly.`
      : `old_string matches ${places}, ${where}. Add nearby lines to make it unique, or set replace_all.`,
  );
}

/** `splices` are in order and do not overlap. */
function applySplices(file: string, view: string, splices: Splice[]): string {
  const cursor = new Cursor(file);
  const pieces: string[] = [];
  let copied = 0;
  for (const { start, end, text } of splices) {
    // What the old and the new text share is not rewritten, so it keeps its own line endings.
    const { head, tail } = commonEnds(view.slice(start, end), text);
    const changed = text.slice(head, text.length - tail);
    pieces.push(file.slice(copied, cursor.seek(start + head)));
    pieces.push(changed.replaceAll("\n", cursor.lineEnding()));
    copied = cursor.seek(end - tail);
  }
  return pieces.join("") + file.slice(copied);
}

/** Moves forward through a file by positions of its line-feed view. */
class Cursor {
  /** How many characters before the cursor the view leaves out. */
  private hidden: number;
  private nextPair: number;
  private position = 0;
  private lineEnd = -1;
  private ending = "\n";

  constructor(private readonly file: string) {
    this.hidden = file.length - withoutMark(file).length;
    this.nextPair = file.indexOf("\r\n");
  }

  seek(viewPosition: number): number {
    while (this.nextPair >= 0 && this.nextPair < viewPosition + this.hidden) {
      this.hidden++;
      this.nextPair = this.file.indexOf("\r\n", this.nextPair + 2);
    }
    this.position = viewPosition + this.hidden;
    return this.position;
  }

  /** That of the cursor's line, or of the line before if this one has none. */
  lineEnding(): string {
    const { file, position } = this;
    if (this.lineEnd < position && this.lineEnd !== file.length) {
      const next = file.indexOf("\n", position);
      this.lineEnd = next < 0 ? file.length : next;
      this.ending = file[(next < 0 ? file.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
    }
    return this.ending;
  }
}
