import picomatch from "picomatch";
import type { Target } from "../../access/boundary.ts";
import { maxListedPaths, maxResultBytes } from "../../limits.ts";
import { type WalkOptions, walkFiles } from "../../walk.ts";
import type { ToolContext } from "../context.ts";
import { permitRead } from "./permit.ts";

/** It would drown any search of a project that has no ignore file yet. A call can still name it. */
export const unsearchedFolder = "node_modules";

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

/**
 * A pattern without a slash is matched against the file's own name. Brackets and parentheses also
 * stand for themselves, as in app/[lang]/(shop): everywhere, or in the folders alone.
 */
export function globMatcher(pattern: string): (path: string) => boolean {
  const negated = /^!(?!\()/.test(pattern);
  const positive = pattern.slice(negated ? 1 : 0).normalize();
  const whole = positive.includes("/") ? positive : `**/${positive}`;
  const literally = (text: string) =>
    text.replace(/\\.|[[\]()]/g, (sign) => (sign.length > 1 ? sign : `\\${sign}`));
  const readings = new Set([whole, literally(whole), whole.replace(/^.*\//s, literally)]);
  const matches = picomatch([...readings], { dot: true });
  return (path) => matches(path.normalize()) !== negated;
}

export function listPaths(paths: string[], advice: string): string {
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
