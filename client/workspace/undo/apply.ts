// Carries out an undo or a redo. What a path holds is safely in a journal before the path is touched,
// as a step in the other direction. A crash or a full disk at any point therefore loses nothing.

import type { Obstacle } from "../../link/protocol.gen.ts";
import { attempt, errorCode } from "../errors.ts";
import { within } from "../files/paths.ts";
import { stampOf } from "../files/stamp.ts";
import { withoutMark } from "../files/text.ts";
import { permissionBits } from "../files/write.ts";
import { Pace } from "../pace.ts";
import type { Editor } from "../types.ts";
import { textOf } from "./describe.ts";
import {
  changesSomething,
  type Direction,
  type Doubt,
  type History,
  type Journal,
  type Step,
} from "./journal.ts";
import { type JournalStep, lookAt, obstructionOf, type PlannedRoute, type Reach } from "./plan.ts";
import { fingerprint, fingerprintAt, readVersion, restoreVersion, statsAt, type Version } from "./version.ts";

class Obstructed extends Error {
  constructor(readonly obstacle: Obstacle) {
    super(obstacle);
  }
}

/** A route whose way back is in the journals. */
interface Prepared {
  route: PlannedRoute;
  steps: JournalStep[];
  stamp: number;
  /** Takes the way back out of the journals again. */
  cancel(): void;
}

/** The run of a step that Redo takes only after all others. */
const earliestRun = -1;

export class Restoration {
  /** The paths that were not restored all the way. */
  readonly obstacles = new Map<string, Obstacle>();
  private readonly pace = new Pace();

  constructor(
    private readonly direction: Direction,
    private readonly overwrite: boolean,
    private readonly editor: Editor | undefined,
  ) {}

  async carryOut(routes: PlannedRoute[]): Promise<void> {
    const prepared: Prepared[] = [];
    for (const route of inRestoringOrder(routes)) {
      const reach = this.overwrite ? route.forced : route.unasked;
      if (reach.obstacle) this.obstacles.set(route.path, reach.obstacle);
      if (reach.steps > 0) await this.tryPath(route.path, () => prepared.push(this.prepare(route, reach)));
    }
    const journals = new Set(prepared.flatMap(({ steps }) => steps.map(({ journal }) => journal)));
    for (const entry of prepared) {
      const done = await this.tryPath(entry.route.path, () => {
        for (const journal of journals) journal.flush();
        journals.clear();
        return this.restore(entry);
      });
      if (!done && stampOf(statsAt(entry.route.path)) === entry.stamp) attempt(entry.cancel);
    }
  }

  private async tryPath(path: string, job: () => unknown): Promise<boolean> {
    if (this.pace.due) await this.pace.rest();
    try {
      await job();
      return true;
    } catch (error) {
      this.obstacles.set(path, obstacleOf(error));
      return false;
    }
  }

  private prepare(route: PlannedRoute, reach: Reach): Prepared {
    const { path, current, unasked } = route;
    const stamp = stampOf(statsAt(path));
    const { version, unsaved } = lookAt(path, this.editor);
    if (!version || fingerprint(version) !== current) throw new Obstructed("changed_since");
    const steps = route.steps.slice(0, reach.steps);
    const earlier = new Map(steps.map(({ journal }) => [journal, historyOf(journal, path)]));
    if (unsaved !== undefined) this.keepSavedFile(route);
    let held = version;
    for (const [index, { journal, step }] of steps.entries()) {
      const next = versionOf({ journal, step });
      // Once Redo has brought someone's work back, Undo asks about it again.
      const overruled = this.direction === "undo" && index === unasked.steps;
      const doubt = (overruled && doubtOf(unasked.obstacle)) || step.doubt;
      this.addWayBack(journal, path, {
        ...step,
        before: journal.keep(held),
        after: fingerprint(next),
        doubt,
      });
      held = next;
    }
    const cancel = () => {
      for (const [journal, history] of earlier) journal.set(path, history);
    };
    return { route, steps, stamp, cancel };
  }

  /** Under a buffer with unsaved changes, the file on disk may hold other work again. */
  private keepSavedFile({ path, current, steps: [{ journal, step }] }: PlannedRoute): void {
    const saved = readVersion(path, statsAt(path));
    if (!saved || fingerprint(saved) === step.after) return;
    this.addWayBack(journal, path, { before: journal.keep(saved), after: current }, earliestRun);
  }

  private addWayBack(journal: Journal, path: string, step: Step, run = journal.attempt): void {
    if (!changesSomething(step)) return;
    const history = historyOf(journal, path);
    if (this.direction === "undo")
      journal.set(path, { ...history, redo: [...history.redo, { ...step, attempt: run, stops: undefined }] });
    else
      journal.set(path, {
        ...history,
        undo: [...history.undo, { ...step, attempt: undefined, stops: true }],
      });
  }

  private async restore({ route: { path, current }, steps, stamp }: Prepared): Promise<void> {
    const version = versionOf(steps.at(-1));
    const modeChanged = steps.some(({ step }) => step.modeChanged);
    const relinked = steps.some(({ step }) => step.relinked);
    if (obstructionOf(path)) {
      if (version.kind !== "absent") throw new Obstructed("blocked");
    } else {
      // Restoring its entries, or a hard link to it, also moves a path's stamp.
      const moved = stampOf(statsAt(path)) !== stamp;
      const seen = () => lookAt(path, this.editor).version;
      if (moved && ![current, fingerprint(version)].includes(fingerprint(seen() ?? unreadable)))
        throw new Obstructed("changed_since");
      await this.restoreBuffer(path, version);
      const modeDiffers = modeChanged && ((statsAt(path)?.mode ?? 0) & permissionBits) !== version.mode;
      try {
        if (modeDiffers || fingerprintAt(path) !== fingerprint(version))
          restoreVersion(path, version, { modeChanged, relinked });
      } catch (error) {
        if (obstacleOf(error) !== "blocked" || !this.isUsersFolder(path, version, steps)) throw error;
      }
    }
    // Should this fail, the next try finds the path restored already.
    for (const { journal, step } of steps) {
      const history = historyOf(journal, path);
      const rest = history[this.direction].filter((other) => other !== step);
      attempt(() => journal.set(path, { ...history, [this.direction]: rest }));
    }
  }

  private async restoreBuffer(path: string, version: Version): Promise<void> {
    const unsaved = this.editor?.unsavedText(path);
    if (unsaved === undefined || version.kind !== "file") return;
    const text = textOf(version, path, this.editor);
    if (text !== undefined && !(await this.editor?.applyEdit(path, unsaved, withoutMark(text))))
      throw new Obstructed("unsaved");
  }

  /** A folder that the turn made, and in which only the user has files, is the user's now. */
  private isUsersFolder(path: string, version: Version, steps: JournalStep[]): boolean {
    const histories = steps.flatMap(({ journal }) => [...journal.histories]);
    const holdsWork = histories.some(
      ([other, history]) => within(path, other) && history[this.direction].length > 0,
    );
    return version.kind === "absent" && !holdsWork;
  }
}

const unreadable: Pick<Version, "kind" | "bytes"> = { kind: "special", bytes: Buffer.alloc(0) };

function historyOf(journal: Journal, path: string): History {
  return journal.histories.get(path) as History;
}

function versionOf(taken: JournalStep | undefined): Version {
  const version = taken?.step.before && taken.journal.read(taken.step.before);
  if (!version) throw new Obstructed("no_copy");
  return version;
}

function doubtOf(obstacle: Obstacle | undefined): Doubt | undefined {
  if (obstacle === "unsaved") return "changed_since";
  return obstacle === "changed_since" || obstacle === "saved_during" ? obstacle : undefined;
}

function obstacleOf(error: unknown): Obstacle {
  if (error instanceof Obstructed) return error.obstacle;
  const code = errorCode(error) ?? "";
  if (["ENOSPC", "EDQUOT", "EFBIG"].includes(code)) return "disk_full";
  return ["ENOTEMPTY", "EEXIST"].includes(code) ? "blocked" : "failed";
}

/** Removals go first and from the inside out, which makes room for what comes back. */
function inRestoringOrder(routes: PlannedRoute[]): PlannedRoute[] {
  const sorted = routes.toSorted((a, b) => a.path.length - b.path.length);
  const isRemoval = ({ steps }: PlannedRoute) => steps.at(-1)?.step.before?.kind === "absent";
  return [...sorted.filter(isRemoval).reverse(), ...sorted.filter((route) => !isRemoval(route))];
}
