import { readFile, stat } from "node:fs/promises";
import { linkProblem } from "../link/problems.ts";
import type { Browsed } from "../link/protocol.gen.ts";
import { attempt } from "./errors.ts";
import { readableText } from "./files/readable.ts";
import { firstBytes, withLineFeeds } from "./files/text.ts";
import { maxBrowsedBytes, maxBrowsedEntries, maxEditBytes, mebibyte } from "./limits.ts";
import type { Editor } from "./types.ts";
import { isIgnoredFolder } from "./walk.ts";
import type { Workspace } from "./workspace.ts";

/** Shows a folder or a file to a device that the workspace is shared with. It never asks, and throws its refusal. */
export async function browse(workspace: Workspace, path: string): Promise<Browsed> {
  if (await workspace.isListed(path)) return browseFile(workspace.resolve(path).real, workspace.editor);
  const target = attempt(() => workspace.resolve(path));
  if (target?.folder === workspace.folders[0] && !isIgnoredFolder(target.folder, target.name)) {
    const prefix = target.name && `${target.name}/`;
    const { files } = await workspace.listFiles({ under: target.real });
    const entries = topEntries(files.map((file) => file.slice(prefix.length)));
    if (entries.length > 0 || prefix === "") {
      return {
        folder: true,
        entries: entries.slice(0, maxBrowsedEntries),
        truncated: entries.length > maxBrowsedEntries,
      };
    }
  }
  throw linkProblem("path_not_shown");
}

async function browseFile(path: string, editor?: Editor): Promise<Browsed> {
  if ((await stat(path)).size > maxEditBytes) {
    throw linkProblem("too_large_to_show", { limit: maxEditBytes / mebibyte });
  }
  const readable = readableText(path, await readFile(path), editor);
  if (!readable?.exact) throw linkProblem("not_text_to_show");
  const whole = withLineFeeds(readable.text);
  const text = firstBytes(whole, maxBrowsedBytes);
  return { folder: false, text, truncated: text.length < whole.length };
}

/** The folders, each followed down for as long as it has just one child, and then the files. */
function topEntries(files: string[]): string[] {
  const folders = new Map<string, string>();
  for (const file of files.filter((path) => path.includes("/"))) {
    const top = file.slice(0, file.indexOf("/"));
    let shared = folders.get(top) ?? file.slice(0, file.lastIndexOf("/") + 1);
    while (!file.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, "");
    folders.set(top, shared);
  }
  return [...folders.values(), ...files.filter((path) => !path.includes("/"))];
}
