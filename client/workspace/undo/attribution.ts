// No system says which program wrote a file. This tells from a command's line which changes may be someone else's.

import { runsLater } from "../access/runs-later.ts";
import { inHeavyFolder } from "../codebase/inspect.ts";
import type { ToolContext } from "../tools/context.ts";
import type { Doubt } from "./journal.ts";
import { type Command, outputsOf } from "./outputs.ts";
import type { Difference } from "./snapshot.ts";
import { fingerprint, type Version } from "./version.ts";

/** A command that ran this long gave a person, or another program, time to save a file meanwhile. */
const defaultLongCommandMillis = 1000;

export interface FinishedCommand extends Command {
  startedAt: number;
  millis: number;
  confined: boolean;
}

/** Returns a function that says why Undo must ask before it takes back a change, if it must. */
export async function doubtTest(context: ToolContext, run: FinishedCommand, differences: Difference[]) {
  const { editor, boundary, terminals, longCommandMillis = defaultLongCommandMillis } = context;
  const outputs = await outputsOf(run, boundary, terminals.shell.posix);
  let removed: Set<string | undefined> | undefined;
  /** Whether the command took this content from another path, where Undo will put it back. */
  const comesBack = (content: Version | undefined) => {
    const contentOf = (version: Version | undefined) => version && fingerprint(version);
    removed ??= new Set(
      differences.filter(({ relinked }) => relinked).map(({ before }) => contentOf(before())),
    );
    return content !== undefined && removed.has(contentOf(content));
  };

  return (
    { path, outsideJob, fromUnwatched, after }: Difference,
    existed: boolean,
    exists: boolean,
  ): Doubt | undefined => {
    const { name } = boundary.locate(path);
    // The sandbox set it aside. To bring it back unasked would complete what the sandbox had stopped.
    if (run.confined && existed && runsLater(name) && !inHeavyFolder(name)) return "runs_later";
    if (outsideJob || (editor?.savedAt(path) ?? 0) >= run.startedAt) return "saved_during";
    if (fromUnwatched && !comesBack(after())) return "only_copy";
    // Only programs write in a cache such as __pycache__, which nearly every run of the tests changes.
    if (inHeavyFolder(name) || outputs.has(path, existed)) return undefined;
    // To put back what was removed discards nobody's work.
    if (!exists) return undefined;
    return outputs.complete || run.millis >= longCommandMillis ? "unattributed" : undefined;
  };
}
