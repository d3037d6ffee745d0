import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../errors.ts";
import { hashOf } from "../files/text.ts";
import { permissionBits, writeAtomically } from "../files/write.ts";
import { onDisk } from "./disk-path.ts";
import { maxCopiedFileBytes } from "./limits.ts";

export type Kind = "absent" | "file" | "link" | "folder" | "special";

/** What a path held. A link's bytes are its target. */
export interface Version {
  kind: Kind;
  mode: number;
  bytes: Buffer;
}

export const absent: Version = { kind: "absent", mode: 0, bytes: Buffer.alloc(0) };

export function kindOf(stats: Stats | undefined): Kind {
  if (!stats) return "absent";
  if (stats.isFile()) return "file";
  if (stats.isSymbolicLink()) return "link";
  return stats.isDirectory() ? "folder" : "special";
}

export function statsAt(path: string): Stats | undefined {
  return attempt(() => lstatSync(onDisk(path), { throwIfNoEntry: false }));
}

/** Undefined if the content is over `maxBytes` or cannot be read. */
export function readVersion(
  path: string,
  stats: Stats | undefined,
  maxBytes = maxCopiedFileBytes,
): Version | undefined {
  const kind = kindOf(stats);
  const mode = (stats?.mode ?? 0) & permissionBits;
  if (!stats || kind === "folder") return { ...absent, kind, mode };
  if (kind === "special" || stats.size > maxBytes) return undefined;
  const bytes = attempt(() =>
    kind === "link" ? readlinkSync(onDisk(path), "buffer") : readFileSync(onDisk(path)),
  );
  return bytes && { kind, mode, bytes };
}

/** Equal for equal content, whatever the mode. */
export function fingerprint({ kind, bytes }: Pick<Version, "kind" | "bytes">): string {
  return `${kind} ${hashOf(bytes)}`;
}

export const absentFingerprint = fingerprint(absent);
export const folderFingerprint = fingerprint({ ...absent, kind: "folder" });

/** False only for a missing path and a folder, which hold nothing that could be lost. */
export function isContent(held: string | undefined): boolean {
  return held !== absentFingerprint && held !== folderFingerprint;
}

/** Stands in for the fingerprint of a file that was not read. */
export function unreadFingerprint(stats: Stats | undefined): string {
  return `unread ${stats?.size} ${stats?.mtimeMs}`;
}

export function fingerprintAt(path: string): string {
  const stats = statsAt(path);
  const version = readVersion(path, stats);
  return version ? fingerprint(version) : unreadFingerprint(stats);
}

/** What else a turn did to a path than change its content. */
export interface Alterations {
  modeChanged?: boolean;
  /** Another file took its name, so the hard links that it has now are not the ones that it had. */
  relinked?: boolean;
}

/** Makes a path hold a version again. It throws rather than remove a folder that is not empty. */
export function restoreVersion(path: string, version: Version, { modeChanged, relinked }: Alterations): void {
  const stats = statsAt(path);
  const current = kindOf(stats);
  const sharesBytes = relinked && stats?.isFile() && stats.nlink > 1;
  const replaced = current !== version.kind || current === "link" || sharesBytes;
  if (replaced && current === "folder") rmdirSync(onDisk(path));
  else if (replaced && current !== "absent") unlinkSync(onDisk(path));
  if (version.kind === "absent") return;
  mkdirSync(onDisk(version.kind === "folder" ? path : dirname(path)), { recursive: true });
  if (version.kind === "link") symlinkSync(version.bytes, onDisk(path));
  if (version.kind === "file") writeAtomically(onDisk(path), version.bytes, version.mode);
  if (version.kind !== "link" && (replaced || modeChanged)) chmodSync(onDisk(path), version.mode);
}
