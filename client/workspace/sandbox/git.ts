// Lets git work in the sandbox, without letting a command arrange for git to run something later.
import { execFile } from "node:child_process";
import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { attempt } from "../errors.ts";
import { expandHome, within } from "../files/paths.ts";
import { findProgram } from "../shell/launch.ts";
import { withoutCredentials } from "./credentials.ts";

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** Holds this working tree's index and HEAD. */
  own: string;
  /** Holds the objects, the branches and the settings. It differs from `own` in a linked worktree. */
  common: string;
}

/** The entries of a git folder that decide what git runs. */
export const steeringEntries = ["config", "config.worktree", "commondir", "gitdir", "hooks"];

export const textOf = (path: string) => attempt(() => readFileSync(path, "utf8")) ?? "";

const realFrom = (folder: string, path: string) =>
  attempt(() => realpathSync.native(resolve(folder, path.trim())));

/** The repository that a real folder is in. */
export function repositoryOf(folder: string): Repository | undefined {
  const entry = join(folder, ".git");
  const stats = attempt(() => lstatSync(entry, { throwIfNoEntry: false }));
  if (!stats) return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
  if (stats.isDirectory()) return { top: folder, own: entry, common: entry };
  const own = stats.isFile() ? pointedTo(entry) : undefined;
  if (!own) return undefined;
  // A file can point anywhere, so the folder that it names has to point back.
  if (realFrom(own, textOf(join(own, "gitdir"))) === entry)
    return { top: folder, own, common: dirname(dirname(own)) };
  const [, worktree] = /^\s*worktree = (.*)$/m.exec(textOf(join(own, "config"))) ?? [];
  return worktree && realFrom(own, worktree) === folder ? { top: folder, own, common: own } : undefined;
}

/** The git folder that a `.git` file names. */
export function pointedTo(file: string): string | undefined {
  const [, path] = /^gitdir: (.+)/.exec(textOf(file)) ?? [];
  return path && realFrom(dirname(file), path);
}

/** What `git init`, `git clone` and `git config user.…` write. */
const plainSetting =
  /^\s*(\[(core|user|extensions|(remote|branch|submodule) "[^"\\]*")\]|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|name|email|fetch|remote|merge|active) = [^\\]*|url = (?!.*::)[^\\]*)?\s*$/;

/** Whether one of the {@link steeringEntries}, or a hook, is as git itself makes it and runs nothing. */
export function runsNothing(path: string): boolean {
  const stats = attempt(() => lstatSync(path));
  if (basename(dirname(path)) === "hooks") return /\.(sample|blocked(-\d+)?)$/.test(path);
  if (!stats?.isFile()) return basename(path) === "hooks" && stats?.isDirectory() === true;
  if (basename(path) === "gitdir") return true;
  if (basename(path) === "commondir")
    return textOf(path).trim() === "../.." && basename(dirname(dirname(path))) === "worktrees";
  return textOf(path)
    .split("\n")
    .every((line) => plainSetting.test(line));
}

/** In the sandbox a hidden file has other content. This makes git take the staged content in its place. */
const hiddenFilter = `[filter "myai-hidden"]\nclean = git cat-file blob :%f\nsmudge = cat\nrequired = true\n`;

/** The lines for `info/exclude` and `info/attributes` that keep git from staging what stands in for hidden files. */
export function hidingLines(top: string, hidden: string[]): { exclude: string; attributes: string } {
  // An attribute's pattern ends at a space, and both end at a line break.
  const patterns = hidden.map((path) =>
    `/${within(top, path)}`
      .replace(/[\\*?[]/g, "\\$&")
      .replace(/[ \t\r\n]/g, (space) => (space === " " ? "[[:space:]]" : "?")),
  );
  return {
    exclude: patterns.map((pattern) => `\n${pattern}`).join(""),
    attributes: patterns.map((pattern) => `\n${pattern} filter=myai-hidden -text`).join(""),
  };
}

export interface UserSettings {
  /** The user's own git settings, as one file without credentials. */
  text: string;
  /** The paths that those settings name. */
  paths: string[];
  ignoreFile: string;
}

export async function userSettings(folder: string): Promise<UserSettings> {
  const git = findProgram("git");
  const listing =
    git && promisify(execFile)(git, ["config", "--list", "--show-scope", "-z"], { cwd: folder });
  const { stdout = "" } = (await Promise.resolve(listing).catch(() => undefined)) || {};
  const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const paths: string[] = [];
  let text = "";
  let ignoreFile = expandHome("~/.config/git/ignore");
  const entries = stdout.matchAll(/(\w+)\0([^.\0\n]+)(?:\.([^\0\n]*))?\.([^.\0\n]+)(?:\n([^\0]*))?\0/g);
  for (const [, scope, section = "", subsection, name = "", value = "true"] of entries) {
    if ((scope !== "global" && scope !== "command") || /^(include(if)?|credential)$/.test(section)) continue;
    if (/^(excludesfile|attributesfile|hookspath|template)$/.test(name)) paths.push(expandHome(value));
    if (name === "excludesfile") ignoreFile = expandHome(value);
    text += `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n${name} = ${quote(value)}\n`;
  }
  return { text: withoutCredentials(text) + hiddenFilter, paths, ignoreFile };
}
