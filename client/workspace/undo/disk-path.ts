// A file's name need not be UTF-8. In such a name, each byte from 0x80 up is held as a lone surrogate,
// which no real name contains and which JSON keeps.

import { isUtf8 } from "node:buffer";
import type { Boundary } from "../access/boundary.ts";

const escapeBase = 0xdc00;
const escaped = /([\udc80-\udcff])/u;

export function nameFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 0x80 ? byte : escapeBase + byte)));
}

export function isUtf8Path(path: string): boolean {
  return !escaped.test(path);
}

/** The path as the file system's functions take it. */
export function onDisk(path: string): string | Buffer {
  if (isUtf8Path(path)) return path;
  const parts = path.split(escaped);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - escapeBase) : Buffer.from(part))),
  );
}

/** The path for people, with such bytes read as Latin-1. */
export function shownPath(boundary: Boundary, path: string): string {
  return boundary
    .locate(path)
    .shown.replace(new RegExp(escaped, "gu"), (char) => String.fromCharCode(char.charCodeAt(0) - escapeBase));
}
