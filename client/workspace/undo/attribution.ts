// No system says which program wrote a file. This tells from a command's line which changes may be someone else's.

import { basename, resolve } from "node:path";
import { readCommandLine } from "../access/command-line.ts";
import { runsLater } from "../access/runs-later.ts";
import { inHeavyFolder } from "../codebase/inspect.ts";
import { within } from "../files/paths.ts";
import type { ToolContext } from "../tools/context.ts";
import type { Doubt } from "./journal.ts";
import type { Difference } from "./snapshot.ts";

/** A command that ran this long gave a person, or another program, time to save a file meanwhile. */
const defaultLongCommandMillis = 1000;

const onlyReads = /^(cat|diff|echo|grep|head|ls|pwd|rg|sleep|tail|true|wc|git (diff|log|show|status))( |$)/;
/** These write the paths that they are given. Any other program may only read them, as a test runner does. */
const writingPrograms = ["chmod", "mkdir", "mv", "sed", "tee", "touch"];
const writingTheLast = ["cp", "ln"];
const writingOptions = ["--fix", "--write"];
const redirection = />\s*(?:"([^"]+)"|'([^']+)'|([^\s"'<>|&;()]+))/g;

export interface Command {
  command: string;
  cwd: string;
}

export interface FinishedCommand extends Command {
  startedAt: number;
  millis: number;
  confined: boolean;
}

/** Returns a function that says why Undo must ask before it takes back a change, if it must. */
export async function doubtTest(context: ToolContext, run: FinishedCommand) {
  const { editor, boundary, terminals, longCommandMillis = defaultLongCommandMillis } = context;
  const { commands, plain } = await readCommandLine(run.command, terminals.shell.posix);
  const lines = commands.map(({ words }) => words);
  const wroteNothing = plain && lines.every((words) => onlyReads.test(words.join(" ")));
  const written = [
    ...lines.flatMap(writtenArguments),
    ...[...run.command.matchAll(redirection)].map(([, ...forms]) => forms.join("")),
  ]
    .map((word) => resolve(run.cwd, word))
    .filter((path) => boundary.locate(path).folder && !boundary.folders.includes(path));

  return ({ path, outsideJob }: Difference, existed: boolean): Doubt | undefined => {
    const { name } = boundary.locate(path);
    // The sandbox set it aside. To bring it back unasked would complete what the sandbox had stopped.
    if (run.confined && existed && runsLater(name) && !inHeavyFolder(name)) return "runs_later";
    if (outsideJob || (editor?.savedAt(path) ?? 0) >= run.startedAt) return "saved_during";
    // Only programs write in a cache such as __pycache__, which nearly every run of the tests changes.
    if (inHeavyFolder(name) || written.some((target) => within(target, path) !== undefined)) return undefined;
    return wroteNothing || run.millis >= longCommandMillis ? "unattributed" : undefined;
  };
}

function writtenArguments([path = "", ...args]: string[]): string[] {
  const program = basename(path);
  if (writingTheLast.includes(program)) return args.slice(-1);
  return writingPrograms.includes(program) || args.some((arg) => writingOptions.includes(arg)) ? args : [];
}
