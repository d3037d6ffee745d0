import { appendFileSync, closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { attempt } from "../errors.ts";
import { maxTurnBytes } from "../limits.ts";
import { type Alterations, fingerprint, type Version } from "./version.ts";

/** One step in the life of a path. */
export interface Change extends Alterations {
  path: string;
  /** Undefined if no copy was kept. */
  before: Version | undefined;
  /** A fingerprint. */
  after: string;
  /** The user may have had a hand in it. */
  contested?: boolean;
}

/** All that a turn did to a path. */
export interface Tracked extends Omit<Change, "before"> {
  before?: Omit<Version, "bytes"> & { fingerprint: string; at: number; length: number };
}

type Line = Tracked | { undone: string } | { unwatched: string };

export const journalSuffix = ".jsonl";
export const dataSuffix = ".data";

/**
 * One turn's checkpoint, in two files that only grow: JSON lines, of which the last about a path
 * counts, and the old contents that they point to.
 */
export class Journal {
  readonly tracked = new Map<string, Tracked>();
  readonly unwatched = new Set<string>();

  constructor(private readonly base: string) {
    const text = attempt(() => readFileSync(base + journalSuffix, "utf8")) ?? "";
    for (const line of text.split("\n")) attempt(() => this.apply(JSON.parse(line)));
  }

  /** Returns whether the path can be restored. */
  record({ before, ...change }: Change): boolean {
    const earlier = this.tracked.get(change.path);
    const tracked: Tracked = earlier
      ? {
          ...earlier,
          after: change.after,
          modeChanged: earlier.modeChanged || change.modeChanged,
          relinked: earlier.relinked || change.relinked,
          contested:
            earlier.contested || change.contested || (before && fingerprint(before) !== earlier.after),
        }
      : { ...change, before: before && this.keep(before) };
    this.append(tracked);
    return tracked.before !== undefined;
  }

  noteUnwatched(name: string): void {
    if (!this.unwatched.has(name)) this.append({ unwatched: name });
  }

  noteUndone(path: string): void {
    this.append({ undone: path });
  }

  /** Undefined if no copy was kept, or it is damaged. */
  versionBefore({ before }: Tracked): Version | undefined {
    if (!before) return undefined;
    const version = { kind: before.kind, mode: before.mode, bytes: Buffer.alloc(before.length) };
    attempt(() => {
      const file = openSync(this.base + dataSuffix, "r");
      readSync(file, version.bytes, 0, before.length, before.at);
      closeSync(file);
    });
    return fingerprint(version) === before.fingerprint ? version : undefined;
  }

  private keep(version: Version): Tracked["before"] {
    const { kind, mode, bytes } = version;
    const at = statSync(this.base + dataSuffix, { throwIfNoEntry: false })?.size ?? 0;
    if (at + bytes.length > maxTurnBytes) return undefined;
    if (bytes.length > 0) appendFileSync(this.base + dataSuffix, bytes, { mode: 0o600 });
    return { kind, mode, fingerprint: fingerprint(version), at, length: bytes.length };
  }

  /** Each line starts with its separator, so one that a crash cut short spoils no other. */
  private append(line: Line): void {
    appendFileSync(this.base + journalSuffix, `\n${JSON.stringify(line)}`, { mode: 0o600 });
    this.apply(line);
  }

  private apply(line: Line): void {
    if ("undone" in line) this.tracked.delete(line.undone);
    else if ("unwatched" in line) this.unwatched.add(line.unwatched);
    else this.tracked.set(line.path, line);
  }
}
