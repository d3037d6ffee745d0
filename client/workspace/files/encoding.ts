// The one place where a user's file becomes text, and text becomes that file again. Nothing here guesses.
import { isAscii, isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import iconv from "iconv-lite";
import { isBinary, withoutMark } from "./text.ts";

export interface DecodedText {
  /** It keeps the file's byte order mark and line ends. Bytes that mean nothing in the encoding are U+FFFD. */
  text: string;
  encoding: string;
  /** Encoding `text` again gives the very same bytes. */
  exact: boolean;
}

/** Gives the encoding that was declared for a file. It is called only if the answer matters. */
export type Declared = () => string | undefined;

export const utf8 = "UTF-8";

const marks = { efbbbf: utf8, fffe: "UTF-16LE", feff: "UTF-16BE" };
const asciiSample = '\t\n\r !"+-/09=AZaz{}';

/**
 * The encoding that a file's mark names, else the declared one, else UTF-8. Undefined for a binary file.
 * A declaration counts only if it leaves ASCII as it is, so that no setting can disguise a secret.
 * UTF-16 is the exception, for a file that would otherwise be binary.
 */
export function encodingOf(start: Buffer, declared?: Declared): string | undefined {
  const marked = Object.entries(marks).find(([mark]) => start.toString("hex", 0, 3).startsWith(mark))?.[1];
  if (marked) return marked;
  const name = declared?.() ?? utf8;
  if (isBinary(start)) return /^utf-?16[lb]e$/i.test(name) ? name : undefined;
  if (/^utf-?8/i.test(name) || !iconv.encodingExists(name)) return utf8;
  return iconv.decode(Buffer.from(asciiSample), name) === asciiSample ? name : utf8;
}

export function encodingForNewFile(declared: string | undefined): string {
  return encodingOf(Buffer.alloc(0), () => declared) ?? utf8;
}

/** Undefined for a binary file. */
export function decodeText(bytes: Buffer, declared?: Declared): DecodedText | undefined {
  const encoding = encodingOf(bytes, declared);
  if (encoding === undefined) return undefined;
  const text = iconv.decode(bytes, encoding, { stripBOM: false });
  if (text.slice(0, 8000).includes("\0")) return undefined;
  return { text, encoding, exact: encoding === utf8 ? isUtf8(bytes) : encode(text, encoding).equals(bytes) };
}

/** For text that is only read. Most files are ASCII, and spare the search for a declaration. */
export function decodeToRead(bytes: Buffer, declared?: Declared): DecodedText | undefined {
  return decodeText(bytes, isAscii(bytes) && !isBinary(bytes) ? undefined : declared);
}

/** The text of a file of settings, without its byte order mark. A binary file has none. */
export function readSettings(path: string): string {
  return withoutMark(decodeText(readFileSync(path))?.text ?? "");
}

/** Turns the parts of a file that is too large to hold into UTF-8. */
export function utf8Converter(encoding: string): (part: Buffer) => Buffer {
  if (encoding === utf8) return (part) => part;
  const decoder = iconv.getDecoder(encoding as iconv.Encoding);
  return (part) => Buffer.from(decoder.write(part));
}

/** The bytes, or the first character that the encoding does not have. */
export function encodeText(text: string, encoding: string): Buffer | { lacking: string } {
  const bytes = encode(text, encoding);
  if (encoding === utf8) return bytes;
  const back = iconv.decode(bytes, encoding, { stripBOM: false });
  if (back === text) return bytes;
  let at = 0;
  while (back[at] === text[at]) at++;
  return { lacking: String.fromCodePoint(text.codePointAt(at) ?? 0xfffd) };
}

function encode(text: string, encoding: string): Buffer {
  return iconv.encode(text, encoding, { addBOM: false });
}

/** Completes “the file …” for the model, when its text is not exact. */
export function whyInexact({ encoding }: Pick<DecodedText, "encoding">): string {
  return encoding === utf8
    ? "is not UTF-8, and no other known encoding is declared for it (the user can set charset in .editorconfig, as in charset = windows-1252)"
    : `has bytes that are not standard ${encoding}`;
}
