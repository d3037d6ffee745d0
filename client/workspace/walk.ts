import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { IgnoreScope } from "./files/ignore.ts";
import { maxProjectFiles } from "./limits.ts";
import { Pace } from "./pace.ts";

export interface WalkOptions {
  /** A folder below the root to which the walk keeps. It is walked even if it is ignored. */
  under?: string;
  signal?: AbortSignal;
  /** Leaves out the folders of some names, on top of what git ignores. */
  skipFolder?: (name: string) => boolean;
}

export interface FileList {
  files: string[];
  /** There are more than {@link maxProjectFiles}. */
  truncated: boolean;
}

/** A folder's entries by name. One that is gone or closed to us has none. */
export async function readFolder(folder: string): Promise<Dirent[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/**
 * Lists the regular files that git would not ignore, relative to `root` and with forward slashes.
 * No link is listed or followed, so none leads out of the root or round in a cycle.
 */
export async function walkFiles(root: string, options: WalkOptions = {}): Promise<FileList> {
  const list: FileList = { files: [], truncated: false };
  const pace = new Pace(options.signal);

  async function visit(folder: string, prefix: string, scope: IgnoreScope, entries: Dirent[]) {
    for (const entry of entries) {
      if (pace.due) await pace.rest();
      if (list.truncated) return;
      const { name } = entry;
      if (entry.isFile() && !scope.ignores(name, false)) {
        if (list.files.length === maxProjectFiles) list.truncated = true;
        else list.files.push(prefix + name);
      } else if (entry.isDirectory() && !options.skipFolder?.(name) && !scope.ignores(name, true)) {
        const child = join(folder, name);
        const children = await readFolder(child);
        const has = (file: string) => children.some((each) => each.name === file);
        await visit(child, `${prefix}${name}/`, scope.enter(child, name, has), children);
      }
    }
  }

  options.signal?.throwIfAborted();
  const start = join(root, options.under ?? "");
  const scope = scopeBelow(root, options.under ?? "") ?? IgnoreScope.of(start);
  await visit(start, options.under ? `${options.under}/` : "", scope, await readFolder(start));
  return list;
}

/** Whether git ignores a file, given relative to `root` and with forward slashes. */
export function isIgnored(root: string, file: string): boolean {
  const slash = file.lastIndexOf("/");
  return scopeBelow(root, file.slice(0, slash + 1))?.ignores(file.slice(slash + 1), false) ?? true;
}

export function isIgnoredFolder(root: string, folder: string): boolean {
  return scopeBelow(root, folder) === undefined;
}

/** Undefined if the folder is ignored. */
function scopeBelow(root: string, folder: string): IgnoreScope | undefined {
  let current = root;
  let scope = IgnoreScope.of(root);
  for (const name of folder.split("/").filter(Boolean)) {
    if (scope.ignores(name, true)) return undefined;
    current = join(current, name);
    scope = scope.enter(current, name);
  }
  return scope;
}
