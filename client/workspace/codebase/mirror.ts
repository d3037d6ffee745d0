import { lstatSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import type { Connection } from "../../link/connection.ts";
import type { Link } from "../../link/link.ts";
import { type Problem, ProblemError } from "../../link/problems.ts";
import { type Index, maxAttachmentBytes, maxIndexedFileBytes } from "../../link/protocol.gen.ts";
import { upload } from "../../link/upload.ts";
import { attempt } from "../errors.ts";
import { below } from "../files/paths.ts";
import { maxProjectFiles } from "../limits.ts";
import { Pace } from "../pace.ts";
import { isIgnored } from "../walk.ts";
import type { Workspace } from "../workspace.ts";
import { Batches } from "./batches.ts";
import { inHeavyFolder, isDocument, isHeavyFolder, type SkipReason } from "./inspect.ts";
import { compare, digestOf, type Manifest, sorted } from "./manifest.ts";
import { codebaseProblem } from "./problems.ts";
import { Verdicts } from "./verdicts.ts";

export interface SyncReport {
  /** How many files the host now searches. */
  files: number;
  /** How many of those had to be sent. */
  sent: number;
  skipped: SkippedFile[];
}

export interface SkippedFile extends Problem {
  path: string;
  /** `document` is one in which the host found no text. */
  reason: SkipReason | "document";
}

export interface Pass {
  connection: Connection;
  signal: AbortSignal;
  /** Reads every file again, even those whose size and times have not changed. */
  fresh?: boolean;
  onProgress?(done: number, total: number): void;
}

/** Makes the host's copy of the attached files equal to the disk. Its calls must not overlap. */
export class Mirror {
  private paths = new Set<string>();
  /** What the host has. It is unknown until a whole pass has ended. */
  private manifest?: Manifest;
  private readonly verdicts: Verdicts;

  constructor(
    private readonly workspace: Workspace,
    private readonly link: Link,
    stateDir: string,
  ) {
    this.verdicts = new Verdicts(join(stateDir, "codebase", `${workspace.id}.jsonl`));
  }

  /** Compares all files with the host's, and sends those that it lacks. */
  async syncAll(project: Index, pass: Pass): Promise<SyncReport> {
    this.manifest = undefined;
    this.paths = new Set(project.paths);
    const report: SyncReport = { files: 0, sent: 0, skipped: [] };
    const paths = await this.list(pass.signal, report);
    const manifest: Manifest = new Map();
    await this.verdicts.begin(new Pace(pass.signal), pass.fresh ?? false);
    // A host that has no file lacks them all, so each is read only once.
    const isEmpty = project.digest === (await digestOf([], new Pace()));
    const wanted = isEmpty ? [...paths] : await this.findLacking(paths, project, manifest, pass, report);
    await this.send(wanted, manifest, pass, report);
    await this.verdicts.end();
    this.manifest = manifest;
    return { ...report, files: manifest.size };
  }

  /** Sends what changed at some paths. It returns false if only a whole pass can tell what did. */
  async syncSome(paths: string[], pass: Pass): Promise<boolean> {
    const { manifest } = this;
    if (
      !manifest ||
      paths.some((path) => basename(path) === ".gitignore" || path.endsWith(".git/info/exclude"))
    ) {
      return false;
    }
    const changed: string[] = [];
    const gone = new Set<string>();
    let complete = true;
    for (const path of paths.filter((path) => this.covers(path))) {
      const stats = this.stat(path);
      if (stats?.isFile() && (await this.admits(path))) {
        changed.push(path);
        continue;
      }
      if (!stats?.isDirectory() || manifest.has(path)) gone.add(path);
      if (stats && this.needsWalk(path, stats.isDirectory())) complete = false;
    }
    const removed = await filesAt(gone, manifest, pass.signal);
    this.manifest = undefined;
    const hostFiles = await this.send(changed, manifest, pass, { files: 0, sent: 0, skipped: [] }, removed);
    this.manifest = manifest;
    return complete && (hostFiles ?? manifest.size) === manifest.size;
  }

  /** Fills `manifest` with the files that the host has, and has the host drop any others. */
  private async findLacking(
    paths: Set<string>,
    project: Index,
    manifest: Manifest,
    pass: Pass,
    report: SyncReport,
  ) {
    const pace = new Pace(pass.signal);
    for (const path of paths) {
      if (pace.due) {
        pass.onProgress?.(0, paths.size);
        await pace.rest();
      }
      const verdict = this.verdicts.judge(path, this.real(path), this.paths.has(path), this.workspace.editor);
      if ("hash" in verdict) manifest.set(path, verdict.hash);
      else report.skipped.push(skippedFile(path, verdict.skipped));
    }
    const files = sorted(manifest);
    if ((await digestOf(files, pace)) === project.digest) return [];
    const missing = await compare(pass.connection, this.workspace.id, files, pass.signal);
    // The host names the files, but only those that were offered are read.
    return missing.filter((path) => manifest.delete(path));
  }

  private async list(signal: AbortSignal, report: SyncReport): Promise<Set<string>> {
    const found = new Set<string>();
    const secrets = new Set<string>();
    for (const path of this.paths) {
      const stats = this.stat(path);
      if (stats?.isFile() && (await this.workspace.mayRead(this.real(path)))) found.add(path);
      if (!stats?.isDirectory()) continue;
      const list = await this.workspace.listFiles({
        under: this.real(path),
        signal,
        skipFolder: isHeavyFolder,
        onSecret: (file) => secrets.add(file),
      });
      for (const file of list.files) found.add(file);
      if (list.truncated || found.size > maxProjectFiles) {
        throw codebaseProblem("attach_too_many_files", { limit: maxProjectFiles });
      }
    }
    for (const file of secrets) report.skipped.push(skippedFile(file, "secret"));
    return found;
  }

  /** Brings the host and `manifest` up to date. Returns the host's count of files, if anything was sent. */
  private async send(
    paths: string[],
    manifest: Manifest,
    pass: Pass,
    report: SyncReport,
    removed: string[] = [],
  ) {
    const batches = new Batches(pass.connection, this.workspace.id);
    const pace = new Pace(pass.signal);
    const total = manifest.size + paths.length;
    for (const path of paths) {
      if (pace.due) await pace.rest();
      pass.signal.throwIfAborted();
      pass.onProgress?.(manifest.size, total);
      const skipped = await this.sendFile(path, manifest, batches, pass.signal);
      if (!skipped) {
        report.sent++;
        continue;
      }
      report.skipped.push(skipped);
      removed.push(path);
    }
    for (const path of removed) if (manifest.delete(path)) await batches.remove(path);
    await batches.flush();
    return batches.hostFiles;
  }

  private async sendFile(path: string, manifest: Manifest, batches: Batches, signal: AbortSignal) {
    const found = this.verdicts.read(path, this.real(path), this.paths.has(path), this.workspace.editor);
    if ("skipped" in found) return skippedFile(path, found.skipped);
    if (manifest.get(path) === found.hash) return undefined;
    if (!isDocument(path) && found.bytes.length <= maxIndexedFileBytes) {
      await batches.add(path, found.bytes);
    } else {
      try {
        await upload(this.link, found.hash, found.bytes, { signal });
        await batches.addUploaded(path, found.hash);
      } catch (error) {
        if (!(error instanceof ProblemError && error.problem.code.startsWith("attachment_"))) throw error;
        return { path, reason: "document", ...error.problem } satisfies SkippedFile;
      }
    }
    manifest.set(path, found.hash);
    return undefined;
  }

  /** Whether a path is attached, lies in an attached folder, or holds one. */
  private covers(path: string): boolean {
    const inFirstFolder = !isAbsolute(path);
    return [...this.paths].some(
      (attached) =>
        (attached === "." && inFirstFolder) || isAtOrUnder(path, attached) || isAtOrUnder(attached, path),
    );
  }

  /** A known file passes even if git ignores it, since an ignored file or folder can be attached by name. */
  private async admits(path: string): Promise<boolean> {
    if (this.paths.has(path) || this.manifest?.has(path)) return this.workspace.mayRead(this.real(path));
    return this.workspace.isListed(this.real(path));
  }

  /** Whether a path that was not admitted as a file may yet add some: a folder, or anything in an ignored attachment. */
  private needsWalk(path: string, folder: boolean): boolean {
    if (inHeavyFolder(`${path}/`)) return false;
    if (folder && !this.isIgnoredFolder(path)) return true;
    return [...this.paths].some((attached) => isAtOrUnder(path, attached) && this.isIgnoredFolder(attached));
  }

  private isIgnoredFolder(path: string): boolean {
    const { folder, name } = this.workspace.resolve(this.real(path));
    return !folder || isIgnored(folder, `${name}/file`);
  }

  private real(path: string): string {
    const [root] = this.workspace.folders;
    return isAbsolute(path) || path === "." ? resolve(root, path) : below(root, path);
  }

  private stat(path: string) {
    return attempt(() => lstatSync(this.real(path)));
  }
}

function isAtOrUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The files that are among some paths, or under one. A deleted folder is reported without its files. */
async function filesAt(paths: Set<string>, manifest: Manifest, signal: AbortSignal): Promise<string[]> {
  const files = [...paths].filter((path) => manifest.has(path));
  if (files.length === paths.size) return files;
  const pace = new Pace(signal);
  for (const file of manifest.keys()) {
    if (pace.due) await pace.rest();
    for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1)) {
      if (paths.has(file.slice(0, end))) files.push(file);
    }
  }
  return files;
}

function skippedFile(path: string, reason: SkipReason): SkippedFile {
  const limit = (reason === "huge" ? maxAttachmentBytes : maxIndexedFileBytes) >> 20;
  return { path, reason, ...codebaseProblem(`skipped_${reason}`, { path, limit }).problem };
}
