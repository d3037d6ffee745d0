import { mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { attempt } from "../errors.ts";
import { hashOf } from "../files/text.ts";
import { sweepTemporaries } from "../files/write.ts";
import { Queue } from "../pace.ts";
import { Journal } from "./journal.ts";
import { maxCheckpointBytes, maxCheckpointTurns } from "./limits.ts";

/** What put a turn at the end of the order. */
export type Standing = "recorded" | "undone";

/** The files of one turn. */
interface StoredTurn {
  name: string;
  files: string[];
  /** Its place in the order. A turn from before places were given has 0. */
  place: number;
  /** Such a turn may hold the only copy of what Undo or Redo overwrote, so it is never removed. */
  wasUndone: boolean;
}

/** An empty file gives a turn its place in the order, which thus never rests on the clock. */
const placeMark = /\.(\d+)\.([a-z]+)$/;
/** Another empty file names the message that began the turn. */
const messageMark = ".message-";
const sweptTurns = 3;

/** The folder of checkpoints, which all workspaces of a client share. */
export class Journals {
  private recording?: Journal;
  /** The message that began the turn of `recording`. */
  private recordingFor?: string;
  private readonly tidying = new Queue();

  constructor(
    private readonly folder: string,
    private readonly workspaceId: string,
  ) {
    this.tidy(() => this.sweep());
  }

  /** The journal to record in. Ask again after any wait, as another may have been written to meanwhile. */
  forRecording(conversation: string, turn: number, message?: string): Journal {
    const base = this.base(conversation, turn);
    if (this.recording?.base === base && this.recordingFor === message && this.recording.isCurrent)
      return this.recording;
    attempt(() => {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (message) this.claim(base, message);
    });
    const journal = this.open(conversation, turn);
    this.recording = journal;
    this.recordingFor = message;
    attempt(() => this.moveToEnd(journal, "recorded"));
    if (this.tidying.idle) this.tidy(() => this.prune());
    return journal;
  }

  open(conversation: string, turn: number): Journal {
    return new Journal(this.base(conversation, turn), turn);
  }

  /** The turns of a conversation that have a checkpoint, from the one that was undone or recorded last. */
  turns(conversation: string): number[] {
    const prefix = this.prefix(conversation);
    const own = this.list().filter(({ name }) => name.startsWith(prefix));
    return own.map(({ name }) => Number(name.slice(prefix.length)));
  }

  moveToEnd({ base }: Journal, standing: Standing): void {
    const place = (this.list()[0]?.place ?? 0) + 1;
    writeFileSync(`${base}.${place}.${standing}`, "", { mode: 0o600 });
  }

  /** Resolves once old checkpoints and stray temporary files are removed. */
  settled(): Promise<void> {
    return this.tidying.run(async () => {});
  }

  /**
   * A host that was restored from a backup gives a new turn the number of one that it lost. The lost turn's
   * files get another name, so that Undo of the new turn does not take back the lost turn's work too.
   */
  private claim(base: string, message: string): void {
    const mark = base + messageMark + hashOf(message).slice(0, 16);
    const stored = this.list().find(({ name }) => name === basename(base));
    if (stored?.files.some((file) => file.startsWith(base + messageMark) && file !== mark)) {
      for (const file of stored.files)
        renameSync(file, join(this.folder, `lost${stored.place}-${basename(file)}`));
    }
    writeFileSync(mark, "", { mode: 0o600 });
  }

  private prefix(conversation: string): string {
    return `${this.workspaceId}-${hashOf(conversation).slice(0, 16)}-`;
  }

  /** The number becomes part of a file's name, and comes from the host. */
  private base(conversation: string, turn: number): string {
    return join(this.folder, `${this.prefix(conversation)}${Number.isSafeInteger(turn) ? turn : 0}`);
  }

  private tidy(job: () => Promise<void>): void {
    this.tidying.run(job).catch(() => {}); // The next turn tries again.
  }

  /** The last in the order comes first. */
  private list(): StoredTurn[] {
    const turns = new Map<string, StoredTurn>();
    for (const file of attempt(() => readdirSync(this.folder)) ?? []) {
      const name = file.slice(0, file.indexOf("."));
      const turn = turns.get(name) ?? { name, files: [], place: 0, wasUndone: false };
      const [, place = 0, standing = "recorded"] = placeMark.exec(file) ?? [];
      turn.files.push(join(this.folder, file));
      turn.place = Math.max(turn.place, Number(place));
      turn.wasUndone ||= standing !== "recorded";
      turns.set(name, turn);
    }
    return [...turns.values()].sort((a, b) => b.place - a.place);
  }

  /** Removes the oldest turns, of any workspace, that pass the limits. */
  private async prune(): Promise<void> {
    const turns = [];
    for (const turn of this.list().filter(({ wasUndone }) => !wasUndone)) {
      const stats = await Promise.all(
        turn.files.filter((file) => !placeMark.test(file)).map((file) => stat(file)),
      );
      const bytes = stats.reduce((total, { size }) => total + size, 0);
      turns.push({ ...turn, bytes, time: Math.max(0, ...stats.map(({ mtimeMs }) => mtimeMs)) });
    }
    turns.sort((a, b) => b.place - a.place || b.time - a.time);
    let total = 0;
    for (const [index, turn] of turns.entries()) {
      total += turn.bytes;
      const fits = index < maxCheckpointTurns && total <= maxCheckpointBytes;
      if (fits || index === 0 || turn.name === basename(this.recording?.base ?? "")) continue;
      for (const file of turn.files) await rm(file, { force: true });
    }
  }

  /** A path is in a journal before it is written, so the last ones say where a killed client left a file. */
  private async sweep(): Promise<void> {
    const own = this.list().filter(({ name }) => name.startsWith(`${this.workspaceId}-`));
    const journals = own.slice(0, sweptTurns).map(({ name }) => new Journal(join(this.folder, name), 0));
    const folders = journals.flatMap(({ histories }) => [...histories.keys()].map(dirname));
    for (const folder of new Set(folders)) await sweepTemporaries(folder);
  }
}
