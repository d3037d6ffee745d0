import { spawn } from "node:child_process";
import { dirname } from "node:path";
import type { Target } from "../../access/boundary.ts";
import { ToolError } from "../../errors.ts";
import { maxMatchColumns, maxMatches } from "../../limits.ts";
import { unsearchedFolder } from "../shared/listing.ts";
import type { Match, Query, Search } from "./search.ts";

const options = [
  ...["--no-config", "--no-messages", "--color=never", "--crlf"],
  ...["--null", "--line-number", "--with-filename", "--no-heading", `--max-count=${maxMatches + 1}`],
  ...[`--max-columns=${4 * maxMatchColumns + 4}`, "--max-columns-preview"],
  // The same files as the walker's.
  ...["--hidden", "--no-ignore-dot", "--no-require-git", "--glob=!.git", `--glob=!${unsearchedFolder}/`],
];

/** A path ends at its NUL, and may itself hold a line feed. */
const record = /([^\0]*)\0(\d+):([^\n]*)\n/y;

export class RipgrepSearch implements Search {
  readonly notes: string[] = [];

  constructor(
    private readonly program: string,
    private readonly args: Query,
    private readonly signal: AbortSignal,
  ) {}

  inFiles(root: Target): AsyncIterable<Match> {
    // As a file type, a glob spares ripgrep work without overriding the ignore files, as --glob would.
    const name = /^(?:\*\*\/)?([\w.*,{}-]+)$/.exec(this.args.glob ?? "")?.[1];
    const only = name ? [`--type-add=wanted:${name}`, "--type=wanted"] : [];
    return this.run([...only, "--", root.real], root.folder ?? dirname(root.real));
  }

  async *inText(path: string, text: string): AsyncIterable<Match> {
    for await (const match of this.run(["-"], undefined, text)) yield { ...match, path };
  }

  private async *run(operands: string[], cwd?: string, input?: string): AsyncGenerator<Match> {
    const { pattern, case_insensitive: ignoreCase } = this.args;
    const argv = [...options, ...(ignoreCase ? ["--ignore-case"] : []), `--regexp=${pattern}`, ...operands];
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
        throw new ToolError(
          `The search failed: ${complaint.trim()}\nEscape ( ) [ ] { } with \\ to match them as text.`,
        );
      }
    } finally {
      child.kill();
    }
  }

  private async *parse(output: AsyncIterable<string>): AsyncGenerator<Match> {
    let rest = "";
    for await (const chunk of output) {
      // ripgrep remarks on a file that turns out to be binary in a line of its own.
      rest = (rest + chunk).replace(
        /^[^\n]*(binary file matches|stopped searching binary file) .*offset \d+\)\n/gm,
        "",
      );
      const reader = new RegExp(record);
      let consumed = 0;
      for (let found = reader.exec(rest); found; found = reader.exec(rest)) {
        consumed = reader.lastIndex;
        yield { path: found[1] ?? "", line: Number(found[2]), text: found[3] ?? "" };
      }
      rest = rest.slice(consumed);
    }
  }
}
