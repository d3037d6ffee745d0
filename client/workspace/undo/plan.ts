// Works out what an undo or a redo would do, and what stands in its way. Nothing here changes a file.

import { dirname } from "node:path";
import type { Obstacle } from "../../link/protocol.gen.ts";
import { declaredEncoding } from "../files/editorconfig.ts";
import { decodeText, encodeText, utf8 } from "../files/encoding.ts";
import { byteOrderMark } from "../files/text.ts";
import { Pace } from "../pace.ts";
import type { Editor } from "../types.ts";
import type { Transition } from "./describe.ts";
import type { Direction, History, Journal, Step } from "./journal.ts";
import {
  absent,
  absentFingerprint,
  fingerprint,
  folderFingerprint,
  isContent,
  readVersion,
  statsAt,
  unreadFingerprint,
  type Version,
} from "./version.ts";

export interface JournalStep {
  journal: Journal;
  step: Step;
}

/** The steps of one path, in the order in which they are taken. */
export interface Route {
  path: string;
  steps: [JournalStep, ...JournalStep[]];
}

export interface PlannedRoute extends Route {
  /** The fingerprint of what the path holds now. */
  current: string;
  /** How many steps are taken without the user's consent, and why no more. */
  unasked: Reach;
  /** How many are taken with it. */
  forced: Reach;
}

export interface Reach {
  steps: number;
  obstacle?: Obstacle;
}

/** `journals` are oldest first. */
export function findRoutes(journals: Journal[], direction: Direction): Route[] {
  const routes = new Map<string, Route>();
  for (const journal of direction === "undo" ? journals.toReversed() : journals) {
    const lastRun = lastRunToRedo(journal);
    for (const [path, history] of journal.histories) {
      const steps = history[direction].toReversed();
      for (const step of steps.filter(({ attempt: run }) => direction === "undo" || run === lastRun)) {
        if (routes.has(path)) routes.get(path)?.steps.push({ journal, step });
        else routes.set(path, { path, steps: [{ journal, step }] });
      }
    }
  }
  return [...routes.values()];
}

/** `all` are the routes of the turns, of which `wanted` are to be taken. */
export async function planRoutes(all: Route[], wanted: Route[], direction: Direction, editor?: Editor) {
  const mayBeOnlyCopy = direction === "undo" ? onlyCopyTest(all, new Set(wanted)) : () => false;
  const paths = new Set(wanted.map(({ path }) => path));
  const planned: PlannedRoute[] = [];
  const pace = new Pace();
  for (const route of wanted) {
    if (pace.due) await pace.rest();
    const { version, unsaved, obstruction } = lookAt(route.path, editor);
    const current = version ? fingerprint(version) : unreadFingerprint(statsAt(route.path));
    let forced = reachOfCopies(route);
    if (forced.steps > 0 && !version) forced = { steps: 0, obstacle: "cannot_keep" };
    if (obstruction && !paths.has(obstruction) && targetOf(route).step.before?.kind !== "absent")
      forced = { steps: 0, obstacle: "blocked" };
    let unasked = firstDoubt(route, current, direction);
    if (unasked?.steps !== 0 && mayBeOnlyCopy(route)) unasked = { steps: 0, obstacle: "only_copy" };
    if (unsaved !== undefined) unasked = { steps: 0, obstacle: "unsaved" };
    planned.push({
      ...route,
      current,
      forced,
      unasked: unasked && unasked.steps < forced.steps ? unasked : forced,
    });
  }
  if (direction === "undo") keepDisplaced(planned);
  return planned;
}

/** What a path holds, with the editor's unsaved text. Below a link or a file, a path holds nothing. */
export function lookAt(
  path: string,
  editor?: Editor,
): { version?: Version; unsaved?: string; obstruction?: string } {
  const obstruction = obstructionOf(path);
  if (obstruction) return { version: absent, obstruction };
  const version = readVersion(path, statsAt(path));
  const unsaved = version?.kind === "file" ? editor?.unsavedText(path) : undefined;
  if (!version || unsaved === undefined) return { version };
  // Redo writes these bytes to the file, so they are what the editor would have saved, if it could.
  const saved = decodeText(version.bytes, () => declaredEncoding(path, editor));
  const text = (saved?.text.startsWith(byteOrderMark) ? byteOrderMark : "") + unsaved;
  const bytes = encodeText(text, saved?.encoding ?? utf8);
  return { version: { ...version, bytes: "lacking" in bytes ? Buffer.from(text) : bytes }, unsaved };
}

/** A parent that is no folder. A link there would lead a write elsewhere. */
export function obstructionOf(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  return obstructionOf(parent) ?? (statsAt(parent)?.isDirectory() === false ? parent : undefined);
}

/** The change that taking a route makes. `current` is what the path holds, if that is known. */
export function transitionOf(route: Route & { current?: string }, editor?: Editor): Transition {
  const { journal, step } = targetOf(route);
  const expected = route.steps[0].step.after;
  const target = step.before?.fingerprint;
  const { path, current = expected } = route;
  return {
    path,
    before: {
      fingerprint: current === target ? expected : current,
      read: () => lookAt(path, editor).version,
    },
    after: { fingerprint: target, read: () => step.before && journal.read(step.before) },
  };
}

function targetOf({ steps }: Route): JournalStep {
  return steps.at(-1) ?? steps[0];
}

/** Redo brings back one run of a turn at a time, starting with the last. */
function lastRunToRedo({ histories }: Journal): number {
  const runs = [...histories.values()].flatMap(({ redo }: History) => redo.map((step) => step.attempt ?? 0));
  return runs.reduce((a, b) => Math.max(a, b), Number.NEGATIVE_INFINITY);
}

function reachOfCopies({ steps }: Route): Reach {
  for (const [index, { journal, step }] of steps.entries()) {
    const previous = steps[index - 1];
    if (previous?.journal === journal && previous.step.stops)
      return { steps: index, obstacle: "saved_during" };
    if (!step.before || !journal.read(step.before)) return { steps: index, obstacle: "no_copy" };
  }
  return { steps: steps.length };
}

/** The first step that would discard what may be someone else's work. */
function firstDoubt(route: Route, current: string, direction: Direction): Reach | undefined {
  const passesArrival =
    direction === "undo" &&
    route.steps.some(({ step }) => step.doubt === "only_copy" && step.after !== current);
  if (current === targetOf(route).step.before?.fingerprint && !passesArrival) return undefined;
  const unread = unreadFingerprint(statsAt(route.path));
  let held: string | undefined = current;
  for (const [index, { journal, step }] of route.steps.entries()) {
    const withinTurn = direction === "undo" && route.steps[index - 1]?.journal === journal;
    const expected = held === step.after || (index === 0 && step.after === unread);
    // To fill an empty place, or to remove an empty folder, discards nothing.
    const holdsNothing = index === 0 && expected && !isContent(held);
    if (direction === "undo" && step.doubt === "runs_later") return { steps: index, obstacle: step.doubt };
    if (held !== step.before?.fingerprint && !holdsNothing) {
      if (!expected) return { steps: index, obstacle: withinTurn ? "saved_during" : "changed_since" };
      if (direction === "undo" && step.doubt) return { steps: index, obstacle: step.doubt };
    }
    held = step.before?.fingerprint;
  }
  return undefined;
}

/** What the turns wrote may be all that is left of something of which there is no copy. */
function onlyCopyTest(routes: Route[], wanted: Set<Route>): (route: Route) => boolean {
  const leftBy = ({ steps }: Route) => steps[0].step.after;
  const uncopied = routes
    .filter(({ steps }) => steps.some(({ step }) => !step.before))
    .map(leftBy)
    .filter((left) => left !== folderFingerprint);
  // `mv ../download a`, then `mv a b`, and then an undo of `b` alone
  const strandsArrival = (route: Route) =>
    !wanted.has(route) &&
    route.steps.some(({ step }) => step.doubt === "only_copy" && step.after !== leftBy(route));
  // `gzip huge.log`
  const removedUncopied = uncopied.includes(absentFingerprint) || routes.some(strandsArrival);
  return (route) => {
    if (!isContent(leftBy(route)) || route.steps.every(({ step }) => step.dictated)) return false;
    // `cp huge.db backup.db && migrate huge.db`
    const mayBeBackup = uncopied.length > 0 && targetOf(route).step.before?.kind === "absent";
    return removedUncopied || mayBeBackup;
  };
}

/** After `mv old new`, Undo leaves `new` alone for as long as it cannot bring `old` back. */
function keepDisplaced(planned: PlannedRoute[]): void {
  const holders = new Map<string | undefined, PlannedRoute[]>();
  for (const route of planned.filter(({ current, unasked }) => isContent(current) && unasked.steps > 0)) {
    const same = holders.get(route.current) ?? [];
    same.push(route);
    holders.set(route.current, same);
  }
  // Each route that is held back joins the list, since it may strand other content in its turn.
  const stopped = planned.filter(({ unasked }) => unasked.obstacle);
  for (const { steps, unasked } of stopped) {
    for (const { step } of steps.slice(unasked.steps)) {
      for (const route of holders.get(step.before?.fingerprint) ?? []) {
        route.unasked = { steps: 0, obstacle: "only_copy" };
        stopped.push(route);
      }
      holders.delete(step.before?.fingerprint);
    }
  }
}
