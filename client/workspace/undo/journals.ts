import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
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

const shortHash = (text: string) => hashOf(text).slice(0, 16);
const markOf = (message: string) => messageMark + shortHash(message);

/** The folder of checkpoints, which all workspaces of a client share. */
export class Journals {
  private recording?: Journal;
  private readonly tidying = new Queue();

  constructor(
    private readonly folder: string,
    private readonly workspaceId: string,
  ) {
    this.tidy(() => this.sweep());
  }

  /** The journal to record in. Ask again after any wait, as another may have been written to meanwhile. */
  forRecording(conversation: string, turn: number, message?: string): Journal {
    const base = this.base(conversation, turn, message);
    if (this.recording?.base === base && this.recording.isCurrent) return this.recording;
    attempt(() => {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (message) writeFileSync(base + markOf(message), "", { mode: 0o600 });
    });
    const journal = new Journal(base, turn);
    this.recording = journal;
    attempt(() => this.moveToEnd(journal, "recorded"));
    if (this.tidying.idle) this.tidy(() => this.prune());
    return journal;
  }

  /** `message` is the ID of the message that began the turn. */
  open(conversation: string, turn: number, message?: string): Journal {
    return new Journal(this.base(conversation, turn, message), turn);
  }

  /** All checkpoints of a conversation, from the one that was undone or recorded last. Lost turns have theirs too. */
  stored(conversation: string): Pick<Journal, "base" | "turn">[] {
    const prefix = this.prefix(conversation);
    const own = this.list().filter(({ name }) => name.startsWith(prefix));
    return own.map(({ name }) => ({
      base: join(this.folder, name),
      turn: Number.parseInt(name.slice(prefix.length), 10),
    }));
  }

  moveToEnd({ base }: Journal, standing: Standing): void {
    const place = (this.list()[0]?.place ?? 0) + 1;
    writeFileSync(`${base}.${place}.${standing}`, "", { mode: 0o600 });
  }

  /** Resolves once old checkpoints and stray temporary files are removed. */
  settled(): Promise<void> {
    return this.tidying.run(async () => {});
  }

  private prefix(conversation: string): string {
    return `${this.workspaceId}-${shortHash(conversation)}-`;
  }

  /**
   * A host that was restored from a backup gives a new turn the number of one that it lost. The first turn to
   * record keeps the name that has only the number, and any other gets a name that also stands for its message.
   */
  private base(conversation: string, turn: number, message: string | undefined): string {
    // The number becomes part of a file's name, and comes from the host.
    const first = join(this.folder, `${this.prefix(conversation)}${Number.isSafeInteger(turn) ? turn : 0}`);
    if (!message || existsSync(first + markOf(message))) return first;
    const other = `${first}-${shortHash(message)}`;
    const isTaken = () =>
      attempt(() => readdirSync(this.folder))?.some((file) => file.startsWith(basename(first) + messageMark));
    return existsSync(other + markOf(message)) || isTaken() ? other : first;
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
