// What a model is told of a project before its first step.
import { type Dirent, existsSync, opendirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Workspace as Description } from "../link/protocol.gen.ts";
import type { Boundary } from "./access/boundary.ts";
import type { Policy } from "./access/policy.ts";
import { isHeavyFolder } from "./codebase/inspect.ts";
import { attempt } from "./errors.ts";
import { statFile } from "./files/documents.ts";
import { currentBranch, IgnoreScope } from "./files/ignore.ts";
import { readableText } from "./files/readable.ts";
import { maxContextFileBytes } from "./limits.ts";
import { type ProjectTop, testCommand } from "./outline-tests.ts";

/** About a hundred tokens, which every request of a conversation carries. */
export const maxOutlineLength = 320;
/** A folder is read no further, so a huge one costs no more than a small one. */
const maxEntriesRead = 200;
const maxFoldersOpened = 20;

const buildFile =
  /^(package\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|CMakeLists\.txt|Makefile|Gemfile|composer\.json|mix\.exs|Package\.swift|deno\.json|.*\.(sln|csproj))$/;
const sourceFile =
  /\.(py|go|[cm]?[jt]sx?|rs|java|kt|swift|rb|php|exs?|cs|[ch](pp)?|cc|vue|svelte|scala|lua)$/;
const testName = /^(tests?|specs?|__tests__|e2e)$|^test_|[._](test|spec)\./;
const sideFolder =
  /^(scripts?|docs?|examples?|samples?|assets|static|public|site|bench(marks?)?|vendor|third_party|testdata|fixtures|data|dist|build)$/;

/** What is kept when not all names fit, the most important first. */
const roles = ["build", "sourceFolder", "testFolder", "readme", "sideFolder", "source", "other"] as const;

interface Entry {
  /** Relative. A folder's ends with a slash. */
  path: string;
  name: string;
  /** That of the folder that holds it. */
  scope: IgnoreScope;
  role: (typeof roles)[number];
}

export function outline(
  boundary: Boundary,
  policy: Policy,
): Pick<Description, "files" | "branch" | "testCommand"> {
  const [root] = boundary.folders;
  // The model could list this much itself, unless a rule says otherwise.
  if (!attempt(() => policy.read("list_dir", boundary.locate(root)) === undefined)) return { files: [] };
  return {
    files: fileNames(boundary, policy),
    branch: currentBranch(root),
    testCommand: testCommand(projectTop(boundary, policy)),
  };
}

/**
 * Names the build file, the source folders and as many files as fit, so that a model starts from
 * real paths. A subfolder stays one name, with a final slash, unless all of its entries fit.
 */
function fileNames(boundary: Boundary, policy: Policy): string[] {
  const [root] = boundary.folders;
  const list = (path: string, scope: IgnoreScope): Entry[] =>
    firstEntries(join(root, path))
      .filter((entry) => isListed(entry, scope))
      .filter(({ name }) => !policy.hides(boundary.locate(join(root, path, name)), "list_dir"))
      .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || (a.name < b.name ? -1 : 1))
      .map((entry) => {
        const { name } = entry;
        return { path: path + name + (entry.isDirectory() ? "/" : ""), name, scope, role: roleOf(entry) };
      });
  const top = list("", IgnoreScope.of(root));
  // Of many source files, the largest say most about a project.
  const sizes = new Map(
    top.map((entry) => [
      entry,
      entry.role === "source" ? attempt(() => statSync(join(root, entry.path)).size) : 0,
    ]),
  );
  const byImportance = [...top].sort(
    (a, b) => roles.indexOf(a.role) - roles.indexOf(b.role) || (sizes.get(b) ?? 0) - (sizes.get(a) ?? 0),
  );

  /** By an entry of the top folder, the entries that stand for it. */
  const shown = new Map<Entry, Entry[]>();
  const names = () => top.flatMap((entry) => shown.get(entry) ?? []).map(({ path }) => path);
  const show = (entry: Entry, entries: Entry[]): boolean => {
    const before = shown.get(entry) ?? [];
    shown.set(entry, entries);
    if (names().join(", ").length <= maxOutlineLength) return true;
    shown.set(entry, before);
    return false;
  };
  let opened = 0;
  const open = (role: Entry["role"]) => {
    const queue = top.filter((entry) => entry.role === role).map((entry) => [entry, entry] as const);
    for (const [ancestor, folder] of queue) {
      const now = shown.get(ancestor);
      if (!now?.includes(folder) || opened++ >= maxFoldersOpened) continue;
      const inside = list(folder.path, folder.scope.enter(join(root, folder.path), folder.name));
      if (
        inside.length === 0 ||
        !show(
          ancestor,
          now.flatMap((entry) => (entry === folder ? inside : entry)),
        )
      )
        continue;
      for (const entry of inside) if (entry.path.endsWith("/")) queue.push([ancestor, entry]);
    }
  };

  for (const entry of byImportance) if (entry.role !== "other") show(entry, [entry]);
  open("sourceFolder");
  open("testFolder");
  for (const entry of byImportance) if (entry.role === "other") show(entry, [entry]);
  // Scripts and docs would pass for the main thing beside a source folder that is only named.
  const isOpened = (entry: Entry) => !shown.get(entry)?.some(({ role }) => role === "sourceFolder");
  if (top.every(isOpened)) open("sideFolder");
  return names();
}

function roleOf(entry: Dirent): Entry["role"] {
  const { name } = entry;
  if (entry.isDirectory())
    return testName.test(name) ? "testFolder" : sideFolder.test(name) ? "sideFolder" : "sourceFolder";
  if (buildFile.test(name)) return "build";
  if (/^readme(\.\w+)?$/i.test(name)) return "readme";
  return sourceFile.test(name) && !testName.test(name) ? "source" : "other";
}

function isListed(entry: Dirent, scope: IgnoreScope): boolean {
  const { name } = entry;
  if (name.startsWith(".") || isHeavyFolder(name)) return false;
  return (entry.isFile() || entry.isDirectory()) && !scope.ignores(name, entry.isDirectory());
}

/** A folder that cannot be read has none. */
function firstEntries(path: string): Dirent[] {
  const folder = attempt(() => opendirSync(path));
  const entries: Dirent[] = [];
  while (folder && entries.length < maxEntriesRead) {
    const entry = attempt(() => folder.readSync());
    if (!entry) break;
    entries.push(entry);
  }
  folder?.closeSync();
  return entries;
}

function projectTop(boundary: Boundary, policy: Policy): ProjectTop {
  const [root] = boundary.folders;
  return {
    exists: (path) => existsSync(join(root, path)),
    list: (folder) =>
      firstEntries(join(root, folder))
        .map(({ name }) => name)
        .sort(),
    read: (path) =>
      attempt(() => {
        const target = boundary.resolve(path);
        const size = policy.isOpen(target) ? statFile(target)?.size : undefined;
        return size && size <= maxContextFileBytes
          ? readableText(target.real, readFileSync(target.real))?.text
          : undefined;
      }),
  };
}
