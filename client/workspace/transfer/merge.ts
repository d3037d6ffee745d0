// Works out what applying a task would make of each working file. Nothing here changes one.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt } from "../errors.ts";
import { below, realPath } from "../files/paths.ts";
import { isBinary, withLineFeeds } from "../files/text.ts";
import { mebibyte } from "../limits.ts";
import { onDisk } from "../undo/disk-path.ts";
import { lookAt, obstructionOf } from "../undo/plan.ts";
import { absent, statsAt, type Version } from "../undo/version.ts";
import { type Checkout, storeWorkingFiles, targetOf } from "./checkout.ts";
import { maxAppliedBytes, maxAppliedFiles } from "./limits.ts";
import {
  type Entries,
  type Entry,
  indexOf,
  modes,
  readObjects,
  sameEntry,
  sizesOf,
  writeObject,
} from "./objects.ts";
import { transferProblem } from "./problems.ts";
import { reasonToKeep } from "./snapshot.ts";
import type { Remark } from "./types.ts";

/** What the task did to a path. A missing side is a file that does not exist. */
export interface TaskChange {
  /** From the top of the working tree. */
  path: string;
  base?: Entry;
  theirs?: Entry;
}

export interface PlannedFile extends TaskChange {
  real: string;
  /** What the path holds now or, if the file is left, what the task began from. */
  before: Version;
  /** What the path would hold or, if the file is left, the task's version. */
  after: Version;
  remark?: Remark;
}

type Blobs = Map<string, Buffer>;

/** Lists every change that the working files do not have yet. `label` names the task's side of a conflict. */
export async function planMerge(
  checkout: Checkout,
  changes: TaskChange[],
  label: string,
): Promise<PlannedFile[]> {
  if (changes.length > maxAppliedFiles) throw tooLarge();
  const files = changes.map((change) => lookAtFile(checkout, change));
  // Where the disk ignores case, the new name of a file that changed only its case seems to exist already.
  const oldNames = new Set(files.flatMap(({ real, theirs }) => (theirs ? [] : real.toLowerCase())));
  for (const file of files.filter(({ base, real }) => !base && oldNames.has(real.toLowerCase())))
    if (!attempt(() => readdirSync(dirname(file.real)).includes(basename(file.real)))) file.before = absent;
  const present = files.filter(({ remark, before }) => !remark && before.kind !== "absent");
  const known: Entries = new Map(present.flatMap(({ path, base }) => (base ? [[path, base]] : [])));
  const ours = await storeWorkingFiles(
    checkout,
    present.map(({ path }) => path),
    known,
  );
  const wanted = files.filter(({ path, remark, theirs }) => remark || !sameEntry(ours.get(path), theirs));
  const blobs = await readBlobs(
    checkout,
    wanted.flatMap(({ path, base, theirs }) => [base, theirs, ours.get(path)]),
  );

  const unconverted: Entries = new Map();
  for (const file of wanted) {
    const own = ours.get(file.path);
    const merged = file.remark ? undefined : await mergeFile(checkout, file, own, blobs, label);
    if (!merged) {
      Object.assign(file, { before: versionOf(file.base, blobs), after: versionOf(file.theirs, blobs) });
      file.remark ??= "diverged";
      continue;
    }
    const { entry, remark } = merged;
    file.after = versionOf(entry, blobs, file.before);
    file.remark = remark;
    if (!entry || file.after.kind !== "file") continue;
    const bytes = own && likeOnDisk(file.after.bytes, blobs.get(own.id), file.before.bytes);
    if (bytes) file.after.bytes = bytes;
    else unconverted.set(file.path, entry);
  }
  const removed = new Set(
    wanted.flatMap(({ real, after, remark }) => (!remark && after.kind === "absent" ? real : [])),
  );
  for (const file of wanted) {
    const isCreated = file.before.kind === "absent" && file.after.kind !== "absent";
    if (isCreated && !hasRoom(file.real, removed)) file.remark = "blocked";
  }
  await convertAsGitWould(checkout, unconverted, wanted);
  return wanted.filter(
    ({ before, after, remark }) => (remark && remark !== "merged") || !isSame(before, after),
  );
}

function lookAtFile(checkout: Checkout, change: TaskChange): PlannedFile {
  const target = targetOf(checkout, change.path);
  const { real } = target;
  const left = (remark: Remark) => ({ ...change, real, before: absent, after: absent, remark });
  if (!isPlainPath(change.path) || !target.folder) return left("outside");
  if ([change.base, change.theirs].some((entry) => entry?.mode === modes.submodule)) return left("blocked");
  const { version, unsaved } = lookAt(real, checkout.editor);
  if (!version) return left("blocked");
  const mayWrite = attempt(() => [checkout.policy.write("write_file", target)]);
  // The worker never saw the user's secret, so its file of that name cannot be a better version.
  const isGuarded = version.kind !== "absent" && checkout.boundary.isSecret(target);
  if (!mayWrite || isGuarded || reasonToKeep(checkout, real) === "denied") return left("protected");
  if (unsaved !== undefined && !change.theirs) return left("diverged");
  return { ...change, real, before: version.kind === "folder" ? absent : version, after: absent };
}

/** Whether nothing is in a new file's way once some files are removed, with the folders that this empties. */
function hasRoom(real: string, removed: Set<string>): boolean {
  const goes = (path: string): boolean => {
    const names = statsAt(path)?.isDirectory() ? (attempt(() => readdirSync(path)) ?? []) : [];
    return removed.has(path) || (names.length > 0 && names.every((name) => goes(join(path, name))));
  };
  const obstruction = obstructionOf(real) ?? (statsAt(real)?.isDirectory() ? real : undefined);
  return obstruction === undefined || goes(obstruction);
}

async function readBlobs({ git }: Checkout, entries: (Entry | undefined)[]): Promise<Blobs> {
  const ids = new Set(entries.flatMap((entry) => (entry && entry.mode !== modes.submodule ? entry.id : [])));
  const total = [...(await sizesOf(git, ids)).values()].reduce((sum, size) => sum + size, 0);
  if (total > maxAppliedBytes) throw tooLarge();
  const blobs: Blobs = new Map();
  for await (const [id, bytes] of readObjects(git, ids)) blobs.set(id, bytes);
  return blobs;
}

/** Undefined if the two sides cannot both be kept in one file. */
async function mergeFile(
  checkout: Checkout,
  { base, theirs, real }: PlannedFile,
  ours: Entry | undefined,
  blobs: Blobs,
  label: string,
): Promise<{ entry?: Entry; remark?: Remark } | undefined> {
  const contentOf = (entry?: Entry) => blobs.get(entry?.id ?? "") ?? Buffer.alloc(0);
  if (sameEntry(ours, base)) {
    const leadsOut =
      theirs?.mode === modes.link && !leadsWithin(checkout, real, contentOf(theirs).toString());
    return { entry: theirs, remark: leadsOut ? "link" : undefined };
  }
  if (!ours || !theirs || [base, ours, theirs].some((entry) => entry?.mode === modes.link)) return undefined;
  const mode = ours.mode === base?.mode ? theirs.mode : ours.mode;
  if (ours.id === base?.id) return { entry: { mode, id: theirs.id }, remark: "merged" };
  if (theirs.id === base?.id || theirs.id === ours.id)
    return { entry: { mode, id: ours.id }, remark: "merged" };
  const sides = [ours, base, theirs].map(contentOf);
  if (sides.some(isBinary)) return undefined;

  const { git, scratch } = checkout;
  const paths = sides.map((bytes, index) => {
    writeFileSync(join(scratch, `side-${index}`), bytes);
    return join(scratch, `side-${index}`);
  });
  let conflicts = 0;
  // The exit code counts the conflicts.
  const accepts = (code: number) => {
    conflicts = code;
    return code > 0 && code < 128;
  };
  const labels = ["yours", "sent", label].flatMap((name) => ["-L", name]);
  const bytes = await git.bytes(["merge-file", "--stdout", ...labels, ...paths], { accepts });
  const id = await writeObject(git, "blob", bytes);
  blobs.set(id, bytes);
  return { entry: { mode, id }, remark: conflicts > 0 ? "conflict" : "merged" };
}

/** Whether a path from another machine leads only downwards, and not into a `.git` folder. */
function isPlainPath(path: string): boolean {
  const names = path.split(process.platform === "win32" ? /[\\/]/ : "/");
  return names.every((name) => !/^(\.{0,2}|\.git)$/i.test(name));
}

function leadsWithin({ boundary }: Checkout, link: string, to: string): boolean {
  // After a name, `..` climbs from wherever that name leads, and another new link may decide that.
  if (/(^|[\\/])(?!\.\.[\\/])[^\\/]+[\\/]+\.\.([\\/]|$)/.test(to)) return false;
  const target = attempt(() => boundary.locate(realPath(resolve(dirname(link), to))));
  return target?.folder !== undefined && (target.name === "" || isPlainPath(target.name));
}

/** A file that exists keeps its permissions, apart from those to run it. */
function versionOf(entry: Entry | undefined, blobs: Blobs, old = absent): Version {
  if (!entry) return absent;
  const bytes = blobs.get(entry.id) ?? Buffer.from(entry.id);
  if (entry.mode === modes.link) return { kind: "link", mode: 0o777, bytes };
  const plain = old.kind === "file" ? old.mode : 0o666 & ~process.umask();
  const runs = entry.mode === modes.program;
  if (runs === Boolean(plain & 0o100)) return { kind: "file", mode: plain, bytes };
  return { kind: "file", mode: runs ? plain | ((plain & 0o444) >> 2) : plain & ~0o111, bytes };
}

/** Gives new content the line endings that the file has on disk. Undefined if git converts the file in another way. */
function likeOnDisk(content: Buffer, stored: Buffer | undefined, working: Buffer): Buffer | undefined {
  if (stored?.equals(working)) return content;
  if (withLineFeeds(working.toString("latin1")) !== stored?.toString("latin1") || isBinary(content))
    return undefined;
  return Buffer.from(withLineFeeds(content.toString("latin1")).replaceAll("\n", "\r\n"), "latin1");
}

/** Applies the user's own line endings and filters. The entries hold no link, so git writes only into the scratch folder. */
async function convertAsGitWould({ git, scratch }: Checkout, entries: Entries, files: PlannedFile[]) {
  // The task's own attributes must not choose a filter to run.
  const plain = [...entries].filter(([path]) => basename(path) !== ".gitattributes");
  if (plain.length === 0) return;
  const folder = join(scratch, "converted");
  await (await indexOf(git, scratch, plain)).bytes([
    "checkout-index",
    "--all",
    "--force",
    `--prefix=${folder}/`,
  ]);
  const converted = new Map(plain);
  for (const { path, after } of files)
    if (converted.has(path)) after.bytes = readFileSync(onDisk(below(folder, path)));
}

function isSame(a: Version, b: Version): boolean {
  return a.kind === b.kind && a.bytes.equals(b.bytes) && (a.kind !== "file" || a.mode === b.mode);
}

function tooLarge() {
  return transferProblem("apply_too_large", { files: maxAppliedFiles, limit: maxAppliedBytes / mebibyte });
}
