import { type Dirent, opendirSync } from "node:fs";
import { join } from "node:path";
import type { Boundary } from "./access/boundary.ts";
import type { Policy } from "./access/policy.ts";
import { attempt } from "./errors.ts";
import { IgnoreScope } from "./files/ignore.ts";
import { unsearchedFolder } from "./tools/shared/listing.ts";

/** About a hundred tokens, which every request of a conversation carries. */
export const maxOutlineLength = 320;
/** A folder is read no further, so a huge one costs no more than a small one. */
const maxEntriesRead = 100;
const maxFoldersOpened = 20;

interface Folder {
  /** Relative, and with a final slash unless it is the top. */
  path: string;
  scope: IgnoreScope;
}

/**
 * Names the files nearest the top of the first folder, so that a model starts from real paths.
 * A subfolder stays one name, with a final slash, unless all of its entries fit.
 */
export function outline(boundary: Boundary, policy: Policy): string[] {
  const [root] = boundary.folders;
  const unopened: (Folder & { name: string })[] = [];

  function list({ path, scope }: Folder): string[] {
    const entries = (attempt(() => firstEntries(join(root, path))) ?? [])
      .filter((entry) => isListed(entry, scope))
      .filter(({ name }) => !policy.hides(boundary.locate(join(root, path, name)), "list_dir"))
      .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || (a.name < b.name ? -1 : 1));
    for (const { name } of entries.filter((entry) => entry.isDirectory()))
      unopened.push({ path: `${path}${name}/`, scope, name });
    return entries.map((entry) => path + entry.name + (entry.isDirectory() ? "/" : ""));
  }

  // The model could list this much itself, unless a rule says otherwise.
  if (!attempt(() => policy.read("list_dir", boundary.locate(root)) === undefined)) return [];
  const top = list({ path: "", scope: IgnoreScope.of(root) });
  let names = top.filter((_, index) => fits(top.slice(0, index + 1)));
  for (let opened = 0; opened < maxFoldersOpened; opened++) {
    const folder = unopened.shift();
    if (!folder) break;
    if (!names.includes(folder.path)) continue;
    const inside = list({
      path: folder.path,
      scope: folder.scope.enter(join(root, folder.path), folder.name),
    });
    const deeper = names.flatMap((name) => (name === folder.path ? inside : name));
    if (inside.length > 0 && fits(deeper)) names = deeper;
  }
  return names;
}

function fits(names: string[]): boolean {
  return names.join(", ").length <= maxOutlineLength;
}

function isListed(entry: Dirent, scope: IgnoreScope): boolean {
  const { name } = entry;
  if (name.startsWith(".") || name === unsearchedFolder) return false;
  return (entry.isFile() || entry.isDirectory()) && !scope.ignores(name, entry.isDirectory());
}

function firstEntries(path: string): Dirent[] {
  const folder = opendirSync(path);
  try {
    const entries: Dirent[] = [];
    for (let entry = folder.readSync(); entry && entries.length < maxEntriesRead; entry = folder.readSync())
      entries.push(entry);
    return entries;
  } finally {
    folder.closeSync();
  }
}
