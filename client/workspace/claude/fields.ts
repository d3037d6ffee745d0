// Front matter and settings, as values that know their line. JSON is read as the YAML that it is.

import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { ProblemError } from "../../link/wording.ts";
import type { ToolTraits } from "../access/traits.ts";
import { kibibyte, maxFrontMatterBytes } from "../limits.ts";
import { claudeProblem } from "./problems.ts";
import type { Problem } from "./types.ts";

const quotedLength = 40;

/** Why a file, or a part of it, cannot be loaded. */
export class Broken extends ProblemError {
  constructor(
    { problem }: ProblemError,
    readonly line = 1,
  ) {
    super(problem);
  }
}

/** Gives a line to whatever `read` throws. */
export function atLine<T>(line: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Broken(
      error instanceof ProblemError
        ? error
        : claudeProblem("line_unreadable", { detail: (error as Error).message }),
      line,
    );
  }
}

type KeyFault =
  `key_${"not_map" | "not_text" | "not_flag" | "not_name" | "not_pattern" | "not_command" | "not_seconds" | "with_braces" | "without_hooks"}`;

/** Gathers the problems of one file. */
export class Report {
  constructor(
    readonly path: string,
    private readonly problems: Problem[],
    /** Those that the file may name. */
    readonly tools: ToolTraits[],
  ) {}

  unhonoured(line: number, { problem }: ProblemError): void {
    this.problems.push({ kind: "unhonoured", path: this.path, line, ...problem });
  }

  /** Reports what `read` throws, so that the rest can load. */
  tolerate<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.broken(error as Error);
      return undefined;
    }
  }

  broken(error: Error): void {
    const line = error instanceof Broken ? error.line : 1;
    const problem = error instanceof ProblemError ? error.problem : { message: error.message };
    this.problems.push({ kind: "broken", path: this.path, line, ...problem });
  }
}

interface Parsed {
  document: Document;
  lineAt(offset: number): number;
}

/** A value under a key. An absent one, and null, read as nothing. */
export class Field {
  private readonly node: unknown;

  constructor(
    private readonly parsed: Parsed,
    readonly key: string,
    node: unknown,
    readonly line: number,
  ) {
    this.node = isAlias(node) ? node.resolve(parsed.document) : node;
  }

  /** Its key is in the file, even if it has no value. */
  get declared(): boolean {
    return this.node !== undefined;
  }

  get present(): boolean {
    return isNode(this.node) && !(isScalar(this.node) && this.node.value === null);
  }

  get(key: string): Field {
    return (
      this.entries().find((entry) => entry.key === key) ?? new Field(this.parsed, key, undefined, this.line)
    );
  }

  entries(): Field[] {
    if (!this.present) return [];
    if (!isMap(this.node)) throw this.broken("key_not_map");
    return this.node.items.map(
      ({ key, value }) => new Field(this.parsed, String(key), value, this.lineOf(key)),
    );
  }

  /** A single value counts as a list of one. */
  items(): Field[] {
    if (!isSeq(this.node)) return this.present ? [this] : [];
    return this.node.items.map((item) => new Field(this.parsed, this.key, item, this.lineOf(item)));
  }

  text(): string {
    if (!this.present) return "";
    if (!isScalar(this.node)) throw this.broken("key_not_text");
    return String(this.node.value);
  }

  flag(): boolean | undefined {
    if (!this.present) return undefined;
    if (/^(true|yes|on|1)$/i.test(this.text())) return true;
    if (/^(false|no|off|0)$/i.test(this.text())) return false;
    throw this.broken("key_not_flag");
  }

  /** Lists the keys that are not among those that the caller honours. */
  reportOthers(honoured: string[], report: Report): void {
    for (const { key, line } of this.entries())
      if (!honoured.includes(key)) report.unhonoured(line, claudeProblem("key_unhonoured", { key }));
  }

  /** The file's top, which has no key, is only ever asked to be a map. */
  broken(fault: KeyFault): Broken {
    return new Broken(
      this.key ? claudeProblem(fault, { key: this.key }) : claudeProblem("file_not_map"),
      this.line,
    );
  }

  private lineOf(node: unknown): number {
    return isNode(node) && node.range ? this.parsed.lineAt(node.range[0]) : this.line;
  }
}

export function parseFields(text: string, schema: "core" | "json"): { root: Field; error?: Broken } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema, lineCounter, prettyErrors: false });
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const root = new Field({ document, lineAt }, "", document.contents, 1);
  const [first] = document.errors;
  if (!first) return { root };
  const [offset] = first.pos;
  // The parser's own words are about YAML.
  const place = text
    .slice(offset, offset + quotedLength)
    .trim()
    .split("\n")[0];
  const inJson = place ? claudeProblem("json_invalid", { place }) : claudeProblem("json_cut_short");
  const why = schema === "json" ? inJson : claudeProblem("yaml_invalid", { detail: first.message });
  return { root, error: new Broken(why, lineAt(offset)) };
}

/** Splits a Markdown file. `keys` are those that could follow a description. */
export function parseFrontMatter(
  text: string,
  keys: string[],
): { head: Field; body: string; bodyLine: number } {
  const lines = text.split("\n");
  const isFence = (line: string) => line.trimEnd() === "---";
  const start = lines.findIndex((line) => line.trim() !== "");
  if (!isFence(lines[start] ?? "")) return { head: parseFields("", "core").root, body: text, bodyLine: 1 };
  const end = lines.findIndex((line, i) => i > start && isFence(line));
  if (end < 0) throw new Broken(claudeProblem("front_matter_open"), start + 1);

  const head = lines.slice(0, end).map((line, i) => (i > start ? quoteHint(line) : ""));
  if (Buffer.byteLength(head.join("\n")) > maxFrontMatterBytes)
    throw new Broken(claudeProblem("front_matter_too_large", { limit: maxFrontMatterBytes / kibibyte }));
  const { root, error } = parseFields(quoteDescription(head, keys).join("\n"), "core");
  if (error) throw error;
  return { head: root, body: lines.slice(end + 1).join("\n"), bodyLine: end + 2 };
}

/** The documented form, `[number] [priority]`, is not YAML. */
function quoteHint(line: string): string {
  const hint = /^argument-hint:\s+([^\s"'|>].*)/.exec(line)?.[1];
  return hint ? `argument-hint: ${JSON.stringify(hint.trim())}` : line;
}

/** Many descriptions are bare prose, with colons in it and with examples on lines of their own. */
function quoteDescription(lines: string[], keys: string[]): string[] {
  const start = lines.findIndex((line) => /^description:\s+[^\s"'|>]/.test(line));
  if (start < 0) return lines;
  let inExample = false;
  const end = lines.findIndex((line, i) => {
    const key = /^\s*([\w-]+)\s*:/.exec(line)?.[1] ?? "";
    if (i > start && (keys.includes(key) || (!inExample && /^(#|[a-z][\w-]*:)/.test(line)))) return true;
    if (i >= start && /<\/?example>/.test(line))
      inExample = line.lastIndexOf("<example>") > line.lastIndexOf("</example>");
    return false;
  });
  const prose = lines.slice(start, end < 0 ? undefined : end);
  const quoted = JSON.stringify(prose.join("\n").slice("description:".length).replaceAll("\\n", "\n"));
  return lines.map((line, i) =>
    i === start ? `description: ${quoted}` : i > start && i < start + prose.length ? "" : line,
  );
}
