import { readFileSync } from "node:fs";
import { attempt } from "../errors.ts";
import { hashOf } from "../files/text.ts";
import { writeState } from "../files/write.ts";
import type { Definitions, Seal } from "./definitions.ts";
import { claudeProblem } from "./problems.ts";
import type { Awaiting } from "./types.ts";

type Accepted = Pick<Seal, "path" | "hash" | "guards">;

/** Long enough that nobody can prepare two contents with one hash. */
const shownHashLength = 32;

/** What the user has accepted, file by file, set against what the project holds now. */
export class Acceptance {
  private readonly record: Accepted[];
  private readonly pending: Seal[];

  /** `file` is in the client's state folder. If it is damaged, nothing is accepted. */
  constructor(
    private readonly file: string,
    private readonly definitions: Definitions,
  ) {
    const read = () => (JSON.parse(readFileSync(file, "utf8")) as Accepted[]).map(toAccepted);
    this.record = attempt(read) ?? [];
    this.pending = definitions.seals.filter(
      (seal) => !this.record.some(({ path, hash }) => path === seal.path && hash === seal.hash),
    );
  }

  get awaiting(): Awaiting | undefined {
    if (this.pending.length === 0) return undefined;
    const files = this.pending.flatMap((seal) => seal.files);
    return {
      hash: hashOf(this.pending.map(({ hash }) => hash).join()).slice(0, shownHashLength),
      powers: this.pending.flatMap(({ powers }) => powers),
      files: files.filter(
        (file, i) => files.findIndex(({ path, text }) => path === file.path && text === file.text) === i,
      ),
    };
  }

  covers(path: string): boolean {
    return this.definitions.seals.some((seal) => seal.path === path && !this.pending.includes(seal));
  }

  /** The matchers of the PreToolUse hooks that were accepted in a file, and no longer run because it changed or broke. */
  lapsedGuards(path: string): string[] {
    const broken = this.definitions.problems.some(
      (problem) => problem.path === path && problem.kind === "broken",
    );
    const lapsed = this.pending.some((seal) => seal.path === path) || (broken && !this.covers(path));
    return (lapsed && this.record.find((accepted) => accepted.path === path)?.guards) || [];
  }

  accept(hash: string): void {
    if (!this.awaiting) throw claudeProblem("nothing_to_accept");
    if (hash !== this.awaiting.hash) throw claudeProblem("acceptance_outdated");
    const others = this.record.filter(({ path }) => !this.pending.some((seal) => seal.path === path));
    this.write([...others, ...this.pending.map(toAccepted)]);
  }

  revoke(): void {
    this.write([]);
  }

  private write(record: Accepted[]): void {
    writeState(this.file, JSON.stringify(record));
  }
}

function toAccepted({ path, hash, guards }: Accepted): Accepted {
  return { path, hash, guards: [...guards] };
}
