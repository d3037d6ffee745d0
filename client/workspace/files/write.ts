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
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../errors.ts";

export const permissionBits = 0o7777;

/**
 * Replaces a file's bytes, keeping its mode and owner. It is synchronous so that nothing of ours
 * comes between a caller's last check and the write.
 *
 * A rename would split hard links, and could change the owner: such a file is rewritten in place.
 */
export function writeAtomically(path: string, bytes: Buffer, newMode = 0o666): void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  const old = found?.isFile() ? found : undefined;
  if (old && old.nlink > 1) {
    writeInPlace(path, bytes);
    return;
  }
  const temporary = join(dirname(path), `.myai-${randomUUID().slice(0, 8)}.tmp`);
  try {
    writeTemporary(temporary, bytes, old, newMode);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    if (!old || !["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "")) throw error;
    writeInPlace(path, bytes);
  }
}

/** Replaces a file of the client's own state, which only its owner may read. */
export function writeState(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, Buffer.from(content), 0o600);
}

function writeTemporary(path: string, bytes: Buffer, old: Stats | undefined, newMode: number): void {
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

function writeInPlace(path: string, bytes: Buffer): void {
  const file = openSync(path, constants.O_WRONLY | constants.O_NOFOLLOW);
  try {
    writeFileSync(file, bytes);
    ftruncateSync(file, bytes.length);
    fdatasyncSync(file);
  } finally {
    closeSync(file);
  }
}
