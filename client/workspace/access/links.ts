import { accessSync, constants, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { below, expandHome, realPath, within } from "../files/paths.ts";
import { stampOf } from "../files/stamp.ts";
import { maxProjectFiles } from "../limits.ts";
import { Pace, Queue } from "../pace.ts";

/** A folder's entries, by their paths. The same object is kept for as long as the folder is unchanged. */
export interface Listing {
  /** The listing holds while the folder has this stamp. */
  stamp: number;
  folders: string[];
  /** The folders that are not looked into: those of package managers, and git's bulk. */
  skipped: string[];
  links: string[];
  /** With pipes and devices. */
  sockets: string[];
  /** By their names alone. */
  files: string[];
}

/** How long a link that another program makes can go unnoticed. */
const freshMillis = 1000;
/** A folder that changed this lately can change again and keep its time. */
const timestampGrainMillis = 2000;
/** Links to folders that hold links multiply a file's names. */
const maxNames = 1000;

const gitBulk = /^(objects|refs|logs|lfs|rr-cache)$/;

/** Knows the entries and the symbolic links of some folders, and so the other names that a file has. */
export class Links {
  /** A folder comes before the folders in it. */
  listings: ReadonlyMap<string, Listing> = new Map();
  /** The user's own folders that cannot be looked into for their mode. */
  locked: string[] = [];
  /** Changes whenever a link does. */
  fingerprint = "";
  private byTarget = new Map<string, string[]>();
  private surveyedAt = Number.NEGATIVE_INFINITY;
  private readonly surveys = new Queue();

  constructor(private readonly roots: string[]) {}

  /** Costs one `lstat` for each folder, and reads those that changed. */
  refresh(): Promise<void> {
    return this.surveys.run(async () => {
      if (performance.now() - this.surveyedAt < freshMillis) return;
      this.surveyedAt = performance.now();
      await this.survey();
    });
  }

  /** Has the next refresh look again, however recent the last one is. */
  outdate(): void {
    this.surveyedAt = Number.NEGATIVE_INFINITY;
  }

  /** The other absolute paths that lead to a real one, as of the last refresh. */
  namesOf(real: string): string[] {
    if (this.byTarget.size === 0) return [];
    const names = [{ path: real, through: [] as string[] }];
    for (const { path, through } of names) {
      for (let end = path; end !== dirname(end) && names.length < maxNames; end = dirname(end)) {
        for (const link of this.byTarget.get(end) ?? []) {
          if (!through.includes(link))
            names.push({ path: link + path.slice(end.length), through: [...through, link] });
        }
      }
    }
    return names.slice(1).map(({ path }) => path);
  }

  private async survey(): Promise<void> {
    const listings = new Map<string, Listing>();
    const byTarget = new Map<string, string[]>();
    const locked: string[] = [];
    const pace = new Pace();
    const folders = new Set(this.roots);
    for (const folder of folders) {
      if (pace.due) await pace.rest();
      const listing = attempt(() => this.list(folder));
      if (!listing && isLocked(folder)) locked.push(folder);
      if (!listing) continue;
      listings.set(folder, listing);
      if (folders.size < maxProjectFiles) for (const child of listing.folders) folders.add(child);
      for (const [link, leadsTo] of [
        ...listing.links.map((path) => [path, path] as const),
        ...gitAliases(folder),
      ]) {
        if (pace.due) await pace.rest();
        const target = attempt(() => realPath(leadsTo));
        // One that leads back up, as from a build folder to its sources, would stand for the whole project.
        if (!target || within(target, link) !== undefined) continue;
        byTarget.set(target, [...(byTarget.get(target) ?? []), link]);
      }
    }
    this.listings = listings;
    this.locked = locked;
    this.byTarget = byTarget;
    this.fingerprint = JSON.stringify([...byTarget]);
  }

  private list(folder: string): Listing {
    const stats = lstatSync(folder);
    const known = this.listings.get(folder);
    if (known?.stamp === stampOf(stats)) return known;
    const isRecent = Math.abs(Date.now() - stats.ctimeMs) < timestampGrainMillis;
    const stamp = isRecent ? Number.NaN : stampOf(stats);
    const listing: Listing = { stamp, folders: [], skipped: [], links: [], sockets: [], files: [] };
    accessSync(folder, constants.X_OK);
    const entries = readdirSync(folder, { withFileTypes: true });
    const isGits = /\.git([\\/]|$)/.test(folder) && entries.some(({ name }) => name === "HEAD");
    // A package manager links the project's own packages into its folder.
    const isSkipped = (name: string) =>
      isGits ? gitBulk.test(name) : name !== ".git" && (isHeavyFolder(name) || name === "site-packages");
    for (const entry of entries) {
      const { name } = entry;
      if (entry.isFile()) listing.files.push(name);
      else if (entry.isSymbolicLink()) listing.links.push(below(folder, name));
      else if (entry.isDirectory())
        listing[isSkipped(name) ? "skipped" : "folders"].push(below(folder, name));
      else listing.sockets.push(below(folder, name));
    }
    return listing;
  }
}

function isLocked(folder: string): boolean {
  const stats = attempt(() => lstatSync(folder));
  return stats !== undefined && stats.uid === process.getuid?.() && (stats.mode & 0o500) !== 0o500;
}

/** Git's settings can put its hooks, or more settings, anywhere. Each pair is git's own name and that place. */
function gitAliases(folder: string): [string, string][] {
  if (basename(folder) !== ".git") return [];
  const settings = attempt(() => readFileSync(join(folder, "config"), "utf8")) ?? "";
  return [...settings.matchAll(/^\s*(hookspath|path)\s*=\s*"?([^"\r\n]*[^"\s])/gim)].map(
    ([, name = "", path = ""]) =>
      name.toLowerCase() === "path"
        ? [join(folder, "config"), resolve(folder, expandHome(path))]
        : [join(folder, "hooks"), resolve(dirname(folder), expandHome(path))],
  );
}
