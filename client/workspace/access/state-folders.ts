import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { attempt } from "../errors.ts";
import { realPath } from "../files/paths.ts";

/** A host may keep its state anywhere. A folder that holds these files is such a place. */
const hostFiles = ["host.lock", "host.key"];
/** How long a folder is trusted not to have become a host's. */
const memoMillis = 1000;

/** Where a program keeps its state unless `--state-dir` says otherwise. */
export function defaultStateDir(program: "myai-agent" | "myai-relay"): string {
  const { APPDATA, XDG_CONFIG_HOME } = process.env;
  if (process.platform === "win32") return join(APPDATA ?? homedir(), program);
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", program);
  return join(XDG_CONFIG_HOME || join(homedir(), ".config"), program);
}

export function holdsHostState(has: (name: string) => boolean): boolean {
  return hostFiles.every(has);
}

/** The folders that hold the keys, conversations and checkpoints of a client or a host. */
export class StateFolders {
  /** Real paths: this client's own folder, and both programs' default ones. They may not exist. */
  readonly known: string[];
  private readonly memo = new Map<string, boolean>();
  private memoAt = 0;

  constructor(own: string) {
    const defaults = [defaultStateDir("myai-agent"), defaultStateDir("myai-relay")];
    this.known = [
      ...new Set([own, ...defaults.map((path) => attempt(() => realPath(resolve(path))) ?? path)]),
    ];
  }

  /** Whether a real path is in a state folder, or is one of the known ones. */
  contain(real: string): boolean {
    return this.known.includes(real) || this.holdEntriesOf(dirname(real));
  }

  /** Whether a folder is a state folder, or lies in one. */
  holdEntriesOf(folder: string): boolean {
    if (performance.now() - this.memoAt > memoMillis) {
      this.memo.clear();
      this.memoAt = performance.now();
    }
    return this.isInside(folder);
  }

  private isInside(folder: string): boolean {
    let inside = this.memo.get(folder);
    if (inside === undefined) {
      inside =
        this.known.includes(folder) ||
        holdsHostState((name) => existsSync(join(folder, name))) ||
        (dirname(folder) !== folder && this.isInside(dirname(folder)));
      this.memo.set(folder, inside);
    }
    return inside;
  }
}
