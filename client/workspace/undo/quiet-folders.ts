import { type FSWatcher, readFileSync, statfsSync, watch } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { attempt } from "../errors.ts";
import { onDisk } from "./disk-path.ts";

/** The file systems that report every change: ext4, XFS, Btrfs, F2FS, ZFS and tmpfs. */
const localFileSystems = [0xef53, 0x58465342, 0x9123683e, 0xf2f52010, 0x2fc12fc1, 0x01021994];
/** The kernel drops events without a word once 16,384 wait, so far fewer are taken to mean "anything". */
const maxEvents = 2000;
/**
 * The user's other programs need watches too. The standalone program takes none: its runtime reads events on
 * another thread, so an event could come after `list`, and a user's save would count as the command's.
 */
const shareOfWatches = process.versions.bun ? 0 : 0.25;

/**
 * Knows in which folders nothing has happened, so that the look before a command can pass over their files.
 * It needs Linux, which queues an event before the change's system call returns.
 */
export class QuietFolders {
  private readonly watchers = new Map<string, FSWatcher>();
  private quiet = new Set<string>();
  private events = 0;
  private room?: number;

  /** Call it before the folders' files are looked at. From then on, those that can be watched are quiet. */
  restart(folders: string[]): void {
    this.room ??=
      shareOfWatches * Number(attempt(() => readFileSync("/proc/sys/fs/inotify/max_user_watches")) ?? 0);
    const wanted = new Set(folders);
    for (const folder of this.watchers.keys()) if (!wanted.has(folder)) this.forget(folder);
    for (const folder of folders)
      if (!this.watchers.has(folder) && this.watchers.size < this.room) attempt(() => this.watch(folder));
    this.quiet = new Set(this.watchers.keys());
    this.events = 0;
  }

  /** Call it when another folder may have taken this path, since a watch follows the folder. */
  forget(folder: string): void {
    this.watchers.get(folder)?.close();
    this.watchers.delete(folder);
    this.quiet.delete(folder);
  }

  /** The folders in which nothing has happened since `restart`. */
  async list(): Promise<ReadonlySet<string>> {
    // The second turn of the event loop is sure to have read the queue.
    await setImmediate();
    await setImmediate();
    return this.events > maxEvents ? new Set() : this.quiet;
  }

  close(): void {
    for (const folder of this.watchers.keys()) this.forget(folder);
  }

  private watch(folder: string): void {
    if (!localFileSystems.includes(statfsSync(onDisk(folder)).type)) return;
    const watcher = watch(onDisk(folder), { persistent: false }, () => {
      this.events++;
      this.quiet.delete(folder);
    });
    this.watchers.set(
      folder,
      watcher.on("error", () => this.forget(folder)),
    );
  }
}
