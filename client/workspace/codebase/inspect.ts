// Decides which files may leave this machine, beyond what git ignores and what may not be read.
import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readFileSync, type Stats } from "node:fs";
import { basename, extname } from "node:path";
import { maxAttachmentBytes, maxIndexedFileBytes } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import type { EncodingSetting } from "../files/editorconfig.ts";
import { decodeText, encodingOf, utf8 } from "../files/encoding.ts";
import {
  heavyFolders,
  machineWritten,
  minifiableExtensions,
  minifiedLineBytes,
} from "../files/excludes.gen.ts";
import { forHost } from "../files/readable.ts";
import { hashOf } from "../files/text.ts";
import { holdsSecret } from "../secrets/content.ts";
import { hasSecretName } from "../secrets/names.ts";

/** Why a file is left out. */
export type SkipReason = "large" | "huge" | "binary" | "minified" | "secret" | "unreadable";

/** `provisional` says that the bytes would differ if another encoding were declared for the file. */
export type Inspected = ({ hash: string; bytes: Buffer; provisional: boolean } | { skipped: SkipReason }) & {
  /** From before the file was read. Absent if it was not opened. */
  stats?: Stats;
};

export function isHeavyFolder(name: string): boolean {
  return heavyFolders.includes(name);
}

export function inHeavyFolder(path: string): boolean {
  return path.split("/").slice(0, -1).some(isHeavyFolder);
}

function isMachineWritten(name: string): boolean {
  return machineWritten.some((pattern) =>
    pattern.startsWith("*") ? name.endsWith(pattern.slice(1)) : name === pattern,
  );
}

export function isDocument(path: string): boolean {
  return /\.(pdf|docx)$/i.test(path);
}

/** Reads a file unless it is to be left out. One attached `alone` may be larger, or a document. */
export function inspect(path: string, real: string, alone: boolean, editor?: EncodingSetting): Inspected {
  if (hasSecretName(path)) return { skipped: "secret" };
  if (isMachineWritten(basename(path))) return { skipped: "minified" };
  if (isDocument(path) && !alone) return { skipped: "binary" };
  const { stats, bytes } =
    attempt(() => readUpTo(real, alone ? maxAttachmentBytes : maxIndexedFileBytes)) ?? {};
  if (!stats) return { skipped: "unreadable" };
  if (!bytes) return { skipped: alone ? "huge" : "large", stats };
  if (isDocument(path)) return { hash: hashOf(bytes), bytes, provisional: false, stats };
  const text = forHost(real, bytes, editor);
  const skipped = judgeText(path, text);
  return skipped
    ? { skipped, stats }
    : { hash: hashOf(text), bytes: text, provisional: !isUtf8(bytes), stats };
}

/** The file was judged by its name, so a link or a pipe that has taken its place is not read. */
function readUpTo(real: string, limit: number): { stats: Stats; bytes?: Buffer } | undefined {
  const file = openSync(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) return undefined;
    return { stats, bytes: stats.size > limit ? undefined : readFileSync(file) };
  } finally {
    closeSync(file);
  }
}

export function judgeText(path: string, bytes: Buffer): SkipReason | undefined {
  const text = encodingOf(bytes) === utf8 ? bytes : Buffer.from(decodeText(bytes)?.text ?? "\0");
  if (text.includes(0)) return "binary";
  if (holdsSecret(text)) return "secret";
  return minifiableExtensions.includes(extname(path)) && hasLongLines(text) ? "minified" : undefined;
}

function hasLongLines(text: Buffer): boolean {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
    if (++lines * minifiedLineBytes >= text.length) return false;
  }
  return text.length > 4 * minifiedLineBytes;
}
