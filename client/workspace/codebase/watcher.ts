import { type FSWatcher, lstatSync, watch } from "node:fs";
import { join, relative } from "node:path";
import { attempt } from "../errors.ts";
import { withSlashes } from "../files/paths.ts";
import { isIgnoredFolder, readFolder } from "../walk.ts";
import { isHeavyFolder } from "./inspect.ts";

/** Each takes one of the system's inotify watches, which other programs need too. */
const maxWatchedFolders = 8000;

/**
 * Reports what changes under a folder, for a client that has no editor to tell it.
 * On Linux, Node's recursive watch would take a watch for every file, ignored or not, so each folder gets its own.
 */
export class FolderWatcher {
  /** False once some folder could not be watched. */
  complete = true;
  private readonly watchers = new Map<string, FSWatcher>();
  private closed = false;

  /** `changed` hears the absolute path of whatever was created, changed or deleted. */
  constructor(
    private readonly root: string,
    private readonly changed: (path: string) => void,
  ) {}

  /** Resolves once every folder is watched. */
  async start(): Promise<void> {
    if (process.platform === "linux") await this.watchTree(this.root);
    else this.watchFolder(this.root, true);
  }

  close(): void {
    this.closed = true;
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private async watchTree(folder: string): Promise<void> {
    if (!this.watchFolder(folder, false)) return;
    for (const entry of await readFolder(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && this.isWanted(path)) await this.watchTree(path);
    }
  }

  private isWanted(folder: string): boolean {
    const name = withSlashes(relative(this.root, folder));
    return !name.split("/").some(isHeavyFolder) && !isIgnoredFolder(this.root, name);
  }

  private watchFolder(folder: string, recursive: boolean): boolean {
    if (this.closed || this.watchers.has(folder)) return false;
    const heard = (event: string, name: string | null) =>
      this.hear(join(folder, name ?? ""), event === "rename" && !recursive);
    const watcher =
      this.watchers.size < maxWatchedFolders &&
      attempt(() => watch(folder, { recursive, persistent: false }, heard));
    const fail = () => {
      this.complete = false;
    };
    if (watcher) this.watchers.set(folder, watcher.on("error", fail));
    else fail();
    return Boolean(watcher);
  }

  /** A watch follows its folder when that is moved, so a path that was replaced is watched afresh. */
  private hear(path: string, replaced: boolean): void {
    if (replaced && this.watchers.has(path)) {
      for (const [folder, watcher] of this.watchers)
        if (`${folder}/`.startsWith(`${path}/`) && this.watchers.delete(folder)) watcher.close();
    }
    const isNewFolder = replaced && attempt(() => lstatSync(path).isDirectory()) && this.isWanted(path);
    // Reported afterwards, a new folder includes what was written before its watch began.
    if (isNewFolder) void this.watchTree(path).then(() => this.closed || this.changed(path));
    else this.changed(path);
  }
}
