// What to do when a path is not as the model wrote it: mend it if it can mean only one thing, else name the likely ones.
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, posix } from "node:path";
import type { Target } from "../../access/boundary.ts";
import { attempt, ToolError } from "../../errors.ts";
import { below, withSlashes } from "../../files/paths.ts";
import { Pace } from "../../pace.ts";
import { readFolder } from "../../walk.ts";
import type { ToolContext } from "../context.ts";
import type { Parameter } from "../tool.ts";
import { filesIn } from "./listing.ts";

const maxSuggestions = 5;

/** The path that was meant, if the given one does not exist. It is in the workspace, and may be named without asking. */
export async function mendPath(
  context: ToolContext,
  path: string,
  kind: Parameter["path"],
): Promise<string | undefined> {
  const { boundary, policy } = context;
  const given = attempt(() => boundary.resolve(path));
  if (!given || existsSync(given.real)) return undefined;
  if (!given.folder) return isAbsolute(path) ? rerooted(context, path, kind) : undefined;
  // The answer for a closed path must not tell whether it exists.
  if (kind !== "existing" || !policy.isOpen(given)) return undefined;
  const [top, ...rest] = given.name.split("/");
  const inRoot = top === basename(given.folder) && !existsSync(join(given.folder, top));
  const direct = inRoot ? openPath(context, join(given.folder, ...rest)) : undefined;
  if (direct) return direct;
  const [only, other] = await findPaths(context, (name) => `/${name}`.endsWith(`/${given.name}`));
  return other === undefined ? only : undefined;
}

/** Mends /src/a.ts, /workspace/src/a.ts and /home/user/shop/src/a.ts, but no path into a real folder of this machine. */
function rerooted(context: ToolContext, path: string, kind: Parameter["path"]): string | undefined {
  const { root } = parse(path);
  const parts = withSlashes(path.slice(root.length)).split("/").filter(Boolean);
  if (parts.includes("..")) return undefined;
  const [folder] = context.boundary.folders;
  const inWorkspace = (names: string[]) => openPath(context, join(folder, ...names));
  if (existsSync(join(root, ...parts.slice(0, /^(home|Users)$/.test(parts[0] ?? "") ? 2 : 1))))
    return kind === "existing" ? inWorkspace(parts) : undefined;
  for (let start = 0; start <= parts.length; start++) {
    const names = parts.slice(start);
    const afterName = parts[start - 1] === basename(folder);
    const found = names.length > 0 || afterName ? inWorkspace(names) : undefined;
    if (found) return found;
    const hasParent = names.length > 1 ? inWorkspace(names.slice(0, -1)) : afterName;
    // A folder that exists is the one that was meant, whether or not it has the file.
    if (hasParent) return names.join("/");
  }
  return undefined;
}

function openPath({ boundary, policy }: ToolContext, path: string): string | undefined {
  const target = attempt(() => boundary.resolve(path));
  return target && existsSync(target.real) && policy.isOpen(target) ? target.shown : undefined;
}

/** Names the files and folders that the model may have meant by a missing one. */
export async function notFound(
  context: ToolContext,
  target: Target,
  advice = "Find it with glob or list_dir, or create it with write_file.",
): Promise<ToolError> {
  const { boundary, policy } = context;
  const stem = (path: string) =>
    posix
      .parse(path)
      .name.normalize()
      .toLowerCase()
      .replace(/[-_ ]|s$/g, "");
  const isAlike = (name: string) => stem(name) === stem(target.name);
  // Those beside it come first, and may be ignored ones.
  const beside = (await readFolder(dirname(target.real)))
    .filter(({ name }) => isAlike(name))
    .map(({ name }) => boundary.locate(join(dirname(target.real), name)))
    .filter((candidate) => policy.isOpen(candidate))
    .map(({ shown }) => shown);
  const similar = [...new Set([...beside, ...(await findPaths(context, isAlike))])].slice(0, maxSuggestions);
  return new ToolError(
    `${target.shown} does not exist. ${similar.length > 0 ? `Did you mean ${similar.join(" or ")}?` : advice}`,
  );
}

/** The first few files, and folders of files, that may be named and whose names within their workspace folder fit. */
async function findPaths(
  { boundary, policy, signal }: ToolContext,
  fits: (name: string) => boolean,
): Promise<string[]> {
  const found = new Set<string>();
  const pace = new Pace(signal);
  for (const folder of boundary.folders) {
    const seen = new Set(["."]);
    for (const file of (await filesIn(boundary.locate(folder), { signal })).files) {
      if (pace.due) await pace.rest();
      for (let name = file; !seen.has(name); name = posix.dirname(name)) {
        if (name !== file) seen.add(name);
        const target = fits(name) ? boundary.locate(below(folder, name)) : undefined;
        if (target && policy.isOpen(target)) found.add(target.shown);
      }
      if (found.size >= maxSuggestions) break;
    }
  }
  return [...found];
}
