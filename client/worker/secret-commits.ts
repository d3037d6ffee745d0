// The worker commits no secret, but one of a task's own commands may.

import { posix } from "node:path";
import { holdsSecret } from "../workspace/secrets/content.ts";
import { hasSecretName } from "../workspace/secrets/names.ts";
import { type Git, listInput } from "../workspace/transfer/git.ts";
import { maxSentFileBytes } from "../workspace/transfer/limits.ts";
import {
  listTree,
  readObjects,
  sizesOf,
  splitCommit,
  writeCommit,
  writeTree,
} from "../workspace/transfer/objects.ts";

/** One version of a file. */
type Version = { path: string; id: string };

/** What replaces a commit's message that holds a secret. */
const withheldMessage = "The message of this commit held a secret\n";

/** The secrets that some commits add or change. A merge adds only what none of its parents has. */
export async function secretsAddedBy(git: Git, commits: string[]): Promise<Version[]> {
  const listing = ["diff-tree", "--stdin", "--no-commit-id", "--no-renames", "--root", "-r", "-c", "-z"];
  const records = await git.records(listing, listInput(commits));
  const added = records.flatMap((path, at) => {
    const id = at % 2 === 1 && / (\w+) [A-Z]+$/.exec(records[at - 1] ?? "")?.[1];
    return id ? { path, id } : [];
  });
  // The repository has no object for a deleted file or a submodule.
  const sizes = await sizesOf(git, new Set(added.map(({ id }) => id)));
  const readable = [...sizes].flatMap(([id, size]) => (size <= maxSentFileBytes ? id : []));
  const secrets = new Set<string>();
  for await (const [id, content] of readObjects(git, readable)) if (holdsSecret(content)) secrets.add(id);
  const found = added.filter(({ path, id }) => secrets.has(id) || (sizes.has(id) && hasSecretName(path)));
  return found.length > 0 ? withoutInherited(git, commits, found) : [];
}

/** A file that was there before the commits, and that they only moved or put back, is the user's and must stay. */
async function withoutInherited(git: Git, commits: string[], versions: Version[]): Promise<Version[]> {
  const family = await git.lines(["rev-list", "--no-walk", "--parents", "--stdin"], listInput(commits));
  const starts = new Set(family.flatMap((line) => line.split(" ")));
  for (const commit of commits) starts.delete(commit);
  const keyOf = (path: string, id: string) => `${id} ${posix.basename(path)}`;
  const inherited = new Set<string>();
  for (const start of starts)
    for (const [path, { id }] of await listTree(git, start)) inherited.add(keyOf(path, id));
  return versions.filter(({ path, id }) => !inherited.has(keyOf(path, id)));
}

/**
 * Copies commits, oldest first, as if they had never touched their secrets, and returns the copy of the last.
 * A commit that neither holds nor follows a secret stays as it is. No ref moves.
 */
export async function copyWithoutSecrets(git: Git, scratch: string, commits: string[]) {
  const secrets = await secretsAddedBy(git, commits);
  const copies = new Map<string, string>();
  for await (const [commit, bytes] of readObjects(git, commits)) {
    const original = splitCommit(bytes);
    const parents = original.parents.map((parent) => copies.get(parent) ?? parent);
    let { tree } = original;
    if (secrets.length > 0) {
      const entries = await listTree(git, commit);
      const held = secrets.filter(({ path, id }) => entries.get(path)?.id === id).map(({ path }) => path);
      const before = held.length > 0 && parents[0] ? await listTree(git, parents[0], held) : [];
      for (const path of held) entries.delete(path);
      if (held.length > 0) tree = await writeTree(git, scratch, [...entries, ...before]);
    }
    const message = holdsSecret(original.message) ? withheldMessage : original.message;
    const isSame =
      tree === original.tree && message === original.message && `${parents}` === `${original.parents}`;
    if (!isSame) copies.set(commit, await writeCommit(git, { ...original, tree, parents, message }));
  }
  return { copy: copies.get(commits.at(-1) ?? ""), paths: secrets.map(({ path }) => path) };
}
