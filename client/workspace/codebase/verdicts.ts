import { lstatSync, type Stats } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { attempt } from "../errors.ts";
import type { EncodingSetting } from "../files/editorconfig.ts";
import type { Pace } from "../pace.ts";
import { rulesVersion } from "../secrets/version.ts";
import { type Inspected, inspect, type SkipReason } from "./inspect.ts";

export type Verdict = { hash: string } | { skipped: SkipReason };

type Row = [path: string, stamp: string, verdict: Verdict];

/** The coarsest clock of a file system. A file that changed within it can change again and keep its time. */
const timestampGrainMillis = 2000;
/** Rows are stored in lines of this many, so that no one line takes long to parse. */
const rowsPerLine = 1000;

/** Remembers each file's hash for as long as its size and times stay. It is only a cache. */
export class Verdicts {
  private known = new Map<string, Row>();
  private used = new Map<string, Row>();
  private loaded = false;
  private changed = false;

  constructor(private readonly file: string) {}

  /** Starts a pass over all files. `fresh` has each of them read again. */
  async begin(pace: Pace, fresh: boolean): Promise<void> {
    this.used = new Map();
    if (fresh) this.known.clear();
    else if (!this.loaded) await this.load(pace);
    this.loaded = true;
  }

  judge(path: string, real: string, alone: boolean, editor?: EncodingSetting): Verdict {
    const row = this.known.get(path);
    const stats = row && attempt(() => lstatSync(real));
    if (!stats || row[1] !== stampOf(stats, alone)) return verdictOf(this.read(path, real, alone, editor));
    this.used.set(path, row);
    return row[2];
  }

  /** Reads a file, and remembers the verdict. */
  read(path: string, real: string, alone: boolean, editor?: EncodingSetting): Inspected {
    const found = inspect(path, real, alone, editor);
    const { stats } = found;
    if (!stats || ("hash" in found && found.provisional)) return found;
    if (Math.abs(Date.now() - Math.max(stats.mtimeMs, stats.ctimeMs)) < timestampGrainMillis) return found;
    const row: Row = [path, stampOf(stats, alone), verdictOf(found)];
    this.changed ||= this.known.get(path)?.[1] !== row[1];
    this.known.set(path, row);
    this.used.set(path, row);
    return found;
  }

  /** Ends a pass, and forgets the files that it did not meet. */
  async end(): Promise<void> {
    if (!this.changed && this.used.size === this.known.size) return;
    this.known = this.used;
    this.changed = false;
    try {
      await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
      await writeFile(this.file, this.lines(), { mode: 0o600 });
    } catch {
      // The next start hashes the files again.
    }
  }

  private *lines(): Iterable<string> {
    const rows = [...this.known.values()];
    for (let at = 0; at < rows.length; at += rowsPerLine) {
      yield `${JSON.stringify(rows.slice(at, at + rowsPerLine))}\n`;
    }
  }

  private async load(pace: Pace): Promise<void> {
    const text = await readFile(this.file, "utf8").catch(() => "");
    for (const line of text.split("\n")) {
      if (pace.due) await pace.rest();
      attempt(() => {
        for (const row of JSON.parse(line) as Row[]) this.known.set(row[0], row);
      });
    }
  }
}

function stampOf({ size, mtimeMs, ctimeMs }: Stats, alone: boolean): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${Number(alone)} ${rulesVersion}`;
}

function verdictOf(found: Inspected): Verdict {
  return "hash" in found ? { hash: found.hash } : { skipped: found.skipped };
}
