import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { isAbsolute, join, posix, resolve } from "node:path";
import picomatch from "picomatch";
import type { Boundary, Target } from "../access/boundary.ts";
import { isGlob } from "../access/scripts.ts";
import { isHeavyFolder } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { decodeText } from "../files/encoding.ts";
import { within } from "../files/paths.ts";
import { withoutMark } from "../files/text.ts";
import { kibibyte, maxDefinitionBytes, maxWatchedPaths, mebibyte } from "../limits.ts";
import { isSecret } from "../secrets/secret.ts";
import { statsAt } from "../undo/version.ts";
import { userFile } from "../user-files.ts";
import { claudeProblem } from "./problems.ts";

export const projectFolder = ".claude";
export const settingsFiles = [`${projectFolder}/settings.json`, `${projectFolder}/settings.local.json`];
export const serverFiles = [".mcp.json", ".vscode/mcp.json"];
const skillFolderNames = [`${projectFolder}/skills`, ".agents/skills"];

/** Whether a change to a file is a reason to reload at once, and not only before the next message or call. */
export function mayDefine(path: string): boolean {
  return /[\\/](\.claude|\.agents|\.?mcp\.json)([\\/]|$)/.test(path);
}

/** A file this new could change again without a new time. */
const tickMillis = 50;

/**
 * Reads a project's files, never through a link that leaves it, and knows when any of them has changed since.
 * An absolute path is that of a file of the user's own, which may lead anywhere.
 */
export class Sources {
  private readonly stamps = new Map<string, string>();
  /** Where the definitions and their folders really are. */
  private readonly places = new Set<string>();
  private unsure = false;

  /** `ownServers` is the user's own list of MCP servers. */
  constructor(
    readonly boundary: Boundary,
    readonly ownServers: string,
  ) {}

  /** Whether there is anything to load. */
  get exist(): boolean {
    return [projectFolder, ...serverFiles, this.ownServers, ...this.skillFolders].some((path) =>
      this.stat(path),
    );
  }

  /** The project's, and then the user's. Those that the model could write are never taken for the user's own. */
  get skillFolders(): string[] {
    const own = skillFolderNames
      .map(userFile)
      .filter((path) => !attempt(() => this.boundary.resolve(path).folder));
    return [...skillFolderNames, ...own];
  }

  get changed(): boolean {
    return this.unsure || [...this.stamps].some(([path, stamp]) => stampOf(statsOf(path)) !== stamp);
  }

  /** Whether a file is the user's own, and so needs no acceptance. A link may lead it to where the model can write. */
  isOwn(path: string): boolean {
    const { folder, real } = this.confine(path);
    return !folder || this.boundary.isState(real);
  }

  /** Whether writing a real path would change or add a definition. */
  defines(real: string): boolean {
    return [...this.places].some((place) => within(place, real) !== undefined);
  }

  /** Watches a path, whether or not it exists. */
  stat(path: string): Stats | undefined {
    const absolute = resolve(this.boundary.folders[0], path);
    const stats = statsOf(absolute);
    if (!this.stamps.has(absolute)) this.stamps.set(absolute, stampOf(stats));
    this.unsure ||= stats !== undefined && Math.abs(Date.now() - stats.ctimeMs) < tickMillis;
    return stats;
  }

  /** Unlike `stat`, this does not watch a file, which may be a log that keeps changing. */
  isFolder(path: string): boolean {
    return statsOf(resolve(this.boundary.folders[0], path))?.isDirectory() ?? false;
  }

  /** The real path of a folder, and the paths of what it holds. */
  list(path: string): { real: string; entries: string[] } {
    this.stat(path);
    const { real } = this.confine(path);
    this.places.add(real);
    return {
      real,
      entries: readdirSync(real)
        .sort()
        .map((name) => `${path}/${name}`),
    };
  }

  /** The paths that a glob matches, as a shell would find them. A later match counts as a change. */
  expand(glob: string): string[] {
    let paths = ["."];
    for (const part of glob.split("/")) {
      if (part === "**") paths = this.withSubfolders(paths);
      else if (!isGlob(part)) paths = paths.map((path) => posix.join(path, part));
      else {
        const matches = picomatch(part, { dot: true, nonegate: true });
        paths = paths.flatMap((path) => this.entriesOf(path)).filter((path) => matches(posix.basename(path)));
      }
    }
    return paths;
  }

  bytes(path: string, maxBytes: number): Buffer {
    const stats = this.stat(path);
    const { real } = this.confine(path);
    if (!stats?.isFile()) throw claudeProblem("source_not_file");
    const limit = maxBytes < mebibyte ? `${maxBytes / kibibyte} KiB` : `${maxBytes / mebibyte} MiB`;
    if (stats.size > maxBytes) throw claudeProblem("source_too_large", { limit });
    return readFileSync(real);
  }

  /** A definition's text goes to the host, so it cannot be a secret under another name, unless it `staysHere`. */
  text(path: string, staysHere = false): string {
    const { real, name } = this.confine(path);
    this.places.add(real);
    const bytes = this.bytes(path, maxDefinitionBytes);
    if (!staysHere && isSecret(name, bytes)) throw claudeProblem("source_secret");
    // No declared encoding counts here: the model may write .editorconfig, and could so change what a rule says.
    const decoded = decodeText(bytes);
    if (!decoded?.exact) throw claudeProblem("source_not_text");
    return withoutMark(decoded.text).replace(/\r\n?/g, "\n");
  }

  private withSubfolders(folders: string[]): string[] {
    const all = [...folders];
    for (const folder of all) {
      for (const path of this.entriesOf(folder)) {
        const isReal = statsAt(join(this.boundary.folders[0], path))?.isDirectory();
        if (isReal && !isHeavyFolder(posix.basename(path))) all.push(path);
      }
    }
    return all;
  }

  /** There are none for what is not a folder of the workspace. */
  private entriesOf(folder: string): string[] {
    if (this.stamps.size > maxWatchedPaths) throw claudeProblem("source_globs", { limit: maxWatchedPaths });
    if (statsOf(join(this.boundary.folders[0], folder))?.isFile()) return [];
    this.stat(folder);
    const names = attempt(() => readdirSync(this.confine(folder).real)) ?? [];
    return names.sort().map((name) => posix.join(folder, name));
  }

  private confine(path: string): Target {
    if (isAbsolute(path)) return this.boundary.resolve(path);
    const target = this.boundary.resolve(join(this.boundary.folders[0], path));
    if (!target.folder || this.boundary.isState(target.real)) throw claudeProblem("source_outside");
    return target;
  }
}

function statsOf(path: string): Stats | undefined {
  return attempt(() => statSync(path, { throwIfNoEntry: false }));
}

function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
}
