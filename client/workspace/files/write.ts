import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  type Stats,
  unlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { attempt, errorCode } from "../errors.ts";

export const permissionBits = 0o7777;

/** A temporary file's name holds the ID of the process that writes it. */
const temporaryName = /^\.myai-(?:(\d+)-)?[0-9a-f]{8}\.tmp$/;

export function isTemporary(name: string): boolean {
  return temporaryName.test(name);
}

/** Removes the temporary files that killed processes left in a folder. */
export async function sweepTemporaries(folder: string): Promise<void> {
  for (const name of (await readdir(folder).catch(() => [])).filter(isTemporary)) {
    const writer = temporaryName.exec(name)?.[1];
    const isAlive = writer && attempt(() => process.kill(Number(writer), 0));
    if (!isAlive) await rm(join(folder, name), { force: true });
  }
}

/**
 * Replaces a file's bytes, keeping its mode and owner. It is synchronous so that nothing of ours
 * comes between a caller's last check and the write.
 *
 * A rename would split hard links, and could change the owner: such a file is rewritten in place.
 */
export function writeAtomically(path: string | Buffer, bytes: Buffer, newMode = 0o666): void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  const old = found?.isFile() ? found : undefined;
  if (old && old.nlink > 1) {
    writeInPlace(path, bytes);
    return;
  }
  const temporary = besides(path, `.myai-${process.pid}-${randomUUID().slice(0, 8)}.tmp`);
  try {
    writeTemporary(temporary, bytes, old, newMode);
    renameSync(temporary, path);
  } catch (error) {
    attempt(() => unlinkSync(temporary));
    if (!old || !["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "")) throw error;
    writeInPlace(path, bytes);
  }
}

/** Replaces a file of the client's own state, which only its owner may read. */
export function writeState(path: string, content: string | Buffer, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, Buffer.from(content), mode);
}

/** A path is given as bytes if it is not UTF-8. */
function besides(path: string | Buffer, name: string): Buffer {
  const bytes = Buffer.from(path);
  const folderEnd = Math.max(bytes.lastIndexOf(sep), bytes.lastIndexOf("/")) + 1;
  return Buffer.concat([bytes.subarray(0, folderEnd), Buffer.from(name)]);
}

function writeTemporary(path: Buffer, bytes: Buffer, old: Stats | undefined, newMode: number): void {
  const file = openSync(path, "wx", old ? 0o600 : newMode);
  try {
    writeFileSync(file, bytes);
    if (old) {
      const { uid, gid } = fstatSync(file);
      if (uid !== old.uid || gid !== old.gid) fchownSync(file, old.uid, old.gid);
      fchmodSync(file, old.mode & permissionBits);
    }
    fdatasyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** The file grows first, so that a full disk strikes before any old byte is overwritten. */
function writeInPlace(path: string | Buffer, bytes: Buffer): void {
  const file = openSync(path, constants.O_RDWR | constants.O_NOFOLLOW);
  const writeAt = (part: Buffer, position: number) => {
    // Given no length, the standalone program's runtime would ignore the position.
    for (let done = 0; done < part.length; )
      done += writeSync(file, part, done, part.length - done, position + done);
  };
  try {
    const old = readFileSync(file);
    try {
      writeAt(bytes.subarray(old.length), old.length);
      writeAt(bytes.subarray(0, old.length), 0);
      ftruncateSync(file, bytes.length);
      fdatasyncSync(file);
    } catch (error) {
      ftruncateSync(file, old.length);
      attempt(() => writeAt(old, 0));
      throw error;
    }
  } finally {
    closeSync(file);
  }
}
