import { opendirSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import { isHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { IgnoreScope } from "../files/ignore.ts";
import { below, within } from "../files/paths.ts";
import { Spool } from "../files/spool.ts";
import { permissionBits } from "../files/write.ts";
import { maxCopiedBytes, maxCopiedFileBytes, maxIgnoredEntries, maxProjectFiles } from "../limits.ts";
import { Pace, Queue, unlessAborted } from "../pace.ts";
import { readFolder } from "../walk.ts";
import { StampReader, stampOf } from "./stamps.ts";
import { absent, type Kind, kindOf, readVersion, statsAt, type Version } from "./version.ts";

interface Entry {
  kind: Kind;
  mode: number;
  inode: number;
  stamp: number;
  /** Where the spool has the content. */
  copy?: { from: number; to: number };
  /** Only a folder whose entries are watched has one. */
  scope?: IgnoreScope;
}

/** A path that a command changed. A version is undefined if no copy of it was kept. */
export interface Difference {
  path: string;
  /** It names another inode now. */
  relinked: boolean;
  before(): Version | undefined;
  after(): Version | undefined;
}

/** For each changed path, its entry when the recording began. */
type Recording = Map<string, Entry | undefined>;

/** Stands for content that came from a place that is not watched. */
const unknown: Entry = { kind: "special", mode: 0, inode: 0, stamp: 0 };

/**
 * A copy of the workspace, from which to tell and undo what commands change. The first refresh reads
 * every file, and later ones only those whose stamp moved. `.git` and large ignored folders are not watched.
 */
export class Snapshot {
  private readonly entries = new Map<string, Entry>();
  private readonly recordings = new Set<Recording>();
  private readonly queue = new Queue();
  private readonly spool: Spool;
  private readonly closing = new AbortController();
  private readonly pace = new Pace(this.closing.signal);
  private readonly stamps = new StampReader();
  /** Those of the copied files that changed or vanished in this refresh. They may turn up under another name. */
  private keptInodes = new Set<number | undefined>();
  private refreshedAt = 0;
  private firstCopyBytes = 0;

  constructor(
    private readonly boundary: Boundary,
    spoolFolder: string,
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
    try {
      const prepared = this.queue.run(() => this.prepare());
      await unlessAborted(prepared, signal);
      this.recordings.add(recording);
      const result = await job();
      await this.queue.run(() => this.refresh());
      const differences = [...recording].map(([path, before]) => this.difference(path, before));
      return await report(result, differences);
    } finally {
      this.recordings.delete(recording);
    }
  }

  /** The folders whose contents are not watched, apart from `.git`. */
  unwatched(): string[] {
    const folders = [];
    for (const [path, { kind, scope }] of this.entries) if (kind === "folder" && !scope) folders.push(path);
    return folders.filter((folder) => !isRepository(folder));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.queue.run(async () => this.reset());
    await this.stamps.close();
  }

  /** Old versions pile up in the spool, so it is started afresh from time to time. */
  private async prepare(): Promise<void> {
    if (this.recordings.size === 0 && this.spool.end > this.firstCopyBytes + maxCopiedBytes / 2) this.reset();
    await this.refresh();
  }

  private reset(): void {
    this.entries.clear();
    this.spool.close();
    this.firstCopyBytes = 0;
  }

  private difference(path: string, before: Entry | undefined): Difference {
    const after = this.entries.get(path);
    const relinked = before?.inode !== after?.inode;
    return { path, relinked, before: () => this.version(before), after: () => this.version(after) };
  }

  private version(entry: Entry | undefined): Version | undefined {
    if (!entry) return absent;
    const { kind, mode, copy, scope } = entry;
    if (scope) return { ...absent, kind, mode };
    return copy && { kind, mode, bytes: this.spool.read(copy.from, copy.to) };
  }

  private async refresh(): Promise<void> {
    const startedAt = Date.now();
    const isFirst = this.entries.size === 0;
    const moved = await this.movedPaths();
    const kept = moved.map((path) => this.entries.get(path)).filter((entry) => entry?.copy ?? entry?.scope);
    this.keptInodes = new Set(kept.map((entry) => entry?.inode));
    // Parents come before their entries, so a folder's fate is known by the time that they are looked at.
    for (const path of moved.sort()) await this.update(path);
    for (const root of this.boundary.folders.filter((folder) => !this.entries.has(folder)))
      await this.update(root);
    if (isFirst) this.firstCopyBytes = this.spool.end;
    this.refreshedAt = startedAt;
  }

  private async movedPaths(): Promise<string[]> {
    const known = [...this.entries.values()];
    const paths = [...this.entries.keys()];
    const stamps = await this.stamps.read(paths);
    const moved = paths.filter((_, index) => known[index]?.stamp !== stamps[index]);
    // Below a folder that became a link, the same paths are other files, whatever their stamps say.
    const links = moved.filter((path) => this.entries.get(path)?.scope && statsAt(path)?.isSymbolicLink());
    return moved.concat(links.flatMap((link) => paths.filter((path) => within(link, path))));
  }

  private async update(path: string): Promise<void> {
    if (this.pace.due) await this.pace.rest();
    const old = this.entries.get(path);
    const isReachable = this.entries.get(dirname(path))?.scope || this.boundary.folders.includes(path);
    const stats = isReachable ? statsAt(path) : undefined;
    if (!stats) {
      if (this.entries.delete(path)) this.note(path, old);
      return;
    }
    const entry = {
      kind: kindOf(stats),
      mode: stats.mode & permissionBits,
      inode: stats.ino,
      stamp: stampOf(stats),
    };
    const before = old?.inode !== stats.ino && this.wasMovedIn(stats) ? unknown : old;
    if (entry.kind === "folder") return this.updateFolder(path, stats, entry, before);
    this.updateFile(path, stats, entry, before);
  }

  /** Undoing the arrival of an old file of which there is no copy would destroy it. */
  private wasMovedIn(stats: Stats): boolean {
    const isOld = stats.birthtimeMs > 0 && stats.birthtimeMs < this.refreshedAt - clockTick(stats);
    return isOld && !this.keptInodes.has(stats.ino);
  }

  private async updateFolder(
    path: string,
    stats: Stats,
    entry: Entry,
    before: Entry | undefined,
  ): Promise<void> {
    const parentScope = this.entries.get(dirname(path))?.scope;
    const old = this.entries.get(path);
    const watched = old?.kind === "folder" ? old.scope !== undefined : this.shouldWatch(path, parentScope);
    this.entries.set(path, entry);
    if (!watched) {
      // What git does within its folder is its own affair. That the folder came or went is not.
      if (!isRepository(path) || old?.inode !== stats.ino) this.note(path, unknown);
      return;
    }
    if (isRecent(stats)) entry.stamp = Number.NaN;
    const children = await readFolder(path);
    entry.scope = parentScope?.enter(path, basename(path), children) ?? IgnoreScope.of(path);
    if (old?.kind !== "folder") this.note(path, before);
    for (const found of children) {
      const child = below(path, found.name);
      const pointsToRepository = isRepository(child) && !found.isDirectory();
      const skipped = pointsToRepository || this.entries.has(child) || this.boundary.isState(child);
      if (!skipped) await this.update(child);
    }
  }

  private updateFile(path: string, stats: Stats, entry: Entry, before: Entry | undefined): void {
    const room = this.spool.end < this.firstCopyBytes + maxCopiedBytes ? maxCopiedFileBytes : 0;
    const version = readVersion(path, stats, room);
    const same = version && before?.kind === entry.kind && this.version(before)?.bytes.equals(version.bytes);
    entry.copy = same ? before.copy : version && this.store(version.bytes);
    if (entry.copy && isRecent(stats)) entry.stamp = Number.NaN;
    this.entries.set(path, entry);
    if (entry.kind !== "special" && (!same || before.mode !== entry.mode)) this.note(path, before);
  }

  /** A full disk must not stop the command that would free it. */
  private store(bytes: Buffer): Entry["copy"] {
    return attempt(() => {
      const from = this.spool.end;
      this.spool.append(bytes);
      return { from, to: this.spool.end };
    });
  }

  private shouldWatch(folder: string, parentScope: IgnoreScope | undefined): boolean {
    if (this.entries.size >= maxProjectFiles || isRepository(folder)) return false;
    const name = basename(folder);
    const isIgnored = parentScope && (isHeavyFolder(name) || parentScope.ignores(name, true));
    return !isIgnored || countEntries(folder, maxIgnoredEntries) <= maxIgnoredEntries;
  }

  private note(path: string, before: Entry | undefined): void {
    for (const recording of this.recordings) if (!recording.has(path)) recording.set(path, before);
  }
}

function isRepository(path: string): boolean {
  return basename(path) === ".git";
}

/** How coarse the file's timestamps may be. Whole seconds betray an old file system. */
function clockTick(stats: Stats): number {
  return stats.ctimeMs % 1000 === 0 ? 2000 : 20;
}

/** A change within the same tick would leave the stamp as it is, so the stamp cannot be trusted yet. */
function isRecent(stats: Stats): boolean {
  return Math.abs(Date.now() - stats.ctimeMs) < clockTick(stats);
}

/** Stops counting once past `limit`. */
function countEntries(folder: string, limit: number): number {
  const handle = attempt(() => opendirSync(folder));
  let total = 0;
  for (let entry = handle?.readSync(); entry && total <= limit; entry = handle?.readSync()) {
    total += 1 + (entry.isDirectory() ? countEntries(join(folder, entry.name), limit - total - 1) : 0);
  }
  handle?.closeSync();
  return total;
}
