// Carries an edit of a notebook's cells into its JSON. Whatever the edit does not touch keeps its bytes.
import { randomUUID } from "node:crypto";
import { type ArrayNode, type ObjectNode, parse, type ValueNode } from "@humanwhocodes/momoa";
import { ToolError } from "../errors.ts";
import { type Cell, cellHeading, outputHeading, outputPrefix } from "./notebook.ts";
import { withLineFeeds, withoutMark } from "./text.ts";

export const emptyNotebook = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';

interface EditedCell {
  /** Its place among the old cells, if its heading gives one. */
  index?: number;
  type: string;
  source: string;
}

/** `cells` are those of `json`, and `shown` is their text after the edit. A changed cell keeps its outputs. */
export function withCells(json: string, cells: Cell[], shown: string): string {
  const body = withoutMark(json);
  const root = parse(body, { ranges: true }).body;
  const list = member(root, "cells") as ArrayNode;
  const newline = body.includes("\r\n") ? "\r\n" : "\n";
  const indent = /^\{\r?\n([ \t]+)/.exec(body)?.[1] ?? "";
  const lineAt = (depth: number) => (indent ? newline + indent.repeat(depth) : "");
  const format = (value: unknown, depth: number) =>
    JSON.stringify(value, null, indent).replaceAll("\n", lineAt(depth));
  const minor = member(root, "nbformat_minor");
  const hasIds = minor?.type === "Number" && minor.value >= 5;

  const edited = parseCells(shown);
  const texts = edited.map((cell) => {
    const stored = isHeir(cell, edited, cells) ? list.elements[cell.index]?.value : undefined;
    const source = stored && member(stored, "source");
    if (!stored || !source) return format(newCell(cell, hasIds), 2);
    const [start, end] = rangeOf(stored);
    if (cell.source === cells[cell.index ?? -1]?.source) return body.slice(start, end);
    const [from, to] = rangeOf(source);
    const value = source.type === "String" ? cell.source : linesOf(cell.source);
    return body.slice(start, from) + format(value, 3) + body.slice(to, end);
  });
  const [start, end] = rangeOf(list);
  const [first, second] = list.elements.map(({ value }) => rangeOf(value));
  const between = first && second ? body.slice(first[1], second[0]) : `,${lineAt(2)}`;
  const inside = texts.length > 0 ? lineAt(2) + texts.join(between) + lineAt(1) : "";
  return `${json.slice(0, json.length - body.length + start)}[${inside}]${body.slice(end)}`;
}

/** Whether an edited cell goes on from the old one that it names. Of two that name it, an unchanged one does. */
function isHeir(cell: EditedCell, all: EditedCell[], old: Cell[]): cell is EditedCell & { index: number } {
  const named = old[cell.index ?? -1];
  const claims = all.filter(({ index, type }) => index === cell.index && type === named?.type);
  return cell === (claims.find(({ source }) => source === named?.source) ?? claims[0]);
}

function parseCells(shown: string): EditedCell[] {
  const cells: (Omit<EditedCell, "source"> & { lines: string[] })[] = [];
  // Outputs may outlast the heading of a cell that was deleted.
  let place: "source" | "outside" = "outside";
  for (const line of withLineFeeds(shown).replace(/\n$/, "").split("\n")) {
    const [, number, type] = cellHeading.exec(line) ?? [];
    if (type) {
      cells.push({ index: number ? Number(number) - 1 : undefined, type, lines: [] });
      place = "source";
    } else if (line === outputHeading) place = "outside";
    else if (place === "source") cells.at(-1)?.lines.push(line);
    else if (line.trim() !== "" && !line.startsWith(outputPrefix)) {
      throw new ToolError(
        `This line would be in no cell: ${line.slice(0, 80)}\nStart a cell with a line [new cell: code] or [new cell: markdown].`,
      );
    }
  }
  return cells.map(({ lines, ...cell }) => ({ ...cell, source: lines.join("\n") }));
}

/** The keys are in the order in which Jupyter writes them. */
function newCell({ type, source }: EditedCell, hasId: boolean): object {
  const isCode = type === "code";
  return {
    cell_type: type,
    execution_count: isCode ? null : undefined,
    id: hasId ? randomUUID().slice(0, 8) : undefined,
    metadata: {},
    outputs: isCode ? [] : undefined,
    source: linesOf(source),
  };
}

function linesOf(source: string): string[] {
  return source.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** As in JSON.parse, the last of two equal keys counts. */
function member(object: ValueNode, key: string): ValueNode | undefined {
  return (object as ObjectNode).members.findLast(({ name }) => name.type === "String" && name.value === key)
    ?.value;
}

function rangeOf({ range }: ValueNode): [number, number] {
  return range as [number, number];
}
