// The worker's own git commands run unconfined, so nothing that a task wrote may decide what they run.

import { type Git, listInput, mayFindNothing } from "../workspace/transfer/git.ts";

/** Filters that are programs of their own, and without which a commit would be wrong or would hold plain text. */
const knownFilter = /^("[^"]*[\\/])?"?(git-lfs|git-crypt|git-annex)(\.exe)?"? [\w %-]+$/;

/**
 * Returns a git that runs no script of the repository. `Git` turns the hooks' folder off. A filter or a hook
 * that the settings name is the user's own, but it may run a script that the task has changed.
 */
export async function withoutScripts(git: Git): Promise<Git> {
  const settings = new Map([
    // A worktree is removed once its work is committed, so the commit must outlast a power cut.
    ["core.fsync", "committed"],
    ["gc.auto", "0"],
    ["maintenance.auto", "false"],
    ["submodule.recurse", "false"],
    ["checkout.workers", "0"],
  ]);
  const pattern = String.raw`^(filter\..*\.(clean|smudge|process)|hook\..*\.command)$`;
  for (const entry of await git.records(["config", "-z", "--get-regexp", pattern], mayFindNothing)) {
    const [key = "", ...command] = entry.split("\n");
    const section = key.slice(0, key.lastIndexOf("."));
    if (key.startsWith("hook.")) settings.set(`${section}.enabled`, "false");
    else if (!knownFilter.test(command.join("\n"))) settings.set(key, "").set(`${section}.required`, "false");
  }
  let count = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const variables = [...settings].flatMap(([key, value]) => [
    [`GIT_CONFIG_KEY_${count}`, key],
    [`GIT_CONFIG_VALUE_${count++}`, value],
  ]);
  return git.with({ ...Object.fromEntries(variables), GIT_CONFIG_COUNT: `${count}` });
}

/** The ID of an object, or undefined if the name leads to none. */
export async function resolveName(git: Git, name: string): Promise<string | undefined> {
  return (await git.text(["rev-parse", "--verify", "--quiet", name], mayFindNothing)) || undefined;
}

/** The branch that is checked out, if one is. */
export async function checkedOutBranch(git: Git): Promise<string | undefined> {
  const ref = await git.text(["symbolic-ref", "--quiet", "HEAD"], mayFindNothing);
  return ref.replace(/^refs\/heads\//, "") || undefined;
}

/** Makes a commit in the user's name, or in the program's if git knows no user. No ref moves. */
export async function makeCommit(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const [name, email] = ["My_AI Relay", "myai-agent@localhost"];
  const knowsUser = await git.text(["config", "user.email"], mayFindNothing);
  const author = knowsUser
    ? git
    : git.with({
        GIT_AUTHOR_NAME: name,
        GIT_AUTHOR_EMAIL: email,
        GIT_COMMITTER_NAME: name,
        GIT_COMMITTER_EMAIL: email,
      });
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  return author.text(args, { input: `${message}\n` });
}

/** The objects of a range of commits, each under one of its paths or else under its ID. */
export async function objectsIn(git: Git, range: string[]) {
  const input = await git.bytes(["rev-list", "--objects", "--stdin"], listInput(range));
  const lines = await git.lines(["cat-file", "--batch-check=%(objecttype) %(objectname) %(rest)"], { input });
  return lines.map((line): [string, { id: string; isFile: boolean }] => {
    const [type, id = "", ...words] = line.split(" ");
    return [words.join(" ") || id, { id, isFile: type === "blob" }];
  });
}
