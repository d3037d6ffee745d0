import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Target } from "../../access/boundary.ts";
import { attempt } from "../../errors.ts";
import { declaredEncoding, type EncodingSetting } from "../../files/editorconfig.ts";
import { encodingForNewFile, utf8 } from "../../files/encoding.ts";
import { isNotebook } from "../../files/notebook.ts";
import { maxWholeBytes, readableText } from "../../files/readable.ts";
import { isBinary } from "../../files/text.ts";
import { maxEditBytes, maxMatches } from "../../limits.ts";
import { unsearchedFolder } from "../shared/listing.ts";
import { excerpt, type Match, PatternError, type Query, type Search } from "./search.ts";

const options = [
  ...["--no-config", "--no-messages", "--crlf", "--json", `--max-count=${maxMatches + 1}`],
  // The same files as the walker's.
  ...["--hidden", "--no-ignore-dot", "--no-require-git", "--glob=!.git", `--glob=!${unsearchedFolder}/`],
];

/** ripgrep gives in base 64 what is not UTF-8. */
interface Data {
  text?: string;
  bytes?: string;
}

interface Entry {
  type: string;
  data: { path: Data; lines: Data; line_number: number; submatches: { start: number }[] };
}

const bytesOf = ({ text, bytes = "" }: Data) =>
  text === undefined ? Buffer.from(bytes, "base64") : Buffer.from(text);

type Pass = [query: Query, limits: string[]];

/** Finds the files whose bytes may hide a match: each encoding has its own accents, and a notebook quotes its lines. */
function passesForHiddenMatches(pattern: string): Pass[] {
  const passes: Pass[] = [];
  if (Buffer.byteLength(pattern) > pattern.length)
    passes.push([{ pattern: "(?-u:[\\x80-\\xff])" }, ["--max-count=1"]]);
  if (/[\^$"]/.test(pattern))
    passes.push([
      { pattern: '"cells"' },
      ["--max-count=1", "--type-add=notebook:*.ipynb", "--type=notebook"],
    ]);
  return passes;
}

export class RipgrepSearch implements Search {
  readonly notes: string[] = [];

  constructor(
    private readonly program: string,
    private readonly args: Query,
    private readonly signal: AbortSignal,
    private readonly editor?: EncodingSetting,
  ) {}

  /** ripgrep only points out the notebooks and the files in a declared encoding. Their text is then searched. */
  async *inFiles(root: Target, wanted: (path: string) => boolean): AsyncIterable<Match> {
    // As a file type, a glob spares ripgrep work without overriding the ignore files, as --glob would.
    const name = /^(?:\*\*\/)?([\w.*,{}-]+)$/.exec(this.args.glob ?? "")?.[1];
    const only = name ? [`--type-add=wanted:${name}`, "--type=wanted"] : [];
    const isConverted = new Map<string, boolean>();
    for (const [query, limits] of [[this.args, []] as Pass, ...passesForHiddenMatches(this.args.pattern)]) {
      const operands = [...limits, ...only, "--", root.real];
      for await (const match of this.run(query, operands, root.folder ?? dirname(root.real))) {
        if (!isConverted.has(match.path)) {
          const text = wanted(match.path) ? attempt(() => this.convertedText(match.path)) : undefined;
          isConverted.set(match.path, text !== undefined);
          if (text !== undefined) yield* this.inText(match.path, text);
        }
        if (query === this.args && !isConverted.get(match.path)) yield match;
      }
    }
  }

  async *inText(path: string, text: string): AsyncIterable<Match> {
    for await (const match of this.run(this.args, ["-"], undefined, text)) yield { ...match, path };
  }

  /** Undefined for a file that ripgrep reads as it should. */
  private convertedText(path: string): string | undefined {
    if (!isNotebook(path) && encodingForNewFile(declaredEncoding(path, this.editor)) === utf8)
      return undefined;
    if (statSync(path).size > maxWholeBytes(path)) return undefined;
    return readableText(path, readFileSync(path), this.editor)?.text;
  }

  private async *run(query: Query, operands: string[], cwd?: string, input?: string): AsyncGenerator<Match> {
    const { pattern, case_insensitive: ignoreCase, context = 0 } = query;
    const argv = [
      ...options,
      ...(ignoreCase ? ["--ignore-case"] : []),
      `--context=${context}`,
      `--regexp=${pattern}`,
      ...operands,
    ];
    const child = spawn(this.program, argv, { cwd, signal: this.signal, windowsHide: true });
    let complaint = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      complaint = (complaint + text).slice(0, 1000);
    });
    child.on("error", (error) => {
      complaint = error.message;
    });
    child.stdin.on("error", () => {}).end(input);
    const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
    try {
      yield* this.parse(child.stdout.setEncoding("utf8"));
      const code = await closed;
      // Files that cannot be opened give status 2 as well, but no message.
      if (code !== 0 && code !== 1 && complaint) {
        throw new PatternError(`The search failed: ${complaint.trim()}`);
      }
    } finally {
      child.kill();
    }
  }

  /** Each line of the output is one entry. */
  private async *parse(output: AsyncIterable<string>): AsyncGenerator<Match> {
    let pending = "";
    for await (const chunk of output) {
      for (const [index, part] of chunk.split("\n").entries()) {
        if (index > 0) {
          yield* this.read(pending);
          pending = "";
        }
        if (pending.length <= maxEditBytes) pending += part;
      }
    }
  }

  private read(entry: string): Match[] {
    if (entry.length > maxEditBytes) {
      const note = "A line that is too long, or has too many matches, is left out.";
      if (!this.notes.includes(note)) this.notes.push(note);
      return [];
    }
    const { type, data }: Entry = JSON.parse(entry);
    const bytes = (type === "match" || type === "context") && bytesOf(data.lines);
    if (!bytes || isBinary(bytes)) return [];
    const column = bytes.toString("utf8", 0, data.submatches[0]?.start ?? 0).length;
    const text = excerpt(bytes.toString().replace(/\r?\n$/, ""), column);
    return [{ path: bytesOf(data.path).toString(), line: data.line_number, text, near: type === "context" }];
  }
}
