// Turns a workspace, as it is now, into git commits that may leave the machine.
//
// No history travels, because any old commit may hold a secret. A commit without parents stands in for HEAD, and a
// second commit holds the uncommitted work. Both lie in the repository's object store, and no branch names them.

import { below, within } from "../files/paths.ts";
import { maxProjectFiles, mebibyte } from "../limits.ts";
import { Pace } from "../pace.ts";
import { holdsSecret } from "../secrets/content.ts";
import { hasSecretName } from "../secrets/names.ts";
import { shownPath } from "../undo/disk-path.ts";
import { obstructionOf } from "../undo/plan.ts";
import { statsAt } from "../undo/version.ts";
import { type Checkout, storeWorkingFiles, targetOf, type WorkspaceAccess } from "./checkout.ts";
import { listInput } from "./git.ts";
import { maxSentBytes, maxSentFileBytes } from "./limits.ts";
import {
  commitNamed,
  type Entries,
  isObjectId,
  listIndex,
  listTree,
  modes,
  readObjects,
  sameEntry,
  sizesOf,
  writeObject,
  writeTree,
} from "./objects.ts";
import { transferProblem } from "./problems.ts";
import { standInMessage } from "./stand-in.ts";
import type { LeftOut } from "./types.ts";

export interface Snapshot {
  commit: string;
  leftOut: LeftOut[];
}

type Reasons = Map<string, LeftOut["reason"]>;

/** `checked` is an earlier snapshot that passed the same secret test, so its contents are not read again. */
export async function takeSnapshot(checkout: Checkout, checked?: string): Promise<Snapshot> {
  const { git, boundary } = checkout;
  const head = await commitNamed(git, "HEAD");
  if (head && !isObjectId(head)) throw transferProblem("transfer_sha256");
  const [committed, { working, changed }, passed, inLfs] = await Promise.all([
    head ? listTree(git, head, scopeOf(checkout)) : (new Map() as Entries),
    surveyWorkingTree(checkout),
    checked ? listTree(git, checked).catch(() => []) : [],
    git.with({ GIT_LITERAL_PATHSPECS: "0" }).records(["ls-files", "-z", "--", ":(attr:filter=lfs)"]),
  ]);
  const reasons = await judgeNames(checkout, new Set([...committed.keys(), ...working.keys(), ...changed]));
  const leaveOut = () => {
    for (const path of reasons.keys()) for (const list of [committed, working, changed]) list.delete(path);
  };
  leaveOut();
  await refuseUnsupported(checkout, working, changed, inLfs);

  const present = await findPresent(checkout, changed, reasons);
  const stored = await storeWorkingFiles(checkout, present, working);
  for (const path of changed) working.delete(path);
  for (const [path, entry] of stored) working.set(path, entry);

  const skipped = new Set(Array.from(passed, ([, { id }]) => id));
  const secrets = await findSecrets(checkout, [...committed, ...working], skipped);
  for (const [path, { id }] of working) if (secrets.has(id)) reasons.set(path, "secret");
  // A file from which the user has since removed the secret travels in its new version only.
  for (const [path, { id }] of committed) if (secrets.has(id)) committed.delete(path);
  leaveOut();
  const leftOut = [...reasons]
    .map(([path, reason]) => ({ path: shownPath(boundary, targetOf(checkout, path).real), reason }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  return { commit: await writeCommits(checkout, head, committed, working), leftOut };
}

/** Why a file may not leave the machine, going by its names and the rules. A rule that lets the model read a secret does not send it. */
export function reasonToKeep(
  { boundary, policy }: Pick<WorkspaceAccess, "boundary" | "policy">,
  real: string,
): LeftOut["reason"] | undefined {
  const target = boundary.locate(real);
  if (boundary.namesOf(target).some(hasSecretName)) return "secret";
  return policy.denies(target, "read_file") || policy.restrictsReading(target) ? "denied" : undefined;
}

/** The workspace's folder, and the files above it that tell git how to treat what the task writes there. */
function scopeOf({ folder }: Checkout): string[] {
  if (folder === "") return ["."];
  const names = folder.split("/");
  const above = names.map((_, depth) => names.slice(0, depth));
  return [
    `${folder}/`,
    ...above.flatMap((parent) => [".gitignore", ".gitattributes"].map((name) => [...parent, name].join("/"))),
  ];
}

/** `working` is the user's index, which is only read. `changed` are the paths whose files may differ from it. */
async function surveyWorkingTree(checkout: Checkout): Promise<{ working: Entries; changed: Set<string> }> {
  const { git, editor } = checkout;
  const scope = ["-z", "--", ...scopeOf(checkout)];
  const [index, modified, untracked] = await Promise.all([
    listIndex(git, scopeOf(checkout)),
    git.records(["diff-files", "--name-only", "--ignore-submodules=dirty", ...scope]),
    git.records(["ls-files", "--others", "--exclude-standard", ...scope]),
  ]);
  if (index.size + untracked.length > maxProjectFiles)
    throw transferProblem("transfer_too_many_files", { limit: maxProjectFiles });
  const changed = new Set([...modified, ...untracked]);
  // Git does not look at a file that is assumed unchanged, or that lies outside a sparse checkout.
  for (const [path, { tag }] of index) if (tag !== "H" && statsAt(below(git.folder, path))) changed.add(path);
  for (const real of editor?.unsavedFiles() ?? []) {
    const path = within(git.folder, real);
    if (path && index.has(path)) changed.add(path);
  }
  return { working: index, changed };
}

async function judgeNames(checkout: Checkout, paths: Set<string>): Promise<Reasons> {
  const reasons: Reasons = new Map();
  const pace = new Pace();
  for (const path of paths) {
    if (pace.due) await pace.rest();
    // Git lists a repository inside the working tree as one folder.
    const reason = path.endsWith("/")
      ? "repository"
      : reasonToKeep(checkout, below(checkout.git.folder, path));
    if (reason) reasons.set(path, reason);
  }
  return reasons;
}

/** `inLfs` are the tracked files that Git LFS stores. */
async function refuseUnsupported(
  { git }: Checkout,
  working: Entries,
  changed: Set<string>,
  inLfs: string[],
): Promise<void> {
  for (const [path, { mode }] of working)
    if (mode === modes.submodule) throw transferProblem("transfer_submodule", { path });
  const answers = await git.records(["check-attr", "-z", "--stdin", "filter"], listInput(changed, "\0"));
  // Each answer is a path, the attribute and its value.
  const found = answers.findIndex((value, at) => at % 3 === 2 && value === "lfs");
  const path = inLfs.find((tracked) => working.has(tracked)) ?? answers[found - 2];
  if (path) throw transferProblem("transfer_lfs", { path });
}

/** The changed paths that hold a file or a link which may be stored. A secret is not even copied into `.git`. */
async function findPresent(checkout: Checkout, changed: Set<string>, reasons: Reasons): Promise<string[]> {
  const sizes: [string, number][] = [];
  const pace = new Pace();
  for (const path of changed) {
    if (pace.due) await pace.rest();
    const { real } = targetOf(checkout, path);
    const stats = statsAt(real);
    if ((stats?.isFile() || stats?.isSymbolicLink()) && !obstructionOf(real)) sizes.push([path, stats.size]);
  }
  checkSizes(sizes);
  for (const [path] of sizes) {
    if (pace.due) await pace.rest();
    if (checkout.boundary.secrets.has(targetOf(checkout, path).real)) reasons.set(path, "secret");
  }
  return sizes.map(([path]) => path).filter((path) => !reasons.has(path));
}

/** Tests the very bytes that would travel, and returns the IDs of the secrets. Throws if they are too many bytes. */
export async function findSecrets(
  { git }: Pick<Checkout, "git">,
  entries: [string, { id: string; mode?: string }][],
  skipped = new Set<string>(),
): Promise<Set<string>> {
  const fresh = entries.filter(([, { id, mode }]) => !skipped.has(id) && mode !== modes.submodule);
  const paths = new Map(fresh.map(([path, { id }]) => [id, path]));
  const sizes = await sizesOf(git, paths.keys()).catch((error: Error) => {
    // In a partial clone, git ends at the first object that it lacks, and names it.
    const path = paths.get(/\b[0-9a-f]{40}\b/.exec(error.message)?.[0] ?? "");
    throw path ? transferProblem("transfer_partial_clone", { path }) : error;
  });
  checkSizes(Array.from(paths, ([id, path]) => [path, sizes.get(id) ?? 0]));
  const secrets = new Set<string>();
  for await (const [id, content] of readObjects(git, paths.keys())) if (holdsSecret(content)) secrets.add(id);
  return secrets;
}

function checkSizes(files: [path: string, bytes: number][]): void {
  const [path, largest] = files.reduce((a, b) => (b[1] > a[1] ? b : a), ["", 0]);
  if (largest > maxSentFileBytes)
    throw transferProblem("transfer_file_too_large", { path, limit: maxSentFileBytes / mebibyte });
  const total = files.reduce((sum, [, bytes]) => sum + bytes, 0);
  if (total > maxSentBytes) {
    const size = Math.ceil(total / mebibyte);
    throw transferProblem("transfer_too_large", { path, size, limit: maxSentBytes / mebibyte });
  }
}

async function writeCommits(
  checkout: Checkout,
  head: string | undefined,
  committed: Entries,
  working: Entries,
) {
  const { git, scratch } = checkout;
  const isClean =
    working.size === committed.size &&
    [...working].every(([path, entry]) => sameEntry(entry, committed.get(path)));
  const [committedTree, workingTree, summary] = await Promise.all([
    writeTree(git, scratch, committed),
    isClean ? undefined : writeTree(git, scratch, working),
    head ? git.text(["rev-list", "--max-count=1", "--format=%ct %s", head]) : "",
  ]);
  const [, seconds = now(), subject = ""] = /\n(\d+) ?(.*)/.exec(summary) ?? [];
  const message = standInMessage(head, holdsSecret(subject) ? "" : subject);
  const standIn = await writeObject(
    git,
    "commit",
    `tree ${committedTree}\n${signature(seconds)}\n${message}`,
  );
  if (!workingTree) return standIn;
  const header = `tree ${workingTree}\nparent ${standIn}\n${signature(now())}`;
  return writeObject(git, "commit", `${header}\nUncommitted work, as it was when the task was sent\n`);
}

const now = () => `${Math.floor(Date.now() / 1000)}`;

/** The user's name and address are part of git's settings, which do not travel. */
function signature(seconds: string): string {
  const who = `My_AI Relay <myai@localhost> ${seconds} +0000`;
  return `author ${who}\ncommitter ${who}\n`;
}
