import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { attempt } from "../errors.ts";
import { mebibyte } from "../limits.ts";
import { readSettings } from "./encoding.ts";
import { excludesSetting } from "./excludes.gen.ts";
import { expandHome, within } from "./paths.ts";
import { withoutMark } from "./text.ts";

const maxIgnoreFileBytes = mebibyte;
/** As `git init` sets core.ignoreCase on these systems' usual disks. */
const ignorecase = process.platform === "darwin" || process.platform === "win32";

/** What git would ignore among the entries of one folder. */
export class IgnoreScope {
  /** `prefix` leads from the repository's top to the folder, and all patterns are relative to that top. */
  private constructor(
    private readonly prefix: string,
    private readonly patterns: Ignore,
  ) {}

  /** The scope of a workspace folder, with the ignore files above it if it lies within a repository. */
  static of(folder: string): IgnoreScope {
    let current = repositoryTop(folder) ?? folder;
    let scope = IgnoreScope.atTop(current);
    for (const name of relative(current, folder).split(sep).filter(Boolean)) {
      // The user opened this folder, so a repository that ignores all of it has no say.
      if (scope.ignores(name, true)) return IgnoreScope.atTop(folder);
      current = join(current, name);
      scope = scope.enter(current, name);
    }
    return scope;
  }

  private static atTop(folder: string): IgnoreScope {
    const shared = sharedGitFolder(folder);
    const files = [userExcludes(shared), join(shared, "info", "exclude"), join(folder, ".gitignore")];
    return new IgnoreScope(
      "",
      ignore({ ignorecase, allowRelativePaths: true }).add(files.flatMap(readLines)),
    );
  }

  /** The scope of the subfolder `name`. A caller that has listed the subfolder passes `has`, which spares the disk. */
  enter(folder: string, name: string, has = (file: string) => existsSync(join(folder, file))): IgnoreScope {
    if (has(".git")) return IgnoreScope.atTop(folder);
    const prefix = `${this.prefix}${name}/`;
    if (!has(".gitignore")) return new IgnoreScope(prefix, this.patterns);
    const own = readLines(join(folder, ".gitignore")).flatMap((line) => rebase(line, prefix));
    return new IgnoreScope(
      prefix,
      ignore({ ignorecase, allowRelativePaths: true }).add(this.patterns).add(own),
    );
  }

  ignores(name: string, isFolder: boolean): boolean {
    return name === ".git" || this.patterns.ignores(this.prefix + name + (isFolder ? "/" : ""));
  }
}

/** Returns a function that says whether a .gitignore in `folder` with this text names a file. */
export function ignoreTest(folder: string, text: string): (path: string) => boolean {
  const patterns = ignore({ ignorecase, allowRelativePaths: true }).add(withoutMark(text));
  return (path) => {
    const name = within(folder, path);
    return !!name && patterns.ignores(name);
  };
}

/** Rewrites a line of a nested ignore file so that it means the same at the repository's top. */
function rebase(line: string, prefix: string): string[] {
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  const body = pattern.replace(/\/? *$/, "");
  if (line.startsWith("#") || body === "") return [];
  const folder = prefix.replace(/[\\*?[]/g, "\\$&");
  const rest = body.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`;
  return [`${negation}/${folder}${rest}`];
}

function readLines(path: string): string[] {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats?.isFile() || stats.size > maxIgnoreFileBytes) return [];
  return (attempt(() => readSettings(path)) ?? "").split(/\r?\n/);
}

function repositoryTop(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryTop(dirname(folder));
}

/** In a submodule or a linked worktree, .git is a file that points to the real folder. */
function gitFolderOf(top: string): string {
  return resolve(top, readLines(join(top, ".git"))[0]?.replace("gitdir: ", "") ?? ".git");
}

/** Undefined outside a repository, and on a commit that no branch names. */
export function currentBranch(folder: string): string | undefined {
  const top = repositoryTop(folder);
  const [head = ""] = top ? readLines(join(gitFolderOf(top), "HEAD")) : [];
  return /^ref: refs\/heads\/([^\s.]\S{0,99})$/.exec(head)?.[1];
}

/** A linked worktree shares its configuration and its excludes with the main one. */
function sharedGitFolder(top: string): string {
  const gitFolder = gitFolderOf(top);
  return resolve(gitFolder, readLines(join(gitFolder, "commondir"))[0] ?? "");
}

/** The path that core.excludesFile names. The last setting of the nearest configuration wins. */
function userExcludes(gitFolder: string): string {
  const config = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const lines = [join(config, "config"), join(homedir(), ".gitconfig"), join(gitFolder, "config")].flatMap(
    readLines,
  );
  const named = [...lines.join("\n").matchAll(new RegExp(excludesSetting, "gim"))].at(-1)?.[1];
  return named ? expandHome(named) : join(config, "ignore");
}
