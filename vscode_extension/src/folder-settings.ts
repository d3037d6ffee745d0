// Settings that differ by project, but that no project may set: the user's settings key them by folder.
import { isAbsolute, relative } from "node:path";
import { diskFolders } from "./files.ts";
import { settings } from "./settings.ts";

export function entriesByFolder(name: string): [string, unknown][] {
  return Object.entries(Object(settings().inspect(name)?.globalValue));
}

/** There are several if the user spelt the folder's path in several ways. */
export function valuesForFirstFolder(name: string): unknown[] {
  return entriesByFolder(name).flatMap(([folder, value]) => (isFirstFolder(folder) ? [value] : []));
}

export function isFirstFolder(path: string): boolean {
  const [first] = diskFolders();
  return first !== undefined && isAbsolute(path) && relative(first, path) === "";
}
