// Applies a fetched task to the working files, as a change that Undo covers.

import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../errors.ts";
import { hashOf, withoutMark } from "../files/text.ts";
import { maxDiffBytes } from "../limits.ts";
import { Pace } from "../pace.ts";
import { classify, describe, textOf } from "../undo/describe.ts";
import { onDisk, shownPath } from "../undo/disk-path.ts";
import type { Journal } from "../undo/journal.ts";
import type { Journals } from "../undo/journals.ts";
import { maxReviewedFiles } from "../undo/limits.ts";
import { lookAt } from "../undo/plan.ts";
import {
  absent,
  fingerprint,
  fingerprintAt,
  restoreVersion,
  statsAt,
  type Version,
} from "../undo/version.ts";
import { type Checkout, targetOf } from "./checkout.ts";
import { type PlannedFile, planMerge, type TaskChange } from "./merge.ts";
import { listTree, sameEntry } from "./objects.ts";
import type { Application, ApplyRequest, Remark } from "./types.ts";

/** What the workspace remembers of a task that it fetched. */
export interface FetchedTask {
  branch?: string;
  /** The worker's own commits, and not their copies on the branch. */
  base: string;
  tip: string;
  /** Oldest first. `turn` numbers the checkpoint, and `left` are the paths that did not get the task's change. */
  applied: { turn: number; tip: string; left: string[] }[];
}

/** Where an application is recorded. */
export interface Recorder {
  journals: Journals;
  noteWritten(paths: string[]): void;
  save(task: FetchedTask): void;
}

/** Checkpoints go by the number of the event that began a turn. Applications count from far beyond any such number. */
const firstTurn = 1_000_000_000;

const written: (Remark | undefined)[] = [undefined, "merged", "conflict"];
const writtenWithConsent: (Remark | undefined)[] = [...written, "runs_later", "link"];

/** Gives a preview or, if the request confirms that preview, carries it out. */
export async function applyTask(
  checkout: Checkout,
  task: FetchedTask,
  request: ApplyRequest,
  recorder: Recorder,
): Promise<Application> {
  const { conversation, confirm, consent } = request;
  const journalOf = (turn: number) => recorder.journals.open(conversation, turn);
  const files = await planMerge(
    checkout,
    await findChanges(checkout, task, journalOf),
    task.branch ?? "task",
  );
  for (const file of files) {
    const runsLater = () =>
      checkout.policy.write("write_file", targetOf(checkout, file.path))?.reason === "runs_later";
    // Conflict markers have no place in a file that a program acts on unasked.
    if (written.includes(file.remark) && runsLater())
      file.remark = file.remark === "conflict" ? "diverged" : "runs_later";
  }
  const states = files.map(({ path, before, after, remark }) => [
    path,
    fingerprint(before),
    fingerprint(after),
    remark,
  ]);
  const hash = hashOf(JSON.stringify(states));
  const done = confirm === hash;
  const isWritten = ({ remark }: PlannedFile) => (consent ? writtenWithConsent : written).includes(remark);
  if (done && files.some(isWritten)) {
    const turn = firstTurn + task.applied.length;
    const save = (left: PlannedFile[]) =>
      recorder.save({
        ...task,
        applied: [...task.applied, { turn, tip: task.tip, left: left.map(({ path }) => path) }],
      });
    // Should the program die halfway, Undo finds the checkpoint, and the next try looks at every file again.
    save(files);
    await writeFiles(checkout, files.filter(isWritten), recorder.journals.forRecording(conversation, turn));
    save(files.filter((file) => !isWritten(file)));
    recorder.noteWritten(files.filter(isWritten).map(({ real }) => real));
  }
  const applied = files.filter(isWritten).length;
  const counts = { applied, left: files.length - applied };
  return {
    branch: task.branch,
    tip: task.tip,
    hash,
    done,
    counts,
    ...(await list(checkout, files, request)),
  };
}

/** Each path is compared with the last version of the task that it got and that Undo did not take back. */
async function findChanges(checkout: Checkout, task: FetchedTask, journalOf: (turn: number) => Journal) {
  const { git } = checkout;
  const [base, theirs] = await Promise.all([listTree(git, task.base), listTree(git, task.tip)]);
  for (const { turn, tip, left } of task.applied) {
    const [journal, skipped] = [journalOf(turn), new Set(left)];
    const entries = await listTree(git, tip).catch(() => base);
    for (const name of new Set([...base.keys(), ...entries.keys()])) {
      const entry = entries.get(name);
      if (sameEntry(entry, base.get(name)) || skipped.has(name)) continue;
      const history = journal.histories.get(targetOf(checkout, name).real);
      if (history?.undo.length === 0) continue;
      if (entry) base.set(name, entry);
      else base.delete(name);
    }
  }
  return [...new Set([...base.keys(), ...theirs.keys()])]
    .map((path): TaskChange => ({ path, base: base.get(path), theirs: theirs.get(path) }))
    .filter((change) => !sameEntry(change.base, change.theirs));
}

/** Removals go first, which makes room for what replaces a file or a folder. */
async function writeFiles(checkout: Checkout, files: PlannedFile[], journal: Journal): Promise<void> {
  const isRemoval = ({ after }: PlannedFile) => after.kind === "absent";
  const pace = new Pace();
  for (const file of [...files.filter(isRemoval), ...files.filter((file) => !isRemoval(file))]) {
    if (pace.due) await pace.rest();
    if (!(await writeFile(checkout, file, journal).catch(() => false))) file.remark = "failed";
  }
  journal.flush();
}

/** Nothing here waits between the last look at the path and the write, so no link can come between them. */
async function writeFile(
  { boundary, editor }: Checkout,
  { real, before, after }: PlannedFile,
  journal: Journal,
) {
  const { version, unsaved, obstruction } = lookAt(real, editor);
  if (obstruction || !version || fingerprint(version) !== fingerprint(before)) return false;
  const folder: Version = { ...absent, kind: "folder" };
  for (let parent = dirname(real); !statsAt(parent); parent = dirname(parent))
    journal.record({ path: parent, before: absent, after: fingerprint(folder) });
  const modeChanged = before.kind === after.kind && before.mode !== after.mode;
  if (!journal.record({ path: real, before: version, after: fingerprint(after), modeChanged })) return false;
  if (unsaved !== undefined) {
    const text = textOf(after, real, editor);
    if (text === undefined || !(await editor?.applyEdit(real, unsaved, withoutMark(text)))) return false;
    // The editor may have formatted the file as it saved it.
    journal.record({ path: real, before: undefined, after: fingerprintAt(real) });
    return true;
  }
  restoreVersion(real, after, { modeChanged });
  // As git does, it removes the folders that a removal leaves empty.
  const isEmpty = (path: string) => attempt(() => readdirSync(onDisk(path)).length) === 0;
  for (
    let parent = dirname(real);
    parent !== boundary.folders[0] && isEmpty(parent);
    parent = dirname(parent)
  ) {
    journal.record({ path: parent, before: lookAt(parent).version, after: fingerprint(absent) });
    restoreVersion(parent, absent, {});
  }
  return true;
}

async function list({ boundary, policy, editor }: Checkout, planned: PlannedFile[], { whole }: ApplyRequest) {
  const side = (version: Version) => ({ fingerprint: fingerprint(version), read: () => version });
  const transitions = planned.map(({ real, before, after, remark }) => ({
    path: real,
    before: side(before),
    after: side(after),
    // An obstacle keeps a file in a list that is cut, and keeps it from being paired as a move.
    notes: remark && { obstacle: "blocked" as const },
  }));
  const listed = [
    ...classify(transitions.filter(({ notes }) => !notes)),
    ...transitions.flatMap((transition) => (transition.notes ? classify([transition]) : [])),
  ];
  const limits = whole
    ? { maxFiles: Number.POSITIVE_INFINITY, maxDiffBytes: Number.POSITIVE_INFINITY }
    : { maxFiles: maxReviewedFiles, maxDiffBytes };
  const { files, unlisted } = await describe(listed, { boundary, policy, editor, ...limits });
  const remarks = new Map(planned.map(({ real, remark }) => [shownPath(boundary, real), remark]));
  return {
    files: files.map(({ obstacle: _, ...file }) => ({ ...file, remark: remarks.get(file.path) })),
    unlisted,
    texts: listed.slice(0, maxReviewedFiles).map(({ path, from, kind, before, after }) => ({
      ...{ path, from, kind },
      before: () => textOf(before.read(), path, editor),
      after: () => textOf(after.read(), path, editor),
    })),
  };
}
