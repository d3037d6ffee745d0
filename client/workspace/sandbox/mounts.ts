// Turns a view into bubblewrap's arguments. The root starts empty, so what is not mounted does not exist.
import { existsSync, lstatSync, realpathSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, ToolError } from "../errors.ts";
import { within } from "../files/paths.ts";
import { kibibyte, maxGuardedPaths } from "../limits.ts";
import { boundSockets } from "./listeners.ts";
import { realHome } from "./machine.ts";
import { isUnder, outermost, type View } from "./view.ts";

export interface Private {
  /** Holds `tmp`, and takes the files that stand in for hidden ones. */
  scratch: string;
  /** For each cache, the private folder that takes its place. */
  caches: Map<string, string>;
}

type Mount = [path: string, ...args: string[]];

const notice = "# The sandbox hides this file.\n";

export function mountArguments(view: View, { scratch, caches }: Private): string[] {
  const shown = [...view.readable, ...view.writable];
  const sockets = boundSockets()
    .flatMap((path) => attempt(() => realpathSync.native(path)) ?? [])
    .filter((path) => isUnder(shown, path) && !isUnder(view.hidden, path));
  const guarded = [...view.hidden, ...sockets, ...view.readOnly];
  if (guarded.length > maxGuardedPaths) {
    throw new ToolError(
      `The sandbox would have to guard ${guarded.length} paths, and its limit is ${maxGuardedPaths}. The user can deny whole folders in place of their files. With "unconfined: " before the command, the user is asked to run it outside.`,
    );
  }
  const links = outermost([...view.links.keys()]).filter((path) => !isUnder(shown, path));
  const placed = [...shown, ...caches.keys(), ...view.copies.keys(), ...links];
  const bind = (option: string, path: string, source = path): Mount => [path, option, source, path];
  /** These are filled first, and then closed. */
  const frames = framesInTmp([...placed, realHome()]).filter((path) => !placed.includes(path));
  const hide = (path: string): Mount[] => {
    const stats = attempt(() => lstatSync(path));
    if (!stats) return [];
    if (stats.isFile()) return [bind("--ro-bind", path, standIn(scratch, stats.size, stats.mode))];
    if (!stats.isDirectory()) return [bind("--ro-bind", path, "/dev/null")];
    if (placed.includes(path)) return [];
    frames.push(path);
    // Git takes the files of an empty folder for deleted, and leaves those of a closed one alone.
    return [[path, "--perms", placed.some((each) => within(path, each)) ? "0111" : "0000", "--tmpfs", path]];
  };
  const mounts: Mount[] = [
    bind("--bind", "/tmp", join(scratch, "tmp")),
    bind("--bind", "/var/tmp", join(scratch, "tmp")),
    ...frames.map((path): Mount => [path, "--tmpfs", path]),
    [realHome(), "--dir", realHome()],
    ...view.readable.map((path) => bind("--ro-bind-try", path)),
    ...links.map((path): Mount => [path, "--symlink", view.links.get(path) ?? "", path]),
    ...view.writable.flatMap((path) => [bind("--bind", path), ...pins(path, [...guarded, ...view.writable])]),
    ...view.readOnly.map((path) => bind("--ro-bind-try", path)),
    ...[...view.hidden, ...sockets].flatMap(hide),
    ...[...caches].map(([path, source]) => bind("--bind", path, source)),
    ...[...view.copies]
      .filter(([path]) => existsSync(path) || !isUnder(shown, path))
      .map(([path, source]) => bind("--ro-bind", path, source)),
  ];
  return [
    ...mounts.sort(([a], [b]) => a.length - b.length).flatMap(([, ...args]) => args),
    ...frames.flatMap((path) => ["--remount-ro", path]),
  ];
}

/** A write beside a workspace that lies in /tmp should fail, as it does elsewhere, and not seem to succeed. */
function framesInTmp(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => /^(\/var)?\/tmp\/[^/]+/.exec(path)?.[0] ?? []))];
}

/**
 * Renaming a folder would carry what is guarded in it to a name that no rule knows. Linux renames no folder that
 * is a mount point, even a covered one. Covering them keeps the workspace one file system, as `git mv` needs.
 */
function pins(root: string, guarded: string[]): Mount[] {
  const folders = new Set<string>();
  for (const path of guarded)
    for (let folder = dirname(path); within(root, folder); folder = dirname(folder)) folders.add(folder);
  if (folders.size === 0) return [];
  const deepestFirst = [...folders].sort((a, b) => b.length - a.length);
  return [[root, ...deepestFirst.flatMap((folder) => ["--tmpfs", folder]), "--bind", root, root]];
}

/** It has the size and the mode of the file that it hides, or git would call that file modified. */
function standIn(scratch: string, size: number, mode: number): string {
  const permissions = mode & 0o100 ? 0o755 : 0o644;
  const path = join(scratch, `hidden-${size}-${permissions}`);
  if (!existsSync(path)) {
    const text = size >= notice.length ? notice : "#hidden".slice(0, Math.max(0, size - 1));
    writeFileSync(path, text.padEnd(Math.min(size, 64 * kibibyte), "\n"), { mode: permissions });
    truncateSync(path, size);
  }
  return path;
}
