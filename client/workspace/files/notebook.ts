// A Jupyter notebook as the model sees it: each cell under a heading, with its outputs in short.
import { stripVTControlCharacters } from "node:util";
import { attempt } from "../errors.ts";
import { count, withLineFeeds, withoutMark } from "./text.ts";

const maxOutputLines = 10;
const maxOutputColumns = 200;

export interface Cell {
  type: string;
  source: string;
  outputs: string[];
}

/** `[cell 3: code]`, or `[new cell: markdown]` in an edit. */
export const cellHeading = /^\[(?:cell (\d+)|new cell): (code|markdown|raw)\]$/;
export const outputHeading = "[output]";
export const outputPrefix = "|";

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** The cells of a notebook, and any other file as it is. */
export function asShown(path: string, text: string): string {
  const cells = isNotebook(path) ? cellsOf(text) : undefined;
  return cells ? showCells(cells) : text;
}

/** Undefined for what is not a notebook, and for one whose own lines would pass for headings. */
export function cellsOf(json: string): Cell[] | undefined {
  const cells = attempt<Cell[]>(() => JSON.parse(withoutMark(json)).cells.map(toCell));
  const isClear = ({ type, source }: Cell) =>
    cellHeading.test(`[new cell: ${type}]`) &&
    !source.split("\n").some((line) => cellHeading.test(line) || line === outputHeading);
  return cells?.every(isClear) ? cells : undefined;
}

export function showCells(cells: Cell[]): string {
  const lines = cells.flatMap(({ type, source, outputs }, index) => [
    `[cell ${index + 1}: ${type}]`,
    source,
    ...(outputs.length > 0 ? [outputHeading, ...outputs.map((line) => `${outputPrefix} ${line}`)] : []),
  ]);
  return lines.map((line) => `${line}\n`).join("");
}

/** The format stores a text whole, or as a list of its lines. */
type Lines = string | string[];

interface StoredOutput {
  text?: Lines;
  data?: Record<string, Lines>;
  ename?: string;
  evalue?: string;
}

function toCell(stored: { cell_type: string; source?: Lines; outputs?: StoredOutput[] }): Cell {
  const outputs = (stored.outputs ?? []).flatMap((output) => describeOutput(output).split("\n"));
  return { type: stored.cell_type, source: joined(stored.source), outputs: shorten(outputs) };
}

function joined(lines: Lines = ""): string {
  return withLineFeeds([lines].flat().join(""));
}

function describeOutput({ text, data = {}, ename, evalue }: StoredOutput): string {
  if (ename !== undefined) return `${ename}: ${evalue}`;
  const kinds = Object.keys(data);
  const picture = kinds.find((kind) => kind.startsWith("image/"));
  if (picture) return `(a picture, ${picture})`;
  const plain = text ?? data["text/markdown"] ?? data["text/plain"];
  return plain === undefined ? `(${kinds.join(", ")})` : joined(plain).trimEnd();
}

/** Keeps both ends, as a result or an error comes last. A progress bar keeps its last state. */
function shorten(lines: string[]): string[] {
  const half = maxOutputLines / 2;
  const gap = `(${count(lines.length - maxOutputLines, "more line")})`;
  const kept =
    lines.length > maxOutputLines + 1 ? [...lines.slice(0, half), gap, ...lines.slice(-half)] : lines;
  return kept.map((line) => {
    const plain = stripVTControlCharacters(
      line.slice(line.lastIndexOf("\r") + 1).slice(0, 10 * maxOutputColumns),
    );
    return plain.length > maxOutputColumns
      ? `${plain.slice(0, maxOutputColumns).replace(/\p{Cs}$/u, "")}…`
      : plain;
  });
}
