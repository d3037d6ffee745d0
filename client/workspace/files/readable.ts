import { maxEditBytes, mebibyte } from "../limits.ts";
import { declaredEncoding, type EncodingSetting } from "./editorconfig.ts";
import { type DecodedText, decodeToRead, utf8 } from "./encoding.ts";
import { asShown, isNotebook } from "./notebook.ts";
import { withoutMark } from "./text.ts";

const maxNotebookBytes = 64 * mebibyte;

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

/** The same for a file that may have unsaved changes, which the editor has decoded already. */
export function readableDocument(
  path: string,
  { saved, unsaved }: { saved: Buffer; unsaved?: string },
  editor?: EncodingSetting,
): DecodedText | undefined {
  if (unsaved === undefined) return readableText(path, saved, editor);
  return { text: asShown(path, unsaved), encoding: utf8, exact: true };
}
