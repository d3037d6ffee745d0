import { constants, type Stats } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { Emitter } from "../../link/emitter.ts";
import type { Boundary } from "../access/boundary.ts";
import { holdsHostState } from "../access/state-folders.ts";
import { isHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { IgnoreScope } from "../files/ignore.ts";
import { below } from "../files/paths.ts";
import { Spool } from "../files/spool.ts";
import { stampOf } from "../files/stamp.ts";
import { isTemporary, permissionBits } from "../files/write.ts";
import { mebibyte } from "../limits.ts";
import { Pace, Queue, unlessAborted } from "../pace.ts";
import { chooseCopies } from "./budget.ts";
import { BulkReader, smallFilesBytes } from "./bulk-reader.ts";
import { clockTick, isRecent, wasMovedIn } from "./file-times.ts";
import { countEntries, listFolder } from "./folder-entries.ts";
import { maxCopiedBytes, maxCopiedFileBytes, maxIgnoredEntries, maxWatchedEntries } from "./limits.ts";
import { QuietFolders } from "./quiet-folders.ts";
import { absent, type Kind, kindOf, readVersion, statsAt, type Version } from "./version.ts";

interface Entry {
  kind: Kind;
  mode: number;
  inode: number;
  stamp: number;
  /** It had only just changed, and may change again without moving its stamp. */
  unsure?: boolean;
  /** The first copy leaves it out. */
  ctimeMs?: number;
  /** It came from a place that is not watched. */
  movedIn?: boolean;
  size: number;
  /** The folder that holds it. */
  parent: string;
  /** Where the spool has the content. */
  copyAt?: number;
  /** Only a folder whose entries are watched has one. */
  scope?: IgnoreScope;
}

/** A path that a command changed. A version is undefined if no copy of it was kept. */
export interface Difference {
  path: string;
  /** It names another inode now. */
  relinked: boolean;
  /** It was saved just before or just after the job, while the workspace was being looked at. */
  outsideJob?: boolean;
  /** What it holds now may have come from a place that is not watched, and exist nowhere else. */
  fromUnwatched?: boolean;
  /** Of what it held before. */
  size: number;
  before(): Version | undefined;
  after(): Version | undefined;
}

/** For each changed path, its entry when the recording began. */
type Recording = Map<string, Entry | undefined>;

/** Stands for what a folder that is not watched held. */
const unknown: Entry = { kind: "special", mode: 0, inode: 0, stamp: 0, size: 0, parent: "" };

/** A file of the first copy. */
interface Found {
  path: string;
  entry: Entry;
}

/** How much the first copy reads at once. */
const batchBytes = 8 * mebibyte;
/** In a smaller workspace, to look at every file costs less than to watch folders. */
const minEntriesForWatching = 30_000;

/**
 * A copy of the workspace, from which to tell and undo what commands change. The first refresh reads
 * every file, and later ones only those whose stamp moved. `.git` and large ignored folders are not watched.
 */
export class Snapshot {
  private readonly moves = new Emitter<string[] | undefined>();
  /** Tells which paths may have changed since they were last looked at. Undefined stands for all. */
  readonly onMoved = this.moves.on;

  private readonly entries = new Map<string, Entry>();
  private readonly recordings = new Set<Recording>();
  private readonly queue = new Queue();
  private readonly spool: Spool;
  private readonly closing = new AbortController();
  private readonly pace = new Pace(this.closing.signal);
  private readonly reader = new BulkReader();
  private readonly quietFolders = new QuietFolders();
  /** During the first refresh, the regular files wait here to be copied together. */
  private found?: Found[];
  /** Those of the copied files that changed or vanished in this refresh. They may turn up under another name. */
  private keptInodes = new Set<number | undefined>();
  /** The paths that this refresh has met for the first time, unless it makes the first copy. */
  private arrived: string[] = [];
  private refreshedAt = 0;
  private firstCopyBytes = 0;

  constructor(
    private readonly boundary: Boundary,
    spoolFolder: string,
    private readonly watchFrom = minEntriesForWatching,
  ) {
    this.spool = new Spool(spoolFolder);
  }

  /** Makes the first copy ahead of need. */
  warm(): void {
    if (this.entries.size === 0) this.queue.run(() => this.refresh()).catch(() => {});
  }

  /** Runs a job, and gives `report` what changed meanwhile. The versions can be read until it returns. */
  async around<T, R>(
    signal: AbortSignal,
    job: () => Promise<T>,
    report: (result: T, differences: Difference[]) => Promise<R>,
  ) {
    const recording: Recording = new Map();
    const askedAt = Date.now();
    try {
      const prepared = this.queue.run(() => this.prepare());
      await unlessAborted(prepared, signal);
      this.recordings.add(recording);
      const startedAt = Date.now();
      const result = await job();
      const endedAt = Date.now();
      // A file that only moved with its folder keeps a time from before all this.
      const isOutsideJob = ({ ctimeMs = 0 }: Entry) => {
        const tick = clockTick({ ctimeMs });
        return (ctimeMs > askedAt && ctimeMs < startedAt - tick) || ctimeMs > endedAt + tick;
      };
      await this.queue.run(() => this.refresh());
      const differences = [...recording].map(([path, before]) => this.difference(path, before, isOutsideJob));
      return await report(result, differences);
    } finally {
      this.recordings.delete(recording);
    }
  }

  /** Brings the copy up to date, and shows `visit` each copied file of at most `maxBytes`. */
  lend(maxBytes: number, visit: (folder: string, name: string, bytes: Buffer) => void): Promise<void> {
    return this.queue.run(async () => {
      this.closing.signal.throwIfAborted();
      await this.prepare();
      // The small files come first in the spool, and one read gets them all.
      const first = this.spool.read(0, Math.min(this.spool.end, smallFilesBytes));
      let count = 0;
      for (const [path, { kind, parent, size, copyAt }] of this.entries) {
        if (kind !== "file" || copyAt === undefined || size > maxBytes) continue;
        if (count++ % 64 === 0 && this.pace.due) await this.pace.rest();
        const end = copyAt + size;
        const bytes = end <= first.length ? first.subarray(copyAt, end) : this.spool.read(copyAt, end);
        visit(parent, path.slice(path.lastIndexOf(sep) + 1), bytes);
      }
    });
  }

  /** Looks at every file, if there is a copy, so that `onMoved` has told of all changes up to now. */
  lookAgain(): Promise<void> {
    return this.queue.run(async () => (this.entries.size > 0 ? this.refresh() : undefined));
  }

  /** The folders whose contents are not watched, apart from `.git`. */
  unwatched(): string[] {
    const folders = [];
    for (const [path, { kind, scope }] of this.entries) if (kind === "folder" && !scope) folders.push(path);
    return folders.filter((folder) => !isRepository(folder));
  }

  /** Whether the path lies in one of those folders. */
  isUnwatched(path: string): boolean {
    const parent = dirname(path);
    const entry = this.entries.get(parent);
    if (entry) return entry.kind === "folder" && !entry.scope && !isRepository(parent);
    return parent !== path && this.isUnwatched(parent);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.queue.run(async () => this.reset());
    await this.reader.close();
  }

  /** Old versions pile up in the spool, so it is started afresh from time to time. */
  private async prepare(): Promise<void> {
    if (this.recordings.size === 0 && this.spool.end > this.firstCopyBytes + maxCopiedBytes / 2) this.reset();
    await this.refresh(await this.quietFolders.list());
  }

  private reset(): void {
    this.entries.clear();
    this.spool.close();
    this.quietFolders.close();
    this.firstCopyBytes = 0;
  }

  private difference(
    path: string,
    before: Entry | undefined,
    isOutsideJob: (entry: Entry) => boolean,
  ): Difference {
    const after = this.entries.get(path);
    const relinked = before?.inode !== after?.inode;
    return {
      path,
      relinked,
      outsideJob: after !== undefined && isOutsideJob(after),
      fromUnwatched: relinked && after?.movedIn,
      size: before?.size ?? 0,
      before: () => this.version(before),
      after: () => this.version(after),
    };
  }

  private version(entry: Entry | undefined): Version | undefined {
    if (!entry) return absent;
    const { kind, mode, size, copyAt, scope } = entry;
    if (scope) return { ...absent, kind, mode };
    return copyAt === undefined ? undefined : { kind, mode, bytes: this.spool.read(copyAt, copyAt + size) };
  }

  /** It passes over the files of `quiet` folders. */
  private async refresh(quiet?: ReadonlySet<string>): Promise<void> {
    const startedAt = Date.now();
    const moved = this.entries.size === 0 ? await this.copyAll() : await this.catchUp(quiet);
    if (this.refreshedAt > 0) this.moves.emit(moved);
    this.refreshedAt = startedAt;
  }

  private async copyAll(): Promise<undefined> {
    const found: Found[] = [];
    this.found = found;
    try {
      for (const root of this.boundary.folders) if (!this.entries.has(root)) await this.update(root);
    } finally {
      this.found = undefined;
    }
    if (this.entries.size + found.length >= this.watchFrom)
      this.quietFolders.restart([...this.entries].flatMap(([path, { scope }]) => (scope ? path : [])));
    const lookedAt = Date.now();
    const scanned = this.reader.scanAndReadSmall(found.map(({ path }) => path));
    // The other thread reads meanwhile.
    const [{ factsAt, bytes: small }] = await Promise.all([scanned, this.addAll(found)]);
    const smallAt = this.store(small);
    const files: { path: string; size: number; entry: Entry }[] = [];
    for (let index = 0; index < found.length; index++) {
      if (index % 256 === 0 && this.pace.due) await this.pace.rest();
      const { path, entry } = found[index] as Found;
      const facts = factsAt(index);
      entry.size = facts.size;
      entry.mode = facts.mode & permissionBits;
      entry.inode = facts.ino;
      entry.stamp = facts.stamp;
      entry.unsure = isRecent(facts, lookedAt);
      if (facts.readAt >= 0 && smallAt !== undefined) entry.copyAt = smallAt + facts.readAt;
      else if ((facts.mode & constants.S_IFMT) === constants.S_IFREG)
        files.push({ path, size: facts.size, entry });
    }
    const chosen = await chooseCopies(files, maxCopiedBytes - small.length, this.boundary.folders);
    for (let next = 0; next < chosen.length; ) {
      this.closing.signal.throwIfAborted();
      const start = next;
      for (let bytes = 0; bytes < batchBytes && next < chosen.length; next++)
        bytes += chosen[next]?.size ?? 0;
      const batch = chosen.slice(start, next);
      const { bytes, complete } = await this.reader.read(batch);
      let at = this.store(bytes);
      if (at === undefined) break;
      for (const [index, { entry, size }] of batch.entries()) {
        if (complete[index]) entry.copyAt = at;
        at += size;
      }
    }
    this.reader.rest();
    this.firstCopyBytes = this.spool.end;
  }

  private async addAll(found: Found[]): Promise<void> {
    let count = 0;
    for (const { path, entry } of found) {
      if (count++ % 256 === 0 && this.pace.due) await this.pace.rest();
      this.entries.set(path, entry);
    }
  }

  /** Returns the paths that changed or are new. */
  private async catchUp(quiet: ReadonlySet<string> | undefined): Promise<string[]> {
    const moved = await this.movedPaths(quiet);
    this.arrived = [];
    const kept = moved
      .map((path) => this.entries.get(path))
      .filter((entry) => entry?.copyAt !== undefined || entry?.scope);
    this.keptInodes = new Set(kept.map((entry) => entry?.inode));
    // Parents come before their entries, so a folder's fate is known by the time that they are looked at.
    for (const path of moved.sort()) await this.update(path);
    for (const root of this.boundary.folders) if (!this.entries.has(root)) await this.update(root);
    return moved.concat(this.arrived);
  }

  private async movedPaths(quiet: ReadonlySet<string> | undefined): Promise<string[]> {
    const paths: string[] = [];
    const stamps: number[] = [];
    const folders: string[] = [];
    for (const [path, { kind, parent, stamp, unsure, scope }] of this.entries) {
      if (scope) folders.push(path);
      if (kind !== "folder" && quiet?.has(parent) && !unsure) continue;
      paths.push(path);
      stamps.push(unsure ? Number.NaN : stamp);
    }
    if (!quiet && this.entries.size >= this.watchFrom) this.quietFolders.restart(folders);
    const factsAt = await this.reader.scan(paths);
    const moved = paths.filter((_, index) => stamps[index] !== factsAt(index).stamp);
    // Below a folder that another replaced, the same paths are other files, whatever their stamps say.
    const replaced = moved.filter((path) => {
      const entry = this.entries.get(path);
      const stats = entry?.scope && statsAt(path);
      return entry?.scope && !(stats?.isDirectory() && stats.ino === entry.inode);
    });
    if (replaced.length === 0) return moved;
    const gone = new Set(replaced);
    const all = new Set(moved);
    // The map has a folder before the folders in it.
    for (const [path, { parent, scope }] of this.entries) {
      if (!gone.has(parent)) continue;
      all.add(path);
      if (scope) gone.add(path);
      this.quietFolders.forget(path);
    }
    return [...all];
  }

  private async update(path: string): Promise<void> {
    if (this.pace.due) await this.pace.rest();
    const old = this.entries.get(path);
    const isReachable = this.entries.get(dirname(path))?.scope || this.boundary.folders.includes(path);
    // A folder may have become a host's since it was copied.
    if (this.boundary.isState(path)) return void this.entries.delete(path);
    const stats = isReachable ? statsAt(path) : undefined;
    if (!stats) {
      if (this.entries.delete(path)) this.note(path, old);
      return;
    }
    if (!old && !this.found) this.arrived.push(path);
    const entry = {
      size: stats.size,
      parent: dirname(path),
      kind: kindOf(stats),
      mode: stats.mode & permissionBits,
      inode: stats.ino,
      stamp: stampOf(stats),
      ctimeMs: stats.ctimeMs,
      movedIn:
        old?.inode === stats.ino
          ? old.movedIn
          : !this.keptInodes.has(stats.ino) && wasMovedIn(stats, this.refreshedAt, old !== undefined),
    };
    if (entry.kind === "folder") return this.updateFolder(path, stats, entry);
    this.updateFile(path, stats, entry, old);
  }

  private async updateFolder(path: string, stats: Stats, entry: Entry): Promise<void> {
    const parentScope = this.entries.get(dirname(path))?.scope;
    const old = this.entries.get(path);
    const watched = old?.kind === "folder" ? old.scope !== undefined : this.shouldWatch(path, parentScope);
    this.entries.set(path, entry);
    if (old?.inode !== stats.ino || old.stamp !== entry.stamp) this.quietFolders.forget(path);
    if (!watched) {
      // What git does within its folder is its own affair. That the folder came or went is not.
      if (!isRepository(path) || old?.inode !== stats.ino) this.note(path, unknown);
      return;
    }
    entry.unsure = isRecent(stats);
    const { files, others } = listFolder(path, entry.stamp, this.boundary.links);
    const has = (name: string) => files.includes(name) || others.includes(name);
    entry.scope = parentScope?.enter(path, basename(path), has) ?? IgnoreScope.of(path);
    if (old?.kind !== "folder") this.note(path, old);
    if (holdsHostState(has)) return;
    for (const [names, areFiles] of [
      [files, true],
      [others, false],
    ] as const) {
      for (const name of names) {
        const child = below(path, name);
        const pointsToRepository = name === ".git" && !statsAt(child)?.isDirectory();
        if (pointsToRepository || isTemporary(name)) continue;
        if (this.found && areFiles) this.found.push({ path: child, entry: unreadFile(path) });
        else if (!this.entries.has(child)) await this.update(child);
      }
    }
  }

  private updateFile(path: string, stats: Stats, entry: Entry, before: Entry | undefined): void {
    // Large files leave room for the small ones that change after them.
    const room = this.firstCopyBytes + maxCopiedBytes - this.spool.end;
    const version = readVersion(path, stats, Math.min(maxCopiedFileBytes, room / 2));
    const same = version && before?.kind === entry.kind && this.version(before)?.bytes.equals(version.bytes);
    entry.size = version?.bytes.length ?? entry.size;
    entry.copyAt = same ? before.copyAt : version && this.store(version.bytes);
    const untouched = before?.inode === entry.inode && before.stamp === entry.stamp;
    entry.unsure = entry.copyAt !== undefined && isRecent(stats);
    this.entries.set(path, entry);
    const unchanged = same ? before.mode === entry.mode : untouched && before.copyAt === undefined;
    if (entry.kind !== "special" && !unchanged) this.note(path, before);
  }

  /** Returns where the bytes start. A full disk must not stop the command that would free it. */
  private store(bytes: Buffer): number | undefined {
    return attempt(() => {
      const from = this.spool.end;
      this.spool.append(bytes);
      return from;
    });
  }

  private shouldWatch(folder: string, parentScope: IgnoreScope | undefined): boolean {
    if (this.entries.size + (this.found?.length ?? 0) >= maxWatchedEntries || isRepository(folder))
      return false;
    const name = basename(folder);
    const isIgnored = parentScope && (isHeavyFolder(name) || parentScope.ignores(name, true));
    return !isIgnored || countEntries(folder, maxIgnoredEntries) <= maxIgnoredEntries;
  }

  private note(path: string, before: Entry | undefined): void {
    for (const recording of this.recordings) if (!recording.has(path)) recording.set(path, before);
  }
}

/** It has every field that the first copy fills in, since to add one later would change the object's layout. */
function unreadFile(parent: string): Entry {
  return {
    kind: "file",
    mode: 0,
    inode: 0,
    stamp: Number.NaN,
    unsure: false,
    size: 0,
    parent,
    copyAt: undefined,
  };
}

function isRepository(path: string): boolean {
  return basename(path) === ".git";
}
