import { lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { realPath, within } from "../files/paths.ts";
import { maxProjectFiles } from "../limits.ts";
import { Pace, Queue } from "../pace.ts";

/** What matters here of a folder's entries, by their paths. */
interface Listing {
  /** The listing holds while the folder has this time. */
  changedAt: number;
  folders: string[];
  links: string[];
}

/** How long a link that another program makes can go unnoticed. */
const freshMillis = 1000;
/** A folder that changed this lately can change again and keep its time. */
const timestampGrainMillis = 2000;
/** Links to folders that hold links multiply a file's names. */
const maxNames = 1000;

/** Knows the symbolic links in some folders, and so the other names that a file has. */
export class Links {
  private listings = new Map<string, Listing>();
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
    const pace = new Pace();
    const folders = new Set(this.roots);
    for (const folder of folders) {
      if (pace.due) await pace.rest();
      const listing = attempt(() => this.list(folder));
      if (!listing) continue;
      listings.set(folder, listing);
      if (folders.size < maxProjectFiles) for (const child of listing.folders) folders.add(child);
      for (const link of listing.links) {
        if (pace.due) await pace.rest();
        const target = attempt(() => realPath(link));
        // One that leads back up, as from a build folder to its sources, would stand for the whole project.
        if (!target || within(target, link) !== undefined) continue;
        byTarget.set(target, [...(byTarget.get(target) ?? []), link]);
      }
    }
    this.listings = listings;
    this.byTarget = byTarget;
  }

  private list(folder: string): Listing {
    const { ctimeMs } = lstatSync(folder);
    const known = this.listings.get(folder);
    if (known?.changedAt === ctimeMs) return known;
    const isRecent = Math.abs(Date.now() - ctimeMs) < timestampGrainMillis;
    const listing: Listing = { changedAt: isRecent ? Number.NaN : ctimeMs, folders: [], links: [] };
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.isSymbolicLink()) listing.links.push(join(folder, entry.name));
      // A package manager links the project's own packages into its folder.
      else if (entry.isDirectory() && !isHeavyFolder(entry.name))
        listing.folders.push(join(folder, entry.name));
    }
    return listing;
  }
}
