import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import { attempt } from "../errors.ts";
import { realPath } from "../files/paths.ts";
import { hashOf, isText, withoutMark } from "../files/text.ts";
import { maxCheckpointBytes, maxCheckpointTurns } from "../limits.ts";
import { Pace, Queue } from "../pace.ts";
import type { Editor, UndoRequest, UndoResult } from "../types.ts";
import { dataSuffix, Journal, journalSuffix, type Tracked } from "./journal.ts";
import { absent, fingerprint, fingerprintAt, restoreVersion, statsAt } from "./version.ts";

const absentFingerprint = fingerprint(absent);
const folderFingerprint = fingerprint({ ...absent, kind: "folder" });

/** Keeps what turns changed, and takes it back. It never touches a repository's own state. */
export class Checkpoints {
  private latest?: { base: string; journal: Journal };
  private readonly pruning = new Queue();

  constructor(
    private readonly folder: string,
    private readonly workspaceId: string,
    private readonly boundary: Boundary,
    private readonly editor: Editor | undefined,
  ) {}

  /** Ask again after any wait, as only the latest journal is sure to be current. */
  journal(conversation: string, turn: number): Journal {
    const base = join(this.folder, `${this.prefix(conversation)}${turn}`);
    if (this.latest?.base !== base) {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (this.pruning.idle && !existsSync(base + journalSuffix))
        this.pruning.run(() => this.prune()).catch(() => {});
      this.latest = { base, journal: new Journal(base) };
    }
    return this.latest.journal;
  }

  async undo({ conversation, turn: named, path, overwrite = false }: UndoRequest): Promise<UndoResult> {
    const wanted = (entry: Tracked) =>
      path === undefined || entry.path === resolve(this.boundary.folders[0], path);
    const turn = this.turns(conversation)
      .filter((candidate) => named === undefined || candidate === named)
      .find((candidate) => [...this.journal(conversation, candidate).tracked.values()].some(wanted));
    if (turn === undefined) throw nothingToUndo(path);

    const journal = this.journal(conversation, turn);
    guardSurvivors(journal);
    const entries = inRestoringOrder([...journal.tracked.values()].filter(wanted));
    const parents = new Set(entries.map((entry) => dirname(entry.path)));
    const unwatched = path === undefined ? [...journal.unwatched] : [];
    const result: UndoResult = { turn, restored: [], conflicts: [], permanent: [], unwatched };
    const pace = new Pace();
    for (const entry of entries) {
      if (pace.due) await pace.rest();
      const verdict = await this.restore(journal, entry, overwrite).catch(() => "permanent" as const);
      // What failed to be restored, say on a full disk, can be tried again.
      if (verdict === "restored" || verdict === "occupied" || !entry.before) journal.noteUndone(entry.path);
      // A folder comes and goes with its files, and only they are named.
      const isNamed = !(parents.has(entry.path) && isPlainFolder(entry));
      if (isNamed && verdict !== "occupied") result[verdict].push(this.boundary.locate(entry.path).shown);
    }
    this.latest = undefined;
    for (const list of [result.restored, result.conflicts, result.permanent]) list.sort();
    return result;
  }

  /** Resolves once old checkpoints are removed. */
  settled(): Promise<void> {
    return this.pruning.run(async () => {});
  }

  private async restore(journal: Journal, entry: Tracked, overwrite: boolean) {
    const { path } = entry;
    const version = journal.versionBefore(entry);
    // A link that has since replaced a parent folder would lead the write elsewhere.
    if (!version || join(realPath(dirname(path)), basename(path)) !== path) return "permanent";
    const unsaved = this.editor?.unsavedText(path);
    const current = fingerprintAt(path);
    const alreadyBack = unsaved === undefined && current === entry.before?.fingerprint;
    const changedSince = entry.contested || unsaved !== undefined || current !== entry.after;
    if (changedSince && !alreadyBack && !overwrite) return "conflicts";
    if (unsaved !== undefined && version.kind === "file" && isText(version.bytes)) {
      const applied = await this.editor?.applyEdit(path, unsaved, withoutMark(version.bytes.toString()));
      if (!applied) return "conflicts";
    }
    if (version.kind === "absent" && current === folderFingerprint && readdirSync(path).length > 0) {
      return readdirSync(path).some((name) => journal.tracked.has(join(path, name)))
        ? "conflicts"
        : "occupied";
    }
    if (entry.modeChanged || fingerprintAt(path) !== entry.before?.fingerprint) {
      restoreVersion(path, version, entry);
    }
    return "restored";
  }

  private prefix(conversation: string): string {
    return `${this.workspaceId}-${hashOf(conversation).slice(0, 16)}-`;
  }

  /** Newest first. */
  private turns(conversation: string): number[] {
    const prefix = this.prefix(conversation);
    return (attempt(() => readdirSync(this.folder)) ?? [])
      .filter((name) => name.startsWith(prefix) && name.endsWith(journalSuffix))
      .map((name) => Number(name.slice(prefix.length, -journalSuffix.length)))
      .sort((a, b) => b - a);
  }

  /** Removes the oldest turns, of any workspace, that pass the limits. */
  private async prune(): Promise<void> {
    const turns = [];
    for (const name of (await readdir(this.folder)).filter((name) => name.endsWith(journalSuffix))) {
      const base = join(this.folder, basename(name, journalSuffix));
      const { size, mtimeMs } = await stat(base + journalSuffix);
      const data = await stat(base + dataSuffix).catch(() => undefined);
      turns.push({ base, mtimeMs, bytes: size + (data?.size ?? 0) });
    }
    let total = 0;
    for (const [index, { base, bytes }] of turns.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
      total += bytes;
      if (index < maxCheckpointTurns && total <= maxCheckpointBytes) continue;
      await rm(base + dataSuffix, { force: true });
      await rm(base + journalSuffix, { force: true });
    }
  }
}

function nothingToUndo(path: string | undefined): Error {
  const what = path === undefined ? "" : ` in ${path}`;
  return new Error(
    `There is nothing to undo${what}: no change was recorded, or it is undone already or too old.`,
  );
}

/** Removals go first and from the inside out, which makes room for what comes back. */
function inRestoringOrder(entries: Tracked[]): Tracked[] {
  const sorted = [...entries].sort((a, b) => a.path.length - b.path.length);
  const isRemoval = (entry: Tracked) => entry.before?.kind === "absent";
  return [...sorted.filter(isRemoval).reverse(), ...sorted.filter((entry) => !isRemoval(entry))];
}

/** What the turn wrote may be all that is left of something that will not come back. Undo then asks. */
function guardSurvivors(journal: Journal): void {
  const entries = [...journal.tracked.values()];
  const isGone = ({ after }: Tracked) => after === absentFingerprint;
  const uncopied = entries.filter(({ before, after }) => !before && after !== folderFingerprint);
  // `gzip huge.log`
  const removedUncopied = uncopied.some(isGone);
  // `mv old new`, after which the user made another `old`.
  const displaced = new Set(
    entries
      .filter((entry) => isGone(entry) && statsAt(entry.path))
      .filter(({ path, before }) => fingerprintAt(path) !== before?.fingerprint)
      .map(({ before }) => before?.fingerprint),
  );
  for (const entry of entries.filter((other) => other.before && !isGone(other) && !isPlainFolder(other))) {
    // `cp huge.db backup.db && migrate huge.db`
    const mayBeBackup = uncopied.length > 0 && entry.before?.kind === "absent";
    if (removedUncopied || mayBeBackup || displaced.has(entry.after))
      journal.record({ ...entry, before: undefined, contested: true });
  }
}

function isPlainFolder({ before, after }: Tracked): boolean {
  if (before?.kind === "absent") return after === folderFingerprint;
  return before?.kind === "folder";
}
