import { isAscii } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { maxEditBytes, mebibyte } from "../limits.ts";
import { declaredEncoding, type EncodingSetting } from "./editorconfig.ts";
import { type DecodedText, decodeToRead, utf8 } from "./encoding.ts";
import { asShown, isNotebook } from "./notebook.ts";
import { isBinary, withoutMark } from "./text.ts";

const maxNotebookBytes = 64 * mebibyte;

/** How PNG, JPEG, GIF and WebP begin, in hex. */
const pictureStart = /^(89504e470d0a1a0a|ffd8ff|474946383[79]61|52494646.{8}57454250)/;
export const mediaStartBytes = 12;

/** Tells by a file's name and first bytes whether only the host, or only a model with vision, can read it. */
export function mediaKind(path: string, start: Buffer): "document" | "picture" | undefined {
  if (/\.(pdf|docx)$/i.test(path) || start.toString("latin1", 0, 5) === "%PDF-") return "document";
  return pictureStart.test(start.toString("hex", 0, mediaStartBytes)) ? "picture" : undefined;
}

/** The largest file that is read in one piece. Plots make notebooks large. */
export function maxWholeBytes(path: string): number {
  return isNotebook(path) ? maxNotebookBytes : maxEditBytes;
}

/**
 * A file's text as read_file, grep and the index all show it, so that their line numbers agree:
 * decoded, without its mark, and as cells if it is a notebook. Undefined for a binary file.
 */
export function readableText(path: string, bytes: Buffer, editor?: EncodingSetting): DecodedText | undefined {
  const decoded = decodeToRead(bytes, () => declaredEncoding(path, editor));
  return decoded && { ...decoded, text: asShown(path, withoutMark(decoded.text)) };
}

/**
 * The bytes to attach or to index. The host knows no declared encoding and no notebook, so such a file goes as its
 * text in UTF-8. Any other file goes as it is, and the host reads it or says why it cannot.
 */
export function forHost(path: string, bytes: Buffer, editor?: EncodingSetting): Buffer {
  const isPlain = !isNotebook(path) && isAscii(bytes) && !isBinary(bytes);
  const readable = isPlain || mediaKind(path, bytes) ? undefined : readableText(path, bytes, editor);
  return readable?.exact && (readable.encoding !== utf8 || isNotebook(path))
    ? Buffer.from(readable.text)
    : bytes;
}

/** As {@link readableText}, for a file that may have unsaved changes, which the editor has decoded already. */
export function readableDocument(
  path: string,
  { saved, unsaved }: { saved: Buffer; unsaved?: string },
  editor?: EncodingSetting,
): DecodedText | undefined {
  if (unsaved === undefined) return readableText(path, saved, editor);
  return { text: asShown(path, unsaved), encoding: utf8, exact: true };
}

export function readStart(path: string, maxBytes: number): Buffer {
  const buffer = Buffer.alloc(maxBytes);
  const file = openSync(path, "r");
  try {
    return buffer.subarray(0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}
