import { dirname, join, resolve } from "node:path";
import type { Changes, ChangesParams, Obstacle, UndoReport } from "../../link/protocol.gen.ts";
import type { Boundary } from "../access/boundary.ts";
import type { Policy } from "../access/policy.ts";
import { attempt } from "../errors.ts";
import { within } from "../files/paths.ts";
import { hashOf } from "../files/text.ts";
import { maxDiffBytes, maxListedChanges } from "../limits.ts";
import type { Editor } from "../types.ts";
import { Restoration } from "./apply.ts";
import { classify, describe, isPlainFolder, type Listed, textOf } from "./describe.ts";
import { shownPath } from "./disk-path.ts";
import { type Direction, Journal } from "./journal.ts";
import { Journals } from "./journals.ts";
import { maxReviewedFiles } from "./limits.ts";
import { findRoutes, type PlannedRoute, planRoutes, type Route, transitionOf } from "./plan.ts";
import { reviewTurns } from "./review.ts";
import { Snapshot } from "./snapshot.ts";
import type { ChangesOptions, FileTexts } from "./types.ts";

/** `reports` tell the model what an undo or a redo did. */
export interface ChangesResult {
  changes: Changes;
  reports: UndoReport[];
}

/** Keeps what turns changed, shows it, and takes it back. It never touches a repository's own state. */
export class Checkpoints {
  readonly snapshot: Snapshot;
  readonly journals: Journals;

  constructor(
    workspaceId: string,
    private readonly boundary: Boundary,
    private readonly editor: Editor | undefined,
  ) {
    this.snapshot = new Snapshot(boundary, boundary.stateDir);
    this.journals = new Journals(join(boundary.stateDir, "checkpoints"), workspaceId);
  }

  async serve(request: ChangesParams, policy: Policy, options: ChangesOptions): Promise<ChangesResult> {
    const { action, path } = request;
    const journals = this.choose(request);
    const { listed, hash, reports } =
      action === "review"
        ? { listed: this.review(request, journals), hash: "", reports: undefined }
        : await this.restore(request, action, journals, options);
    const limits = options.whole
      ? { maxFiles: Number.POSITIVE_INFINITY, maxDiffBytes: Number.POSITIVE_INFINITY }
      : { maxFiles: maxReviewedFiles, maxDiffBytes };
    // Only a review has diffs, which would otherwise be worked out three times for one undo.
    if (action !== "review") limits.maxDiffBytes = 0;
    const hasGaps = action !== "redo" && (path === undefined || listed.length === 0);
    const changes: Changes = {
      turns: journals.map(({ turn }) => turn),
      ...(await describe(listed, { boundary: this.boundary, policy, editor: this.editor, ...limits })),
      gaps: hasGaps ? journals.flatMap((journal) => journal.gaps()) : [],
      unwatched: hasGaps ? [...new Set(journals.flatMap((journal) => journal.unwatchedFolders))] : [],
      hash,
      done: reports && true,
      events: reports?.length,
    };
    return { changes, reports: reports ?? [] };
  }

  /** The whole texts of a review, for a diff editor on this machine. */
  texts(request: Pick<ChangesParams, "conversation" | "turns" | "messages" | "path">): FileTexts[] {
    const listed = this.review(request, this.choose({ ...request, action: "review" }));
    return listed.slice(0, maxReviewedFiles).map(({ path, from, kind, before, after }) => ({
      path,
      from,
      kind,
      before: () => textOf(before.read(), path, this.editor),
      after: () => textOf(after.read(), path, this.editor),
    }));
  }

  async close(): Promise<void> {
    await Promise.all([this.snapshot.close(), this.journals.settled()]);
  }

  /** Oldest first. */
  private choose({ conversation, action, turns, messages, latest }: ChangesParams): Journal[] {
    const named = [...new Set(turns)].sort((a, b) => a - b);
    const open = (turn: number) => this.journals.open(conversation, turn, messages?.[turn]);
    if (!latest) return named.map(open);
    const candidates: { turn: number; base?: string }[] =
      action === "redo"
        ? this.journals.stored(conversation).filter(({ turn }) => named.includes(turn))
        : named.toReversed().map((turn) => ({ turn }));
    for (const { turn, base } of candidates) {
      const journal = open(turn);
      // It belongs to a lost turn of the same number.
      if (base && base !== journal.base) continue;
      const whollyUndone = journal.restored && !journal.hasSteps("undo") && journal.gaps().length === 0;
      if (action === "redo" ? journal.hasSteps("redo") : !whollyUndone) return [journal];
    }
    return [];
  }

  private review({ conversation, path }: Pick<ChangesParams, "conversation" | "path">, journals: Journal[]) {
    const all = () => this.journals.stored(conversation).map(({ base, turn }) => new Journal(base, turn));
    const transitions = reviewTurns(journals, all).filter((change) => !this.boundary.isState(change.path));
    return classify(transitions).filter((entry) => this.names(path, entry.path, entry.from));
  }

  private async restore(
    request: ChangesParams,
    direction: Direction,
    journals: Journal[],
    { remote }: ChangesOptions,
  ) {
    const all = findRoutes(journals, direction).filter(({ path }) => !this.boundary.isState(path));
    const routes = await planRoutes(all, this.wanted(all, request.path), direction, this.editor);
    for (const route of routes.filter(({ path }) => remote && !this.boundary.locate(path).folder))
      route.unasked = route.forced = { steps: 0, obstacle: "outside" };
    const turns = journals.map(({ turn }) => turn);
    const states = routes.map(({ path, current, unasked, forced }) => [path, current, unasked, forced]);
    const hash = hashOf(JSON.stringify([direction, turns, states]));
    const list = (obstacleOf: (route: PlannedRoute) => Obstacle | undefined) =>
      classify(
        routes.map((route) => ({
          ...transitionOf(route, this.editor),
          notes: { obstacle: obstacleOf(route) },
        })),
      );
    if (request.confirm !== hash || routes.length === 0)
      return { listed: list(({ unasked }) => unasked.obstacle), hash };

    const overwrite = request.overwrite === true;
    for (const journal of direction === "undo" ? journals.toReversed() : journals) {
      // Without room for these, there is none for the steps either, and each file says so.
      attempt(() => this.journals.moveToEnd(journal, "undone"));
      if (direction === "undo" && journal.hasSteps("undo")) attempt(() => journal.noteRestored());
    }
    const restoration = new Restoration(direction, overwrite, this.editor);
    await restoration.carryOut(routes);
    const listed = list(({ path }) => restoration.obstacles.get(path));
    return { listed, hash, reports: this.report(request, routes, listed) };
  }

  /** A moved file is restored under both of its names, and any file with the folders that came or went with it. */
  private wanted(routes: Route[], named: string | undefined): Route[] {
    if (named === undefined) return routes;
    const moves = classify(routes.map((route) => transitionOf(route))).filter(
      ({ path, from }) => from && this.names(named, path, from),
    );
    const ends = new Set(moves.flatMap(({ path, from }) => [path, from]));
    const chosen = new Set(routes.filter(({ path }) => ends.has(path) || this.names(named, path)));
    const folders = new Set([...chosen].map(({ path }) => dirname(path)));
    for (const folder of folders) folders.add(dirname(folder));
    const cameOrWent = (route: Route) => {
      const { before, after } = transitionOf(route);
      return before.fingerprint !== after.fingerprint && isPlainFolder({ before, after });
    };
    return routes.filter((route) => chosen.has(route) || (folders.has(route.path) && cameOrWent(route)));
  }

  /** Whether what the user typed or chose names one of these paths, or a folder above it. */
  private names(named: string | undefined, ...paths: (string | undefined)[]): boolean {
    if (named === undefined) return true;
    const [root] = this.boundary.folders;
    const holds = (path: string) =>
      within(resolve(root, named), resolve(root, shownPath(this.boundary, path)));
    return paths.some((path) => path !== undefined && holds(path) !== undefined);
  }

  /** One for each turn in which something was restored. */
  private report({ conversation, action }: ChangesParams, routes: Route[], listed: Listed[]): UndoReport[] {
    const turnsOf = new Map(
      routes.map(({ path, steps }) => [path, steps.map(({ journal }) => journal.turn)]),
    );
    const turns = [...new Set([...turnsOf.values()].flat())].sort((a, b) =>
      action === "undo" ? b - a : a - b,
    );
    return turns.flatMap((turn) => {
      const names = (left: boolean) =>
        listed
          .filter(({ notes }) => (notes?.obstacle !== undefined) === left)
          .flatMap(({ path, from }) => (from ? [path, from] : [path]))
          .filter((path) => turnsOf.get(path)?.includes(turn))
          .map((path) => shownPath(this.boundary, path));
      const [restored, kept] = [names(false), names(true)];
      const report: UndoReport = {
        conversation,
        turn,
        restored: restored.slice(0, maxListedChanges),
        kept: kept.slice(0, maxListedChanges),
        more: Math.max(0, restored.length - maxListedChanges) || undefined,
        redo: action === "redo" || undefined,
      };
      return restored.length > 0 ? [report] : [];
    });
  }
}
