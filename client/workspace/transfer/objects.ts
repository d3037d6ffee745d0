// Reads and writes git's objects. Nothing here touches a working file, a branch or the repository's own index.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Git, listInput, mayFindNothing } from "./git.ts";

/** A file, a link or a submodule in a tree. */
export interface Entry {
  mode: string;
  id: string;
}

/** By path, with forward slashes. */
export type Entries = Map<string, Entry>;

export const modes = { file: "100644", program: "100755", link: "120000", submodule: "160000" };

/** Text from another machine goes on git's command line only if it passes this. */
export function isObjectId(text: unknown): text is string {
  return typeof text === "string" && /^[0-9a-f]{40}$/.test(text);
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export async function commitNamed(git: Git, name: string): Promise<string | undefined> {
  return (
    (await git.text(["rev-parse", "--quiet", "--verify", `${name}^{commit}`], mayFindNothing)) || undefined
  );
}

/** The sizes of those of the objects that the repository has. */
export async function sizesOf(git: Git, ids: Iterable<string>): Promise<Map<string, number>> {
  const format = "--batch-check=%(objectname) %(objectsize)";
  const lines = await git.lines(["cat-file", format, "--buffer"], listInput(ids));
  const pairs = lines.map((line) => line.split(" ")).map(([id = "", size]) => [id, Number(size)] as const);
  return new Map(pairs.filter(([, size]) => Number.isInteger(size)));
}

/** The files of a commit, or only those that some pathspecs name. */
export async function listTree(git: Git, commit: string, scope = ["."]): Promise<Entries> {
  const entries: Entries = new Map();
  for (const record of await git.records(["ls-tree", "-r", "-z", commit, "--", ...scope])) {
    const tab = record.indexOf("\t");
    const [mode = "", , id = ""] = record.slice(0, tab).split(" ");
    entries.set(record.slice(tab + 1), { mode, id });
  }
  return entries;
}

/** Yields each object's content, in order. The repository must have them all. */
export async function* readObjects(git: Git, ids: Iterable<string>): AsyncGenerator<[string, Buffer]> {
  let parts: Buffer[] = [];
  let held = 0;
  let needed = 0;
  for await (const part of git.stream(["cat-file", "--batch", "--buffer"], listInput(ids))) {
    parts.push(part);
    held += part.length;
    if (held < needed) continue;
    let rest = Buffer.concat(parts);
    needed = 0;
    for (let end = rest.indexOf("\n"); end >= 0; end = rest.indexOf("\n")) {
      const [id = "", , size] = rest.toString("latin1", 0, end).split(" ");
      if (size === undefined) throw new Error(`git has no object ${id}`);
      const length = end + Number(size) + 2;
      if (rest.length < length) {
        needed = length;
        break;
      }
      yield [id, rest.subarray(end + 1, length - 1)];
      rest = rest.subarray(length);
    }
    parts = [rest];
    held = rest.length;
  }
}

export function writeObject(git: Git, type: "blob" | "commit", content: string | Buffer): Promise<string> {
  return git.text(["hash-object", "-w", "-t", type, "--stdin"], { input: content });
}

/** A commit without its signature. Its texts hold one character for each byte. */
export interface Commit {
  tree: string;
  parents: string[];
  /** The lines of the author, the committer and the encoding. */
  credits: string[];
  message: string;
}

export function splitCommit(bytes: Buffer): Commit {
  const text = bytes.toString("latin1");
  const end = `${text}\n\n`.indexOf("\n\n");
  const headers = text.slice(0, end).split("\n");
  const named = (name: string) =>
    headers.flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
  const credits = headers.filter((line) => /^(author|committer|encoding) /.test(line));
  return { tree: named("tree")[0] ?? "", parents: named("parent"), credits, message: text.slice(end + 2) };
}

export function writeCommit(git: Git, { tree, parents, credits, message }: Commit): Promise<string> {
  const headers = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...credits];
  return writeObject(git, "commit", Buffer.from(`${headers.join("\n")}\n\n${message}`, "latin1"));
}

/** Makes an index of its own in the folder `scratch`, and returns the git that uses it. Later entries win. */
export async function indexOf(git: Git, scratch: string, entries: Iterable<[string, Entry]>): Promise<Git> {
  const indexed = git.with({ GIT_INDEX_FILE: join(scratch, `index-${randomUUID()}`) });
  const records = Array.from(entries, ([path, { mode, id }]) => `${mode} ${id}\t${path}`);
  await indexed.bytes(["update-index", "-z", "--index-info"], listInput(records, "\0"));
  return indexed;
}

/** `tag` is that of `git ls-files -v`: H for an ordinary file. A path in conflict has the last of its sides. */
export async function listIndex(git: Git, scope = ["."]): Promise<Map<string, Entry & { tag: string }>> {
  const entries = new Map<string, Entry & { tag: string }>();
  for (const record of await git.records(["ls-files", "--stage", "-v", "-z", "--", ...scope])) {
    const tab = record.indexOf("\t");
    const [tag = "", mode = "", id = ""] = record.slice(0, tab).split(" ");
    entries.set(record.slice(tab + 1), { tag, mode, id });
  }
  return entries;
}

export async function writeTree(
  git: Git,
  scratch: string,
  entries: Iterable<[string, Entry]>,
): Promise<string> {
  return (await indexOf(git, scratch, entries)).text(["write-tree"]);
}
