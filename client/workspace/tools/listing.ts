import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import type { GlobArgs, ListDirArgs } from "../../link/protocol.gen.ts";
import type { Target } from "../access/boundary.ts";
import { attempt, ToolError } from "../errors.ts";
import { expandHome, withSlashes } from "../files/paths.ts";
import { maxListedPaths, maxProjectFiles, maxResultBytes } from "../limits.ts";
import { Pace } from "../pace.ts";
import { type WalkOptions, walkFiles } from "../walk.ts";
import type { ToolContext } from "./context.ts";
import { permitRead } from "./permit.ts";

/** It would drown any search of a project that has no ignore file yet. A call can still name it. */
export const unsearchedFolder = "node_modules";

export async function listDir(context: ToolContext, { path = "." }: ListDirArgs): Promise<string> {
  const { boundary, policy } = context;
  const target = await permitRead(context, path);
  const stats = attempt(() => statSync(target.real));
  if (!stats) throw new ToolError(`${target.shown} does not exist. List its parent folder.`);
  if (!stats.isDirectory()) throw new ToolError(`${target.shown} is a file. Use read_file.`);
  const names = (await readdir(target.real, { withFileTypes: true }))
    .filter(({ name }) => !policy.denies(boundary.locate(join(target.real, name)), "list_dir"))
    .map((entry) => {
      const leadsToFolder =
        entry.isSymbolicLink() && attempt(() => statSync(join(target.real, entry.name)).isDirectory());
      return entry.name + (entry.isDirectory() || leadsToFolder ? "/" : "");
    });
  return listPaths(names.sort(), "Use glob with a pattern for the rest.") || "[The folder is empty.]";
}

export async function glob(context: ToolContext, { pattern, path = "" }: GlobArgs): Promise<string> {
  if (pattern.trim() === "") throw new ToolError("pattern is empty. Give one such as **/*.ts.");
  const { base, rest } = splitPattern(withSlashes(expandHome(pattern)));
  // A bare name is sought at any depth, as models expect.
  const matches = globMatcher(base === "" ? rest : `./${rest}`);
  const names: string[] = [];
  let truncated = false;
  for (const folder of await searchedFolders(
    context,
    path === "" || isAbsolute(base) ? base : join(path, base),
  )) {
    const found = await filesIn(folder, { signal: context.signal });
    truncated ||= found.truncated;
    const pace = new Pace(context.signal);
    for (const file of found.files) {
      if (pace.due) await pace.rest();
      const target = matches(file) ? context.boundary.locate(join(folder.real, file)) : undefined;
      if (target && !context.policy.hides(target, "glob")) names.push(target.shown);
    }
  }
  const listed =
    listPaths(names, "Narrow the pattern for the rest.") || "[No files match. Ignored files are left out.]";
  return truncated
    ? `${listed}\n[Only the first ${maxProjectFiles} files were looked at. Name a folder.]`
    : listed;
}

/** With no path, a search covers every folder of the workspace. */
export async function searchedFolders(context: ToolContext, path: string): Promise<Target[]> {
  const target = await permitRead(context, path);
  return path === "" ? context.boundary.folders.map((folder) => context.boundary.locate(folder)) : [target];
}

/** The files below a folder, relative to it. */
export async function filesIn({ real, folder, name }: Target, options: WalkOptions) {
  const under = folder ? name : "";
  const { files, truncated } = await walkFiles(folder ?? real, {
    ...options,
    under,
    skipFolder: (name) => name === unsearchedFolder,
  });
  return { files: under ? files.map((file) => file.slice(under.length + 1)) : files, truncated };
}

/** A pattern without a slash is matched against the file's own name. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const negated = /^!(?!\()/.test(pattern);
  const positive = pattern.slice(negated ? 1 : 0).normalize();
  const matches = picomatch(positive.includes("/") ? positive : `**/${positive}`, { dot: true });
  return (path) => matches(path.normalize()) !== negated;
}

/** Separates the folder that a pattern starts with, so that only that folder is walked. */
function splitPattern(pattern: string): { base: string; rest: string } {
  const base = /^[^*?[{!\\]*\//.exec(pattern)?.[0] ?? "";
  return { base, rest: pattern.slice(base.length) || "**" };
}

function listPaths(paths: string[], advice: string): string {
  const shown = takeWithin(paths.slice(0, maxListedPaths));
  const cut = shown.length < paths.length ? [`[${shown.length} of ${paths.length} shown. ${advice}]`] : [];
  return [...shown, ...cut].join("\n");
}

/** As many of the lines as fit in a result. */
export function takeWithin(lines: string[]): string[] {
  let bytes = 0;
  return lines.filter((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes <= maxResultBytes;
  });
}
