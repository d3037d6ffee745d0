import { attempt, ToolError } from "../errors.ts";
import { maxDiffBytes, maxListedChanges } from "../limits.ts";
import { Pace } from "../pace.ts";
import type { ToolContext } from "../tools/context.ts";
import type { Outcome } from "../types.ts";
import { doubtTest, type FinishedCommand } from "./attribution.ts";
import { classify, describe, type Transition } from "./describe.ts";
import { shownPath } from "./disk-path.ts";
import type { Journal } from "./journal.ts";
import { watchNamedFiles } from "./named-files.ts";
import type { Command } from "./outputs.ts";
import type { Difference } from "./snapshot.ts";
import { fingerprint, fingerprintAt } from "./version.ts";

const maxNotedCommandLength = 200;

/** Runs a command's job, adds what changed meanwhile to the turn's checkpoint, and lists it in the outcome. */
export function recordingChanges(context: ToolContext, request: Command, job: () => Promise<Outcome>) {
  const name = request.command.slice(0, maxNotedCommandLength);
  const timedJob = async () => {
    noteFirst(context, (journal) => journal.noteBegan(name));
    const withNamed = await watchNamedFiles(context, request);
    const startedAt = Date.now();
    const outcome = await job().catch((error) => {
      attempt(() => context.journal().noteEnded(name));
      throw error;
    });
    const confined = outcome.sandbox?.confined === true;
    const run = { ...request, startedAt, millis: Date.now() - startedAt, confined };
    return { outcome, run, withNamed };
  };
  return context.snapshot.around(context.signal, timedJob, async ({ outcome, run, withNamed }, watched) => {
    const { transitions, complete } = await record(context, withNamed(watched), run);
    if (complete) attempt(() => context.journal().noteEnded(name));
    if (transitions.length === 0) return outcome;
    const { boundary, policy, editor } = context;
    const audience = { boundary, policy, editor, maxFiles: maxListedChanges, maxDiffBytes };
    const { files: changes, unlisted } = await describe(classify(transitions), audience);
    return { ...outcome, changes, unlisted };
  });
}

/** Call it before a background command starts, or is typed into. */
export function noteBackground(context: ToolContext, command: string): void {
  noteFirst(context, (journal) => journal.noteBackground(command.slice(0, maxNotedCommandLength)));
}

/** A command that left no trace in its turn's journal would let Undo claim that it had restored everything. */
function noteFirst(context: ToolContext, note: (journal: Journal) => void): void {
  try {
    note(context.journal());
  } catch (error) {
    throw new ToolError(`The command was not run, since Undo could not note it: ${(error as Error).message}`);
  }
}

async function record(context: ToolContext, differences: Difference[], run: FinishedCommand) {
  const doubtOf = await doubtTest(context, run, differences);
  const transitions: Transition[] = [];
  const pace = new Pace();
  let complete = true;
  // The turn's budget goes to small files first.
  for (const difference of differences.toSorted((a, b) => a.size - b.size)) {
    if (pace.due) await pace.rest();
    const { path, relinked } = difference;
    const [before, after] = [difference.before(), difference.after()];
    const left = after ? fingerprint(after) : fingerprintAt(path);
    const modeChanged = before?.mode !== after?.mode;
    const doubt = doubtOf(difference, before?.kind !== "absent", after?.kind !== "absent");
    const change = { path, before, after: left, modeChanged, relinked, doubt };
    const restorable = attempt(() => context.journal().record(change));
    complete &&= restorable !== undefined;
    transitions.push({
      path,
      before: { fingerprint: before && fingerprint(before), read: difference.before },
      after: { fingerprint: left, read: difference.after },
      notes: {
        permanent: !restorable || undefined,
        reverted: context.journal().isAsFound(path) || undefined,
      },
    });
  }
  for (const folder of context.snapshot.unwatched().slice(0, maxListedChanges))
    attempt(() => context.journal().noteUnwatched(`${shownPath(context.boundary, folder)}/`));
  return { transitions, complete };
}
