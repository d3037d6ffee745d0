// A workspace's folder as git sees it.

import { mkdirSync } from "node:fs";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Boundary, Target } from "../access/boundary.ts";
import type { Policy } from "../access/policy.ts";
import { attempt } from "../errors.ts";
import { below, within } from "../files/paths.ts";
import { repositoryOf } from "../sandbox/git.ts";
import type { Editor } from "../types.ts";
import { lookAt } from "../undo/plan.ts";
import { isIgnoredFolder } from "../walk.ts";
import { Git, listInput } from "./git.ts";
import { type Entries, indexOf, listIndex, modes } from "./objects.ts";
import { transferProblem } from "./problems.ts";

/** What a transfer needs of a workspace. */
export interface WorkspaceAccess {
  id: string;
  boundary: Boundary;
  policy: Policy;
  editor?: Editor;
}

export interface Checkout extends WorkspaceAccess {
  /** It runs at the top of the working tree, from where all paths start. */
  git: Git;
  /** The workspace's folder, from there. It is empty if the workspace is the whole working tree. */
  folder: string;
  /** The folder is in no repository, so the client's state folder holds one for it. */
  withoutGit: boolean;
  /** An empty folder that lasts as long as the job. */
  scratch: string;
}

export async function withCheckout<T>(
  workspace: WorkspaceAccess,
  signal: AbortSignal | undefined,
  job: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const { folders, stateDir } = workspace.boundary;
  const [folder] = folders;
  if (folders.length > 1) throw transferProblem("transfer_several_folders");
  const scratch = await makeScratch(join(stateDir, "transfers"));
  try {
    const { top = folder } = repositoryOf(folder) ?? {};
    const name = within(top, folder) ?? "";
    // A repository that ignores the folder, such as one of the home folder's settings, is not the folder's own.
    if (repositoryOf(top) && !isIgnoredFolder(top, name)) {
      const git = new Git(top, signal);
      return await job({ ...workspace, git, folder: name, withoutGit: false, scratch });
    }
    const own = join(stateDir, "transfers", `${workspace.id}.git`);
    await new Git(scratch, signal).bytes(["init", "--quiet", "--bare", "--template=", own]);
    const git = new Git(folder, signal, { GIT_DIR: own, GIT_WORK_TREE: folder });
    return await job({ ...workspace, git, folder: "", withoutGit: true, scratch });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export async function makeScratch(parent: string): Promise<string> {
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  await sweepScratch(parent);
  return mkdtemp(join(parent, `scratch-${process.pid}-`));
}

/** Removes the temporary folders that killed processes left in a folder. */
export async function sweepScratch(parent: string): Promise<void> {
  for (const name of await readdir(parent).catch(() => [])) {
    const owner = /^scratch-(\d+)-/.exec(name)?.[1];
    if (owner && !attempt(() => process.kill(Number(owner), 0)))
      await rm(join(parent, name), { recursive: true, force: true });
  }
}

export function targetOf({ boundary, git }: Checkout, path: string): Target {
  return boundary.locate(below(git.folder, path));
}

/**
 * Stores working files as `git add` would, with the editor's unsaved text. Each path must be a file or a link.
 * `known` holds earlier entries, from which git takes the modes and line endings that the disk cannot tell.
 */
export async function storeWorkingFiles(
  checkout: Checkout,
  paths: string[],
  known: Entries,
): Promise<Entries> {
  if (paths.length === 0) return new Map();
  const { git, scratch, editor } = checkout;
  const earlier = paths.flatMap((path) => {
    const entry = known.get(path);
    return entry ? [[path, entry] as [string, typeof entry]] : [];
  });
  const indexed = await indexOf(git, scratch, earlier);
  await indexed.bytes(["update-index", "--add", "--remove", "-z", "--stdin"], listInput(paths, "\0"));
  const entries: Entries = await listIndex(indexed);
  for (const [path, { mode }] of entries) {
    const { real } = targetOf(checkout, path);
    const buffer =
      mode !== modes.link && editor?.unsavedText(real) !== undefined && lookAt(real, editor).version;
    if (!buffer) continue;
    // The editor's text gets the same line endings and filters as the saved file.
    const id = await indexed.text(["hash-object", "-w", "--stdin", `--path=${path}`], {
      input: buffer.bytes,
    });
    entries.set(path, { mode, id });
  }
  return entries;
}
