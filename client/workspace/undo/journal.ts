import { appendFileSync, closeSync, fdatasyncSync, openSync, readFileSync, readSync } from "node:fs";
import type { Gap, Obstacle } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import { maxTurnBytes } from "./limits.ts";
import { type Alterations, absentFingerprint, fingerprint, statsAt, type Version } from "./version.ts";

export type Direction = "undo" | "redo";

/** Why Undo asks before it takes back a change. */
export type Doubt = Extract<
  Obstacle,
  "changed_since" | "saved_during" | "unattributed" | "runs_later" | "only_copy"
>;

/** One change that a turn made to a path. */
export interface Change extends Alterations {
  path: string;
  /** Undefined if no copy was kept, or if this only brings `after` up to date. */
  before: Version | undefined;
  /** A fingerprint. */
  after: string;
  doubt?: Doubt;
  /** The model spelt the new content out, so the conversation has it. */
  dictated?: boolean;
}

/** Where a journal holds a version. */
export interface Copy extends Omit<Version, "bytes"> {
  fingerprint: string;
  at: number;
  length: number;
  /** It is in the file of what Undo and Redo replaced. */
  kept?: true;
}

/** To take a step is to put `before` where `after` is expected. */
export interface Step extends Omit<Change, "path" | "before"> {
  before?: Copy;
  /** Of a step to redo: which run of the turn it belongs to. Retry and Continue run a turn again. */
  attempt?: number;
  /** Redo made this step, so `before` may be the only copy of something. Undo never goes past it in one go. */
  stops?: boolean;
}

/** All that is known of one path in one turn. The last step of each list is taken first. */
export interface History extends Record<Direction, Step[]> {
  /** What the turn found and what it left, whatever was undone since. */
  found?: Copy;
  left: string;
}

/** The lines that the first release wrote. */
type EarlyLine = (Step & { path: string; contested?: boolean }) | { undone: string };

type Line =
  | EarlyLine
  | (History & { path: string })
  | { unwatched: string }
  | { began: string }
  | { ended: string }
  | { attempt: number }
  | { restored: boolean };

const journalSuffix = ".jsonl";
/** An empty file, which even a full disk has room for. It says that a line could not be written. */
const incompleteSuffix = ".incomplete";
const backgroundPrefix = "$ ";
const ownerOnly = { mode: 0o600 };

/**
 * One turn's checkpoint, in files that only grow: JSON lines, of which the last about a path counts,
 * the contents that the turn replaced (`.data`), and the contents that Undo and Redo replaced (`.kept`).
 */
export class Journal {
  readonly histories = new Map<string, History>();
  /** The last thing that happened to the turn was an undo. */
  restored = false;
  attempt = 0;

  private readonly unwatched = new Set<string>();
  private readonly runningCommands: string[] = [];
  private readonly copies = new Map<string, Copy>();
  private size = 0;
  private isEmpty = true;

  constructor(
    readonly base: string,
    readonly turn: number,
  ) {
    const bytes = attempt(() => readFileSync(base + journalSuffix)) ?? Buffer.alloc(0);
    this.size = bytes.length;
    for (const line of bytes.toString().split("\n")) attempt(() => this.apply(JSON.parse(line)));
  }

  /** No other process or object has written to it since it was read. */
  get isCurrent(): boolean {
    return (statsAt(this.base + journalSuffix)?.size ?? 0) === this.size;
  }

  get unwatchedFolders(): string[] {
    return [...this.unwatched].filter((name) => !name.startsWith(backgroundPrefix));
  }

  gaps(): Gap[] {
    const { turn } = this;
    if (this.isEmpty || statsAt(this.base + incompleteSuffix)) return [{ turn, cause: "no_record" }];
    const background = [...this.unwatched].filter((name) => name.startsWith(backgroundPrefix));
    return [
      ...this.runningCommands.map((command): Gap => ({ turn, cause: "interrupted", command })),
      ...background.map(
        (name): Gap => ({ turn, cause: "background", command: name.slice(backgroundPrefix.length) }),
      ),
    ];
  }

  hasSteps(direction: Direction): boolean {
    return [...this.histories.values()].some((history) => history[direction].length > 0);
  }

  /** Whether the turn changed the path and then put back what it had found. */
  isAsFound(path: string): boolean {
    return this.histories.get(path)?.undo.length === 0;
  }

  /** Returns whether the path can be restored. Throws if the change could not be noted. */
  record({ path, before, ...change }: Change): boolean {
    if (this.restored) {
      this.append({ attempt: this.attempt + 1 });
      this.append({ restored: false });
    }
    const { undo = [], redo = [], found } = this.histories.get(path) ?? {};
    const last = undo.at(-1);
    // A write that was noted and then failed leaves the earlier content.
    const continues =
      last && (!before || [last.after, last.before?.fingerprint].includes(fingerprint(before)));
    // What was moved in keeps a step of its own, so that Undo can go back as far as its arrival.
    const replacesArrival = last?.doubt === "only_copy" && (before || change.after === absentFingerprint);
    const follows = continues && !replacesArrival;
    const step: Step = follows
      ? {
          ...last,
          after: change.after,
          modeChanged: last.modeChanged || change.modeChanged,
          relinked: last.relinked || change.relinked,
          doubt: last.doubt ?? change.doubt,
          dictated: last.dictated && change.dictated,
        }
      : { ...change, before: before && attempt(() => this.copy(before)) };
    const steps = [...(follows ? undo.slice(0, -1) : undo), step];
    this.set(path, { undo: steps, redo, found: last ? found : step.before, left: step.after });
    return step.before !== undefined;
  }

  set(path: string, history: History): void {
    this.append({ ...history, path });
  }

  /** Until `noteEnded`, the turn has a gap. Throws only if a later reader could not tell. */
  noteBegan(command: string): void {
    this.noteGap({ began: command });
  }

  noteEnded(command: string): void {
    this.append({ ended: command });
  }

  /** What such a command changes cannot be told from what the user does meanwhile. It throws as `noteBegan` does. */
  noteBackground(command: string): void {
    if (!this.unwatched.has(backgroundPrefix + command))
      this.noteGap({ unwatched: backgroundPrefix + command });
  }

  noteUnwatched(folder: string): void {
    if (!this.unwatched.has(folder)) this.append({ unwatched: folder });
  }

  noteRestored(): void {
    if (!this.restored) this.append({ restored: true });
  }

  /** Stores what Undo or Redo is about to replace. No budget applies. */
  keep(version: Version): Copy {
    const known = this.copies.get(fingerprint(version));
    if (known && this.read(known)) return { ...known, mode: version.mode };
    return { ...this.store(version, ".kept"), kept: true };
  }

  /** Undefined if the copy is damaged. */
  read(copy: Copy): Version | undefined {
    const version = { kind: copy.kind, mode: copy.mode, bytes: Buffer.alloc(copy.length) };
    if (copy.length > 0) {
      const read = (file: number) => readSync(file, version.bytes, 0, copy.length, copy.at);
      attempt(() => withFile(this.base + (copy.kept ? ".kept" : ".data"), "r", read));
    }
    return fingerprint(version) === copy.fingerprint ? version : undefined;
  }

  /** Any version of this content that the journal has ever held. */
  find(content: string): Version | undefined {
    const copy = this.copies.get(content);
    return copy && this.read(copy);
  }

  /** After this, what was kept outlasts a loss of power. */
  flush(): void {
    for (const path of [".data", ".kept", journalSuffix].map((suffix) => this.base + suffix))
      if (statsAt(path)) withFile(path, "r+", fdatasyncSync);
  }

  private noteGap(line: Line): void {
    try {
      this.append(line);
    } catch {
      const mark = () => appendFileSync(this.base + incompleteSuffix, "", ownerOnly);
      // A journal with no line at all already reads as a gap.
      if (this.isEmpty) attempt(mark);
      else mark();
    }
  }

  private copy(version: Version): Copy | undefined {
    const used = statsAt(`${this.base}.data`)?.size ?? 0;
    return used + version.bytes.length <= maxTurnBytes ? this.store(version, ".data") : undefined;
  }

  private store(version: Version, suffix: string): Copy {
    const { kind, mode, bytes } = version;
    const at = statsAt(this.base + suffix)?.size ?? 0;
    if (bytes.length > 0) appendFileSync(this.base + suffix, bytes, ownerOnly);
    return { kind, mode, fingerprint: fingerprint(version), at, length: bytes.length };
  }

  /** Each line starts with its separator, so one that a crash cut short spoils no other. */
  private append(line: Line): void {
    const text = `\n${JSON.stringify(line)}`;
    appendFileSync(this.base + journalSuffix, text, ownerOnly);
    this.size += Buffer.byteLength(text);
    this.apply(line);
  }

  private apply(line: Line): void {
    this.isEmpty = false;
    if ("path" in line) this.applyHistory(line.path, "undo" in line ? line : fromEarlyLine(line));
    else if ("undone" in line) this.applyEarlyUndo(line.undone);
    else if ("unwatched" in line) this.unwatched.add(line.unwatched);
    else if ("began" in line) this.runningCommands.push(line.began);
    else if ("ended" in line) this.applyEnd(line.ended);
    else if ("attempt" in line) this.attempt = line.attempt;
    else this.restored = line.restored;
  }

  private applyHistory(path: string, { undo, redo, found, left }: History): void {
    this.histories.set(path, { undo: undo.filter(changesSomething), redo, found, left });
    for (const { before } of [...undo, ...redo]) if (before) this.copies.set(before.fingerprint, before);
  }

  private applyEarlyUndo(path: string): void {
    const history = this.histories.get(path);
    if (history) history.undo = [];
    this.restored = true;
  }

  private applyEnd(command: string): void {
    const index = this.runningCommands.lastIndexOf(command);
    if (index >= 0) this.runningCommands.splice(index, 1);
  }
}

/** A file that a turn made and removed again, for one, needs no step. */
export function changesSomething({ before, after, modeChanged }: Step): boolean {
  return before?.fingerprint !== after || (before.kind !== "absent" && modeChanged === true);
}

function fromEarlyLine({ path: _, contested, ...step }: Extract<EarlyLine, { path: string }>): History {
  const undo = [{ ...step, doubt: contested ? ("saved_during" as const) : undefined }];
  return { undo, redo: [], found: step.before, left: step.after };
}

function withFile(path: string, flags: string, use: (file: number) => unknown): void {
  const file = openSync(path, flags);
  try {
    use(file);
  } finally {
    closeSync(file);
  }
}
