import { readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { attempt, isMissing, ToolError } from "../errors.ts";

const maxLinkHops = 40;

export function expandHome(path: string): string {
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path).isDirectory()) === true;
}

export function withSlashes(path: string): string {
  return sep === "/" ? path : path.replaceAll(sep, "/");
}

/** Joins a folder and a path that a walk found in it. Neither needs normalising, which would cost as much as the walk. */
export function below(folder: string, path: string): string {
  return (folder.endsWith(sep) ? folder : folder + sep) + (sep === "/" ? path : path.replaceAll("/", sep));
}

/** The path from `folder` to `path` with forward slashes, "" for the folder itself, or undefined if it lies outside. */
export function within(folder: string, path: string): string | undefined {
  if (path === folder) return "";
  const prefix = folder.endsWith(sep) ? folder : folder + sep;
  return path.startsWith(prefix) ? withSlashes(path.slice(prefix.length)) : undefined;
}

/** Where an absolute path leads after every link, even if its end does not exist yet. */
export function realPath(path: string, hops = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
  }
  const candidate = join(realPath(dirname(path), hops), basename(path));
  const danglingTo = attempt(() => readlinkSync(candidate));
  if (danglingTo === undefined) return candidate;
  if (hops >= maxLinkHops) throw new ToolError("The path runs through a cycle of links.");
  return realPath(resolve(dirname(candidate), danglingTo), hops + 1);
}
