// Finds what a confined command may not read or change in the folders that it is given.
import { chmodSync, existsSync, lstatSync, readlinkSync, realpathSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import type { Links, Listing } from "../access/links.ts";
import type { Policy } from "../access/policy.ts";
import { runsLater } from "../access/runs-later.ts";
import { attempt, ToolError } from "../errors.ts";
import { below } from "../files/paths.ts";
import { Pace } from "../pace.ts";
import { holdsSecret } from "../secrets/content.ts";
import { headBytes } from "../secrets/files.ts";
import type { Snapshot } from "../undo/snapshot.ts";
import { pointedTo, runsNothing, steeringEntries } from "./git.ts";
import { realHome } from "./machine.ts";

export interface Findings {
  hidden: string[];
  readOnly: string[];
  /** The paths whose own names make something run later. Those that are no links are also in `readOnly`. */
  triggers: string[];
  /** Those of the hidden files that a build needs, and gets without their credentials. */
  settings: string[];
  /** The folders that git could take for a repository's own. */
  gitFolders: string[];
}

const kinds = ["hidden", "readOnly", "triggers", "settings", "gitFolders"] as const;
const nothing = (): Findings => ({ hidden: [], readOnly: [], triggers: [], settings: [], gitFolders: [] });

/** Where programs keep their keys, tokens and profiles. This matters when the workspace holds the home folder. */
const privateInHome = /^(\..*|snap|Library)$/;

/** Git cannot work without these. Commands see its settings without their credentials. */
const gitsRecords = /^([A-Z_]+|index|packed-refs|config(\.worktree)?)$/;

/** Judges each folder's entries once, and again when the folder, the rules, the links or the secrets have changed. */
export class Survey {
  private readonly judged = new WeakMap<Listing, { key: string; findings: Findings }>();
  /** The folders in which a file may have changed since they were judged. */
  private readonly outdated = new Set<string>();
  private readonly home = realHome();
  private isFirst = true;
  /** Settles when the last `recheck` has ended. */
  private rechecked = Promise.resolve();

  constructor(
    private readonly boundary: Boundary,
    private readonly links: Links,
    private readonly snapshot: Snapshot,
  ) {
    snapshot.onMoved((paths) => this.noteMoved(paths));
  }

  /** Looks at every file again. The next `take` waits for that. */
  recheck(): void {
    this.boundary.secrets.recheck();
    this.rechecked = this.snapshot.lookAgain().catch(() => this.noteMoved());
  }

  async take(policy: Policy, signal?: AbortSignal): Promise<Findings> {
    const { secrets } = this.boundary;
    const clean = this.isFirst ? await this.findCleanCopies() : undefined;
    this.isFirst = false;
    this.links.outdate();
    await this.links.refresh();
    await Promise.all([this.rechecked, secrets.rechecked]);
    const key = `${policy.pathRules}\0${this.links.fingerprint}\0${secrets.revision}`;
    const { locked } = this.links;
    if (this.boundary.folders.some((folder) => locked.includes(folder)))
      throw new ToolError("The workspace's folder cannot be read, so nothing was run.");
    // A command could unlock such a folder, and what is in it is not known.
    const all = { ...nothing(), hidden: [...locked], triggers: [...locked] };
    const [hidden, readOnly] = [new Set<string>(), new Set<string>()];
    const pace = new Pace(signal);
    // A folder comes before the folders in it.
    for (const [folder, listing] of this.links.listings) {
      if (hidden.has(folder)) {
        for (const child of listing.folders) hidden.add(child);
        continue;
      }
      let judged = this.judged.get(listing);
      const isOutdated = this.outdated.delete(folder);
      if (isOutdated || judged?.key !== key) {
        if (pace.due) await pace.rest();
        const cleanNames = isOutdated ? undefined : clean?.get(folder);
        judged = { key, findings: await this.judge(folder, listing, policy, pace, cleanNames) };
        this.judged.set(listing, judged);
      }
      const { findings } = judged;
      const isReadOnly = readOnly.has(folder);
      for (const kind of isReadOnly ? (["hidden"] as const) : kinds) all[kind].push(...findings[kind]);
      for (const path of findings.hidden) hidden.add(path);
      for (const path of isReadOnly ? listing.folders : findings.readOnly) readOnly.add(path);
    }
    return all;
  }

  /** By folder, the files that hold no secret, going by the copy that Undo needs anyway. The others are read later. */
  private async findCleanCopies(): Promise<Map<string, Set<string>>> {
    const clean = new Map<string, Set<string>>();
    const lent = this.snapshot.lend(headBytes, (folder, name, bytes) => {
      if (!clean.has(folder)) clean.set(folder, new Set());
      if (!holdsSecret(bytes)) clean.get(folder)?.add(name);
    });
    await lent.catch(() => {});
    return clean;
  }

  /** A key may have been pasted into one of these files. Without a list, any file may have changed. */
  private noteMoved(paths?: string[]): void {
    for (const folder of paths?.map(dirname) ?? this.links.listings.keys()) this.outdated.add(folder);
  }

  private async judge(
    folder: string,
    listing: Listing,
    policy: Policy,
    pace: Pace,
    clean?: Set<string>,
  ): Promise<Findings> {
    const findings = nothing();
    const namesOf = (paths: string[]) => paths.map((path) => basename(path));
    const groups = [
      ["file", listing.files],
      ["folder", namesOf([...listing.folders, ...listing.skipped])],
      ["link", namesOf(listing.links)],
    ] as const;
    const isGitFolder = groups.some(([, names]) => names.includes("HEAD"));
    const maySteer = isGitFolder || basename(folder) === ".git";
    const inGit = /(^|\/)\.git(\/|$)/.test(this.boundary.locate(folder).name);
    const isHome = folder === this.home;
    const accessOf = policy.confinedAccessIn(folder);
    if (isGitFolder) findings.gitFolders.push(folder);
    findings.hidden.push(...listing.sockets);
    for (const [kind, names] of groups) {
      for (const name of names) {
        const isClean = clean?.has(name) === true;
        if (!isClean && pace.due) await pace.rest();
        const path = below(folder, name);
        const [isFolder, target] = [kind === "folder", this.boundary.locate(path)];
        const steers = maySteer && steeringEntries.includes(name);
        const isGitsOwn = inGit || (name === ".git" && isFolder);
        const isTrigger = steers || (!isGitsOwn && runsLater(isFolder ? `${target.name}/` : target.name));
        if (isTrigger) findings.triggers.push(path);
        if (kind === "link") continue;
        const access = isHome && privateInHome.test(name) ? "none" : accessOf(target, isFolder, isClean);
        if (access === "none" && name === ".npmrc" && !isFolder && !policy.restrictsReading(target))
          findings.settings.push(path);
        const isNeeded =
          isGitsOwn && !isFolder && (gitsRecords.test(name) || !this.boundary.isSecret(target));
        if (access === "none" && !isNeeded) findings.hidden.push(path);
        else if (isTrigger || access === "read") findings.readOnly.push(path);
      }
    }
    return findings;
  }
}

/** Tells a trigger from another that has taken its place: nothing can hold a link where it is. */
export function identify(trigger: string): string {
  const isLink = attempt(() => lstatSync(trigger).isSymbolicLink());
  return isLink ? `${trigger}\0${attempt(() => readlinkSync(trigger))}` : trigger;
}

/** Renames a trigger that a command made, unless it is part of a plain new repository. Returns the new paths. */
export function setAside(trigger: string, { gitFolders }: Findings, links: Links): string[] {
  const folder = dirname(trigger);
  const isPlain =
    basename(trigger) === ".git"
      ? gitFolders.includes(pointedTo(trigger) ?? "")
      : steeringEntries.includes(basename(trigger)) && runsNothing(trigger);
  if (!isPlain) return rename(trigger);
  const hooks = links.listings.get(join(folder, "hooks"));
  if (basename(trigger) !== "hooks" || !hooks) return [];
  return [...hooks.files.map((name) => join(trigger, name)), ...hooks.links]
    .filter((hook) => !runsNothing(hook))
    .flatMap(rename);
}

function rename(path: string): string[] {
  let aside = `${path}.blocked`;
  for (let count = 2; existsSync(aside); count++) aside = `${path}.blocked-${count}`;
  const moved = attempt(() => {
    if (realpathSync.native(dirname(path)) !== dirname(path)) return [];
    attempt(() => chmodSync(dirname(path), lstatSync(dirname(path)).mode | 0o200));
    renameSync(path, aside);
    return [aside];
  });
  return moved ?? [];
}
