import { basename, dirname, resolve } from "node:path";
import { within } from "../workspace/files/paths.ts";
import { Git, mayFindNothing } from "../workspace/transfer/git.ts";
import { checkedOutBranch, makeCommit, resolveName, withoutScripts } from "./git.ts";
import { somePaths, workerProblem } from "./problems.ts";
import type { WorktreeRecord } from "./records.ts";
import { secretsAddedBy } from "./secret-commits.ts";

const usageExitCode = 129;

/** The branch from which the task began or, if there is none now, the one that the checkout is on. */
export async function mergeTarget({ checkout, into }: WorktreeRecord): Promise<string | undefined> {
  if (!checkout) return undefined;
  const git = new Git(checkout);
  return into && (await resolveName(git, `refs/heads/${into}`)) ? into : checkedOutBranch(git);
}

/**
 * Merges a task's commit, and returns the branch that took it. The result is worked out among git's objects,
 * and the branch then moves forward to it, so a conflict changes no file and no ref.
 */
export async function merge(record: WorktreeRecord, commit: string): Promise<string> {
  const { checkout, branch } = record;
  if (!checkout) throw workerProblem("merge_elsewhere");
  const into = await mergeTarget(record);
  if (!into) throw workerProblem("merge_no_branch", { folder: basename(checkout) });
  const git = new Git(checkout);
  const ref = `refs/heads/${into}`;
  const tip = await git.text(["rev-parse", "--verify", ref]);
  const common = await git.text(["merge-base", tip, commit], mayFindNothing);
  if (common === commit) return into;
  // The task may have taken in a commit of another branch, which the worker does not rewrite.
  const [secret] = await secretsAddedBy(
    git,
    await git.lines(["rev-list", commit, `^${tip}`, `^${record.base}`]),
  );
  if (secret) throw workerProblem("merge_secret", { branch, path: secret.path });

  const holder = await git.text(["for-each-ref", "--format=%(worktreepath)", ref]);
  // A task may have switched to that branch, and its worktree is no place to run git with the user's filters.
  const isTasks = holder && within(dirname(dirname(record.path)), resolve(holder)) !== undefined;
  const place = isTasks ? "" : holder;
  if (place) await checkClean(new Git(place));
  const result = common === tip ? commit : await mergeCommit(git, [tip, commit], { branch, into });
  const forward = ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", result];
  if (place) await (await withoutScripts(new Git(place))).bytes(forward);
  // Unlike update-ref, this refuses a branch that is being rebased, or that a task has checked out.
  else await (await withoutScripts(git)).bytes(["branch", "--force", "--no-track", into, result]);
  return into;
}

/** A file that git does not track is no obstacle, unless the merge would replace it. Git then refuses. */
async function checkClean(git: Git): Promise<void> {
  const changes = await git.records(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
  if (changes.length === 0) return;
  const paths = somePaths(changes.map((change) => change.slice(3)));
  throw workerProblem("merge_dirty", { folder: basename(git.folder), paths });
}

async function mergeCommit(
  git: Git,
  parents: string[],
  names: { branch: string; into: string },
): Promise<string> {
  const [tree, ...conflicts] = await git.records(
    ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ...parents],
    { accepts: (code) => code === 1 || code === usageExitCode },
  );
  if (!tree) throw workerProblem("merge_needs_newer_git", names);
  if (conflicts.length > 0) throw workerProblem("merge_conflict", { ...names, paths: somePaths(conflicts) });
  return makeCommit(git, tree, parents, `Merge branch '${names.branch}' into ${names.into}`);
}
