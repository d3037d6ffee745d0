// Puts the machine, the workspace's folders and their repositories together into the view of one command.
import { existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import { attempt } from "../errors.ts";
import { within } from "../files/paths.ts";
import { hashOf } from "../files/text.ts";
import { withoutCredentials } from "./credentials.ts";
import {
  hidingLines,
  type Repository,
  repositoryOf,
  steeringEntries,
  textOf,
  type UserSettings,
  userSettings,
} from "./git.ts";
import { describeMachine, type Machine, realHome, resolveAll } from "./machine.ts";
import type { Findings } from "./survey.ts";
import { isUnder, outermost, type View } from "./view.ts";

/** The repositories that the folders are in. One that spans the home folder would show too much, and is left out. */
export function repositoriesOf(folders: string[]): Repository[] {
  return folders
    .flatMap((folder) => repositoryOf(folder) ?? [])
    .filter(({ top }) => within(top, realHome()) === undefined);
}

/** Holds what stays the same during a conversation, and the copies that its commands see. */
export class Layout {
  private constructor(
    private readonly boundary: Boundary,
    private readonly machine: Machine,
    private readonly git: UserSettings,
    private readonly scratch: string,
  ) {}

  static async create(boundary: Boundary, shell: string, scratch: string): Promise<Layout> {
    const machine = describeMachine(shell);
    const git = await userSettings(boundary.folders[0]);
    const named = resolveAll(git.paths);
    machine.readable = outermost([...machine.readable, ...named.real]);
    machine.links = new Map([...machine.links, ...named.links]);
    return new Layout(boundary, machine, git, scratch);
  }

  /** `denied` are paths anywhere that rules close. */
  view(findings: Findings, denied: string[], isTask = false): View {
    const { folders } = this.boundary;
    const repositories = repositoriesOf(folders);
    // A toolchain inside the workspace, such as a venv, is the project's own.
    const isProjects = (path: string) => isUnder(folders, path) && !isUnder(findings.hidden, path);
    const parts = repositories.map((each) =>
      isTask && each.own !== each.common ? partsForTask(each) : partsOf(each),
    );
    const readable = [...this.machine.readable, ...parts.flatMap((each) => each.readable)].filter(
      (path) => !isProjects(path) && !isUnder(denied, path),
    );
    const writable = [...new Set([...folders, ...parts.flatMap((each) => each.writable)])];
    const isShown = (path: string) => isUnder(readable, path) || isProjects(path);
    const closed = [...this.machine.hidden, ...this.boundary.stateFolders.known, ...denied].filter(
      (path) => isShown(path) && existsSync(path),
    );
    const view: View = {
      readable,
      writable,
      readOnly: [...new Set([...findings.readOnly, ...parts.flatMap((each) => each.readOnly)])],
      hidden: [...new Set([...findings.hidden, ...closed])],
      links: this.machine.links,
      copies: new Map(),
    };
    for (const path of this.machine.settings) this.redact(view, path, !isUnder(readable, path));
    for (const path of findings.settings) this.redact(view, path, true);
    for (const folder of new Set([...findings.gitFolders, ...repositories.map(({ common }) => common)]))
      for (const name of ["config", "config.worktree"]) this.redact(view, join(folder, name), false);
    this.hideFromGit(view, findings.hidden);
    this.configureGit(view, findings.hidden);
    return view;
  }

  private redact({ copies }: View, path: string, evenIfClean: boolean): void {
    const text = textOf(path);
    const clean = withoutCredentials(text);
    // Git would call a tracked file modified if its size changed.
    const file = clean + "\n".repeat(Buffer.byteLength(text) - Buffer.byteLength(clean));
    if (evenIfClean || clean !== text) copies.set(path, this.copy({ file }, "file"));
  }

  /** A command may make a repository and commit at once, before which no `info` folder could be prepared. */
  private configureGit(view: View, hidden: string[]): void {
    const patterns = this.boundary.folders
      .filter((top) => !repositoryOf(top))
      .map(
        (top) =>
          hidingLines(
            top,
            hidden.filter((path) => within(top, path)),
          ).exclude,
      )
      .join("");
    let file = this.git.text;
    if (patterns) {
      const ignored = this.copy({ file: `${textOf(this.git.ignoreFile)}${patterns}\n` }, "file");
      view.readable.push(ignored);
      file += `[core]\nexcludesFile = ${JSON.stringify(ignored)}\n`;
    }
    view.copies.set(join(realHome(), ".gitconfig"), this.copy({ file }, "file"));
  }

  private hideFromGit({ copies, writable }: View, hidden: string[]): void {
    const byFolder = new Map<string, { repository: Repository; paths: string[] }>();
    for (const path of hidden) {
      const repository = repositoryOf(dirname(path));
      if (!repository || !isUnder(writable, repository.own)) continue;
      const info = join(repository.common, "info");
      const group = byFolder.get(info) ?? { repository, paths: [] };
      byFolder.set(info, group);
      group.paths.push(path);
    }
    for (const [info, { repository, paths }] of byFolder) {
      attempt(() => mkdirSync(info));
      if (!attempt(() => lstatSync(info).isDirectory())) continue;
      const own = readdirSync(info, { withFileTypes: true }).filter((entry) => entry.isFile());
      const files = Object.fromEntries(own.map(({ name }) => [name, textOf(join(info, name))]));
      for (const [name, lines] of Object.entries(hidingLines(repository.top, paths)))
        files[name] = `${files[name] ?? ""}${lines}\n`;
      copies.set(info, this.copy(files));
    }
  }

  /** A folder with these files, or the one of them that is named. Running commands still see the earlier ones. */
  private copy(files: Record<string, string>, name = ""): string {
    const folder = join(this.scratch, hashOf(JSON.stringify(files)).slice(0, 16));
    if (mkdirSync(folder, { recursive: true }))
      for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
    return join(folder, name);
  }
}

type Parts = Pick<View, "readable" | "writable" | "readOnly">;

const entriesOf = (folder: string, names: string[]) =>
  names.map((name) => join(folder, name)).filter((path) => attempt(() => !lstatSync(path).isSymbolicLink()));

/** What a commit in this working tree has no need to change is read-only. */
function partsOf({ top, own, common }: Repository): Parts {
  const ofOthers = own === common ? [] : ["HEAD", "index", "modules", "worktrees"];
  const readOnly = [
    ...entriesOf(common, [...steeringEntries, ...ofOthers]),
    ...entriesOf(own, steeringEntries),
  ];
  return { readable: [top], writable: [common, own], readOnly };
}

/** A task's worktree shares the repository with the user's checkout, whose branches, tags and stash are not the task's. */
function partsForTask({ top, own, common }: Repository): Parts {
  const branches = ["refs/heads/myai", "logs/refs/heads/myai"];
  for (const name of branches) attempt(() => mkdirSync(join(common, name), { recursive: true }));
  const writable = [own, ...entriesOf(common, ["objects", "lfs", "reftable", ...branches])];
  return { readable: [top, common], writable, readOnly: entriesOf(own, steeringEntries) };
}
