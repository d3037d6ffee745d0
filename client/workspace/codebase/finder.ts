import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { withSlashes } from "../files/paths.ts";
import { Pace } from "../pace.ts";
import type { Workspace } from "../workspace.ts";
import { fold, matchScore } from "./fuzzy.ts";
import { isHeavyFolder } from "./inspect.ts";

export interface FoundPath {
  /** Without a final slash. */
  path: string;
  folder: boolean;
}

const maxEntries = 100;
/** How long a keystroke waits for a newer list before it is answered from the old one. */
const patienceMillis = 60;

interface Entry extends FoundPath {
  folded: string;
  /** Where the last name of `folded` starts. */
  nameAt: number;
}

/** The workspace's files at one moment. */
class Tree {
  readonly entries = new Map<string, Entry>();
  /** By a folder's path with a final slash, or "" for the top. */
  readonly children = new Map<string, Entry[]>([["", []]]);

  /** `tops` are the workspace's other folders, which show at the top by their absolute paths. */
  constructor(private readonly tops: string[]) {}

  add(path: string, folder: boolean): void {
    const parent = this.tops.includes(path) ? "" : path.slice(0, path.lastIndexOf("/") + 1);
    if (!this.children.has(parent)) this.add(parent.slice(0, -1), true);
    const folded = fold(path);
    const entry = { path, folder, folded, nameAt: folded.lastIndexOf("/") + 1 };
    this.entries.set(path, entry);
    this.children.get(parent)?.push(entry);
    if (folder) this.children.set(`${path}/`, []);
  }

  find(query: string): Entry[] {
    const listed = this.children.get(query);
    if (listed) return [...listed].sort((a, b) => Number(b.folder) - Number(a.folder)).slice(0, maxEntries);
    const parent = query.slice(0, query.lastIndexOf("/") + 1);
    const scope = this.children.has(parent) ? parent : "";
    return this.bestMatches(scope, fold(query.slice(scope.length)));
  }

  private bestMatches(scope: string, query: string): Entry[] {
    const from = fold(scope).length;
    let best: { entry: Entry; score: number }[] = [];
    let threshold = 0;
    const keepBest = () => best.sort((a, b) => b.score - a.score).slice(0, maxEntries);
    for (const entry of this.entries.values()) {
      if (from > 0 && !entry.path.startsWith(scope)) continue;
      const score = matchScore(query, entry.folded, from, entry.nameAt);
      if (score <= threshold) continue;
      if (best.push({ entry, score }) === 2 * maxEntries) {
        best = keepBest();
        threshold = best.at(-1)?.score ?? 0;
      }
    }
    return keepBest().map(({ entry }) => entry);
  }
}

/** Browses and searches the workspace's files by name. It lists them when first asked. */
export class FileFinder {
  private tree?: Tree;
  private outdated = true;
  private loading?: Promise<void>;

  constructor(private readonly workspace: Pick<Workspace, "folders" | "listFiles">) {}

  async find(query: string): Promise<FoundPath[]> {
    if (this.outdated && !this.loading) {
      this.outdated = false;
      this.loading = this.load().finally(() => {
        this.loading = undefined;
      });
    }
    if (this.loading)
      await (this.tree ? Promise.race([this.loading, setTimeout(patienceMillis)]) : this.loading);
    const found = this.tree?.find(withSlashes(query).replace(/^\.\//, "")) ?? [];
    return found.map(({ path, folder }) => ({ path, folder }));
  }

  outdate(): void {
    this.outdated = true;
  }

  /** Saving a known file leaves the list as it is. */
  noteChange(path: string): void {
    if (this.outdated) return;
    const known = this.tree?.entries.get(path)?.folder === false && basename(path) !== ".gitignore";
    this.outdated = !known || !existsSync(resolve(this.workspace.folders[0], path));
  }

  private async load(): Promise<void> {
    const { files } = await this.workspace.listFiles({ skipFolder: isHeavyFolder });
    const tree = new Tree(this.workspace.folders.slice(1).map(withSlashes));
    const pace = new Pace();
    for (const file of files) {
      if (pace.due) await pace.rest();
      tree.add(file, false);
    }
    this.tree = tree;
  }
}
