import { isUtf8 } from "node:buffer";
import { spawn } from "node:child_process";
import { devNull } from "node:os";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { findProgram } from "../shell/launch.ts";
import { nameFromBytes, onDisk } from "../undo/disk-path.ts";
import { maxGitOutputBytes } from "./limits.ts";
import { transferProblem } from "./problems.ts";

export interface GitOptions {
  /** In a text, a path may hold the bytes that `nameFromBytes` escapes. */
  input?: string | Buffer | Readable;
  /** Says which exit codes are no failure. By default, only 0 is. */
  accepts?(code: number): boolean;
}

/** No hook or monitor runs, and git writes nothing that it was not asked for. */
const settings = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.safecrlf=false",
  "protocol.allow=never",
].flatMap((setting) => ["-c", setting]);

const variables = {
  GIT_LITERAL_PATHSPECS: "1",
  GIT_NO_LAZY_FETCH: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_OPTIONAL_LOCKS: "0",
};

const maxDetailLength = 300;

/** Runs git's plumbing commands in one repository. */
export class Git {
  constructor(
    readonly folder: string,
    private readonly signal?: AbortSignal,
    private readonly environment: NodeJS.ProcessEnv = {},
  ) {}

  with(environment: NodeJS.ProcessEnv): Git {
    return new Git(this.folder, this.signal, { ...this.environment, ...environment });
  }

  /** Yields the output as it comes, and then throws if git failed. */
  async *stream(args: string[], { input = "", accepts }: GitOptions = {}): AsyncGenerator<Buffer> {
    const program = findProgram("git");
    if (!program) throw transferProblem("transfer_needs_git");
    // A program that a git hook started has variables that name that hook's repository and index.
    const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/.test(name));
    const child = spawn(program, [...settings, ...args], {
      cwd: this.folder,
      env: { ...Object.fromEntries(inherited), ...variables, ...this.environment },
      signal: this.signal,
      windowsHide: true,
    });
    let errors = "";
    child.on("error", (error) => (errors += error.message));
    child.stderr.on("data", (text) => (errors = `${errors}${text}`.slice(-maxDetailLength)));
    const ended = new Promise<number | null>((resolve) => child.on("close", resolve));
    const bytes = typeof input === "string" ? Buffer.from(onDisk(input)) : input;
    // Git may end before it has read everything. Its exit code says whether that is a failure.
    pipeline(bytes instanceof Readable ? bytes : Readable.from([bytes]), child.stdin).catch(() => {});
    try {
      yield* child.stdout;
      const code = await ended;
      this.signal?.throwIfAborted();
      if (code !== 0 && !accepts?.(code ?? -1)) throw failure(args, errors.trim() || `exit code ${code}`);
    } finally {
      child.kill();
    }
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const parts: Buffer[] = [];
    let size = 0;
    for await (const part of this.stream(args, options)) {
      size += part.length;
      if (size > maxGitOutputBytes) throw failure(args, "its answer is too long");
      parts.push(part);
    }
    return Buffer.concat(parts);
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }

  async lines(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.text(args, options)).split("\n").filter(Boolean);
  }

  /** For a command with `-z`. */
  async records(args: string[], options?: GitOptions): Promise<string[]> {
    const bytes = await this.bytes(args, options);
    if (isUtf8(bytes)) return bytes.toString().split("\0").slice(0, -1);
    const records = bytes.toString("latin1").split("\0").slice(0, -1);
    return records.map((record) => nameFromBytes(Buffer.from(record, "latin1")));
  }
}

/** The input of a command that takes one item a line, or with `-z` one item a record. */
export function listInput(items: Iterable<string>, end: "\n" | "\0" = "\n"): GitOptions {
  return { input: Array.from(items, (item) => item + end).join("") };
}

/** For a command that says "no" with the exit code 1. */
export const mayFindNothing: GitOptions = { accepts: (code) => code === 1 };

function failure([command = ""]: string[], detail: string) {
  return transferProblem("transfer_git_failed", { command, detail: detail.replace(/\s+/g, " ") });
}
