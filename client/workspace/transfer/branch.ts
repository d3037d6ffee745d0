// Gives a task that was fetched a branch in the user's repository.

import type { Checkout } from "./checkout.ts";
import { type Git, mayFindNothing } from "./git.ts";
import { maxTaskCommits } from "./limits.ts";
import { type Entries, listTree, readObjects, splitCommit, writeCommit, writeTree } from "./objects.ts";
import { transferProblem } from "./problems.ts";
import type { StandIn } from "./stand-in.ts";

/**
 * Copies a sent task's commits onto the commit that was sent, and returns the last copy. The copies keep the files
 * that did not travel, so a merge deletes none of them. The same commits always give the same copies.
 */
export async function graft({ git, scratch }: Checkout, standIn: StandIn, tip: string): Promise<string> {
  const { origin } = standIn;
  const stayed: Entries = origin ? await listTree(git, origin) : new Map();
  for (const path of (await listTree(git, standIn.commit)).keys()) stayed.delete(path);

  const order = ["--topo-order", "--reverse", `--max-count=${maxTaskCommits + 1}`];
  const commits = await git.lines(["rev-list", ...order, tip, `^${standIn.commit}`]);
  if (commits.length > maxTaskCommits)
    throw transferProblem("transfer_too_many_commits", { limit: maxTaskCommits });
  const copies = new Map([[standIn.commit, origin]]);
  for await (const [commit, bytes] of readObjects(git, commits)) {
    const copy = splitCommit(bytes);
    copy.parents = copy.parents.flatMap((parent) => copies.get(parent) || []);
    if (copy.parents.length === 0 && origin) copy.parents = [origin];
    if (stayed.size > 0)
      copy.tree = await writeTree(git, scratch, [...stayed, ...(await listTree(git, commit))]);
    copies.set(commit, await writeCommit(git, copy));
  }
  return copies.get(tip) ?? tip;
}

/**
 * Makes a branch hold a commit, and returns the branch's name. A branch that is checked out, or that has commits
 * of the user's, is never moved: the name then gets a number.
 */
export async function storeBranch(git: Git, wanted: string, commit: string): Promise<string> {
  if (!/^myai\/[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,200}$/u.test(wanted))
    throw transferProblem("transfer_damaged", { detail: JSON.stringify(wanted.slice(0, 100)) });
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    const ref = `refs/heads/${name}`;
    const found = await git.text(["for-each-ref", "--format=%(objectname) %(worktreepath)", ref]);
    const [held = "", checkedOutAt] = found.split(" ");
    const shared = held && (await git.text(["merge-base", held, commit], mayFindNothing));
    if (shared === commit) return name;
    if (shared !== held || checkedOutAt) continue;
    await git.bytes(["update-ref", "--no-deref", "-m", "myai: fetch", ref, commit, held]);
    return name;
  }
}
