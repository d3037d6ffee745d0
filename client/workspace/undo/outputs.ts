// Tells from a command's line which files the command writes.

import { basename, join, resolve } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import { readCommandLine } from "../access/command-line.ts";
import type { SimpleCommand } from "../access/command-pattern.ts";
import { attempt } from "../errors.ts";
import { expandHome, within } from "../files/paths.ts";
import { maxFollowedFolders } from "./limits.ts";

export interface Command {
  command: string;
  cwd: string;
}

export interface Outputs {
  /** Whether the line names this file as one that it writes. */
  has(path: string, existed: boolean): boolean;
  /** The line writes no other file, since each of its programs is known and each path is spelt out. */
  complete: boolean;
}

/** Paths as a line gives them. */
interface Named {
  /** Each is written. If it is a folder, files may be made in it. */
  targets: string[];
  /** Each is written, with all that is in it. */
  trees?: string[];
}

/** These put content in no file. What they remove, Undo can put back without discarding anything. */
const writesNothing =
  /^(cat|diff|echo|false|grep|head|ls|printf|pwd|rg|rm|rmdir|sleep|tail|test|true|wc|git (diff|log|show|status))( |$)/;
const nothing: Named = { targets: [] };
const writingOptions = ["--fix", "--write"];
/** Quoted text is matched too, without a group, so that a `>` in it is passed over. */
const quotedOrRedirection =
  /'[^']*'|"(?:[^"\\]|\\.)*"|(?:(?<=\s)\d)?>+\s*(?:"([^"]+)"|'([^']+)'|([^\s"'<>|&;()]+))/g;
/** As in `--output=FILE` and `of=FILE`. */
const optionValue = /^[\w-]+=(.+)/;
const expanded = /[$`*?[{\\]/;

async function readLine(command: string, posix: boolean) {
  const redirected: string[] = [];
  const bare = command.replace(quotedOrRedirection, (text, doubleQuoted, singleQuoted, unquoted) => {
    const target = doubleQuoted ?? singleQuoted ?? unquoted;
    if (target) redirected.push(target);
    return target ? "" : text;
  });
  return { ...(await readCommandLine(bare, posix)), redirected };
}

/** Every path that a line may mean by its arguments and redirections. */
export async function pathsNamedBy({ command, cwd }: Command, posix: boolean): Promise<string[]> {
  const { commands, redirected } = await readLine(command, posix);
  const args = commands.flatMap(({ words }) => words.slice(1));
  const implied = commands.flatMap((each) => namedByKnownProgram(each)?.trees ?? []);
  const named = [
    ...redirected,
    ...implied,
    ...args,
    ...args.flatMap((arg) => optionValue.exec(arg)?.[1] ?? []),
  ];
  // A word may come before or after any `cd`, and a `cd` may be confined to a subshell.
  const folders = new Set([cwd]);
  let current = cwd;
  for (const { words } of commands.filter(({ words }) => words[0] === "cd").slice(0, maxFollowedFolders)) {
    const target = expandHome(words.at(-1) ?? "");
    current = resolve(current, target);
    folders.add(current).add(resolve(cwd, target));
  }
  return [...folders].flatMap((folder) => named.map((word) => resolve(folder, expandHome(word))));
}

export async function outputsOf(
  { command, cwd }: Command,
  boundary: Boundary,
  posix: boolean,
): Promise<Outputs> {
  const { commands, plain, redirected } = await readLine(command, posix);
  const known = commands.map(namedByKnownProgram);
  const named = [
    { targets: redirected },
    ...commands.map((each, index) => known[index] ?? namedByOption(each)),
  ];

  // A write to a link changes the file that the link leads to.
  const places = (words: string[]) =>
    words
      .map((word) => resolve(cwd, expandHome(word)))
      .flatMap((path) => [path, attempt(() => boundary.resolve(path).real) ?? path])
      .filter((path) => boundary.locate(path).folder);
  const targets = places(named.flatMap((each) => each.targets));
  const trees = places(named.flatMap((each: Named) => each.trees ?? []));
  // To name a whole workspace is to name no file.
  const isWorkspace = (path: string) => boundary.folders.includes(path);
  const holds = (folders: string[], path: string) =>
    folders.some((folder) => !isWorkspace(folder) && within(folder, path) !== undefined);
  const isSpeltOut =
    !redirected.some((word) => expanded.test(word)) &&
    !commands.some(({ hasGlob }, index) => hasGlob && known[index] !== nothing) &&
    !trees.some(isWorkspace);
  return {
    has: (path, existed) => holds(trees, path) || (existed ? targets.includes(path) : holds(targets, path)),
    complete: plain && isSpeltOut && !known.includes(undefined),
  };
}

function namedByKnownProgram({ words }: SimpleCommand): Named | undefined {
  if (writesNothing.test(words.join(" "))) return nothing;
  const [program = "", ...args] = words;
  const paths = args.filter((arg) => !arg.startsWith("-"));
  switch (basename(program)) {
    case "mkdir":
    case "tee":
    case "touch":
      return { targets: paths };
    case "chmod":
      return { targets: [], trees: paths };
    case "cp":
    case "ln":
    case "mv": {
      const target = paths.pop() ?? ".";
      return { targets: [target], trees: paths.map((source) => join(target, basename(source))) };
    }
    case "sed": {
      const suffixes = args.flatMap((arg) => /^(?:-[A-Za-hj-z]*i|--in-place=?)(.*)/.exec(arg)?.[1] ?? []);
      return { targets: suffixes.flatMap((suffix) => paths.flatMap((path) => [path, path + suffix])) };
    }
    default:
      return undefined;
  }
}

/** Any other program may only read the paths that it is given, as a test runner does. */
function namedByOption({ words: [, ...args] }: SimpleCommand): Named {
  return { targets: [], trees: args.some((arg) => writingOptions.includes(arg)) ? args : [] };
}
