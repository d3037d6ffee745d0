import { randomUUID } from "node:crypto";
import { constants, existsSync, readdirSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, rm, rmdir, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { attempt } from "../workspace/errors.ts";
import { Queue } from "../workspace/pace.ts";
import { pointedTo } from "../workspace/sandbox/git.ts";
import { SecretFiles } from "../workspace/secrets/files.ts";
import { hasSecretName } from "../workspace/secrets/names.ts";
import { Git, listInput } from "../workspace/transfer/git.ts";
import { onDisk } from "../workspace/undo/disk-path.ts";
import { isRebuilt } from "./dependencies.ts";
import { checkedOutBranch, makeCommit, resolveName, withoutScripts } from "./git.ts";
import { workerProblem } from "./problems.ts";
import type { WorktreeRecord } from "./records.ts";
import { copyWithoutSecrets } from "./secret-commits.ts";

/** Git reads every worktree's entry while it adds one, and fails on an entry that is half written. */
const registrations = new Queue();

/** The files of a worktree, as git objects. */
export interface Snapshot {
  tree: string;
  /** New or changed secrets, nested repositories and submodules that hold files, which are never committed. */
  leftOut: string[];
}

/** A task's worktree and branch. Call one method at a time. `save` is told when the record has changed. */
export class Worktree {
  readonly ref: string;

  constructor(
    readonly record: WorktreeRecord,
    private readonly save: () => void,
  ) {
    this.ref = `refs/heads/${record.branch}`;
  }

  /** Throws while the repository is away, as after a rename or on a disk that is not mounted. */
  get repository(): Git {
    const { gitDir, checkout } = this.record;
    if (!existsSync(gitDir)) throw workerProblem("task_repository_gone", { folder: checkout ?? gitDir });
    return new Git(gitDir, undefined, { GIT_DIR: gitDir });
  }

  get exists(): boolean {
    const { ownGitDir, path } = this.record;
    return ownGitDir !== undefined && existsSync(path) && existsSync(ownGitDir);
  }

  async tip(): Promise<string> {
    const commit = await resolveName(this.repository, this.ref);
    if (!commit) throw workerProblem("task_unknown");
    return commit;
  }

  /** Checks the branch out, unless that is done. With `isNew`, a branch that is missing is made. */
  async checkOut(isNew: boolean): Promise<void> {
    if (this.exists) return;
    const { path, branch, base, ownGitDir } = this.record;
    const isMade = (await resolveName(this.repository, this.ref)) || !isNew;
    // Files whose entry in the repository has gone may be work. A checkout that was cut short holds none.
    if (ownGitDir && existsSync(path)) await this.keep(["."]);
    await this.erase();
    const target = isMade ? [path, branch] : ["--no-track", "-b", branch, path, base];
    const own = await registrations.run(async () => {
      await this.repository.bytes(["worktree", "add", "--quiet", "--no-checkout", ...target]);
      return pointedTo(join(path, ".git"));
    });
    await (await this.git(own)).bytes(["read-tree", "--reset", "-u", "HEAD"]);
    this.record.ownGitDir = own;
    this.save();
  }

  /** Reads the files without changing the index or the branch, so a command may be running. */
  snapshot(): Promise<Snapshot> {
    return this.withOwnIndex((git) => this.stage(git));
  }

  /** Commits the files to the branch, whichever branch the task may have switched to. */
  commit(message: string): Promise<Snapshot> {
    return this.withOwnIndex(async (git, adopt) => {
      const removed = await this.removeSecrets(git);
      const [snapshot, tip] = [await this.stage(git), await this.tip()];
      await adopt();
      let last = tip;
      const merging = await resolveName(git, "MERGE_HEAD");
      if (merging || snapshot.tree !== (await resolveName(git, `${tip}^{tree}`))) {
        last = await makeCommit(git, snapshot.tree, merging ? [tip, merging] : [tip], message);
        await git.bytes(["update-ref", this.ref, last, tip]);
        if (merging) await git.bytes(["merge", "--quit"]);
      }
      if ((await checkedOutBranch(git)) !== this.record.branch)
        await git.bytes(["symbolic-ref", "HEAD", this.ref]);
      // A branch that was being merged may be the task's own, whose commits are examined the next time.
      if (!merging && last !== this.record.checked) {
        this.record.checked = last;
        this.save();
      }
      return { ...snapshot, leftOut: [...new Set([...removed, ...snapshot.leftOut])] };
    });
  }

  /** After a commit, the paths that exist nowhere else and that no tool would make again. */
  async leftovers(): Promise<string[]> {
    const git = await this.git();
    const untracked = await git.records([
      "ls-files",
      "-z",
      "--others",
      "--directory",
      "--no-empty-directory",
    ]);
    const paths = untracked.filter((path) => !isRebuilt(path));
    const isCovered = (path: string) =>
      paths.some((other) => path === other || path.startsWith(other.replace(/\/?$/, "/")));
    return [...paths, ...(await this.snapshot()).leftOut.filter((path) => !isCovered(path))];
  }

  /** The paths of the submodules, which git leaves empty in a new worktree. */
  async submodules(): Promise<string[]> {
    if (!existsSync(join(this.record.path, ".gitmodules"))) return [];
    const entries = await (await this.git()).records(["ls-files", "-z", "--stage"]);
    return entries.flatMap((entry) => /^160000 [^\t]*\t(.*)$/s.exec(entry)?.[1] ?? []);
  }

  /** Moves paths of the worktree to a new folder beside it, and returns that folder. */
  async keep(paths: string[]): Promise<string> {
    const { path } = this.record;
    const kept = `${path}-kept-${Date.now()}`;
    for (const name of paths) {
      await mkdir(onDisk(dirname(join(kept, name))), { recursive: true });
      await rename(onDisk(join(path, name)), onDisk(join(kept, name)));
    }
    return kept;
  }

  /** Deletes the files and the worktree's entry in the repository. The branch stays. */
  async erase(): Promise<void> {
    const { path } = this.record;
    const { repository } = this;
    this.record.ownGitDir = this.record.setUp = undefined;
    this.save();
    await rm(path, { recursive: true, force: true });
    await rmdir(dirname(path)).catch(() => {}); // Files that were kept stay in it.
    // The entry is found by its path, and not through the worktree's `.git` file, which the task may have changed.
    await registrations.run(() =>
      repository.bytes(["worktree", "remove", "--force", "--force", path], { accepts: () => true }),
    );
  }

  /** Takes the secrets out of the commits that the task made itself, and returns their paths. No file changes. */
  private async removeSecrets(git: Git): Promise<string[]> {
    const { base, checked = base } = this.record;
    const tip = await this.tip();
    if (tip === checked) return [];
    const notOwn = ["--not", base, checked, "--exclude=myai/*", "--branches", "--remotes", "--tags"];
    const commits = await git.lines([
      "rev-list",
      "--ignore-missing",
      "--topo-order",
      "--reverse",
      tip,
      ...notOwn,
    ]);
    const scratch = await mkdtemp(join(tmpdir(), "myai-commits-"));
    try {
      const { copy, paths } = await copyWithoutSecrets(git, scratch, commits);
      if (copy)
        await git.bytes(["update-ref", "--create-reflog", "-m", "myai: remove secrets", this.ref, copy, tip]);
      return paths;
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** The folders are named outright, so that it does not matter what the worktree's `.git` file says. */
  private git(ownGitDir = this.record.ownGitDir): Promise<Git> {
    const { path } = this.record;
    if (!ownGitDir) throw workerProblem("task_unknown");
    return withoutScripts(new Git(path, undefined, { GIT_DIR: ownGitDir, GIT_WORK_TREE: path }));
  }

  /** Works on a copy of the index, which `adopt` makes the real one. A lock that a killed git left is then no obstacle. */
  private async withOwnIndex<T>(job: (git: Git, adopt: () => Promise<void>) => Promise<T>): Promise<T> {
    const git = await this.git();
    const index = join(this.record.ownGitDir ?? "", "index");
    const copy = `${index}-${randomUUID()}`;
    try {
      // Git reads a file again unless it is older than the index, so the copy must not seem newer.
      const written = Math.floor((await stat(index)).mtimeMs / 1000);
      await copyFile(index, copy, constants.COPYFILE_EXCL);
      await utimes(copy, written, written);
      return await job(git.with({ GIT_INDEX_FILE: copy }), () => rename(copy, index));
    } finally {
      await rm(copy, { force: true });
    }
  }

  /** `git add` would run git inside each nested repository, with that repository's own settings. */
  private async stage(git: Git): Promise<Snapshot> {
    const tracked = ["diff-files", "-z", "--name-only", "--ignore-submodules=dirty"];
    const deleted = await git.records([...tracked, "--diff-filter=D"]);
    if (deleted.length > 0)
      await git.bytes(["update-index", "--force-remove", "-z", "--stdin"], listInput(deleted, "\0"));
    const [changed, added, staged] = await Promise.all([
      git.records(tracked),
      git.records(["ls-files", "-z", "--others", "--exclude-standard"]),
      this.staged(git),
    ]);
    const secrets = new SecretFiles();
    const touched = [...new Set([...changed, ...added, ...staged.keys()])];
    const leftOut = new Set(
      touched.filter(
        (path) => path.endsWith("/") || hasSecretName(path) || secrets.has(join(this.record.path, path)),
      ),
    );
    // `diff-files` goes by a file's stamp alone, and git in the sandbox records the stamp of a secret's stand-in.
    const doubtful = changed.filter((path) => leftOut.has(path) && !staged.has(path));
    if (doubtful.length > 0) {
      const differing = new Set(await git.records(["diff", "--no-ext-diff", ...tracked.slice(1)]));
      for (const path of doubtful) if (!differing.has(path)) leftOut.delete(path);
    }
    const unstaged = [...leftOut].flatMap((path) => staged.get(path) ?? []);
    if (unstaged.length > 0)
      await git.bytes(["update-index", "-z", "--index-info"], listInput(unstaged, "\0"));
    const paths = [...changed, ...added].filter((path) => !leftOut.has(path));
    await git.bytes(
      ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
      listInput(paths, "\0"),
    );
    const isFilled = (path: string) => attempt(() => readdirSync(join(this.record.path, path)).length > 0);
    const filled = (await this.submodules()).filter(isFilled);
    return { tree: await git.text(["write-tree"]), leftOut: [...new Set([...leftOut, ...filled])] };
  }

  /** By path, what the task has staged itself, as the index entry that would take it back. A merge's files are not its own. */
  private async staged(git: Git): Promise<Map<string, string>> {
    const since = async (commit: string) => {
      const records = await git.records(["diff-index", "--cached", "-z", "--diff-filter=AMT", commit, "--"]);
      const entries = new Map<string, string>();
      for (let at = 0; at < records.length; at += 2) {
        const [[mode, , id], path] = [(records[at] ?? "").slice(1).split(" "), records[at + 1] ?? ""];
        entries.set(path, `${mode} ${id}\t${path}`);
      }
      return entries;
    };
    const [staged, merging] = await Promise.all([since(this.ref), resolveName(git, "MERGE_HEAD")]);
    if (!merging) return staged;
    const unlikeMerged = await since(merging);
    return new Map([...staged].filter(([path]) => unlikeMerged.has(path)));
  }
}
