import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";

export const byteOrderMark = "\uFEFF";

export function hashOf(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest("hex");
}

/** As git and ripgrep judge it. UTF-16 counts as binary. */
export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, 8000).includes(0);
}

/** Whether the bytes can be turned into a string and back without loss. */
export function isText(bytes: Buffer): boolean {
  return !isBinary(bytes) && isUtf8(bytes);
}

export function withoutMark(text: string): string {
  return text.startsWith(byteOrderMark) ? text.slice(1) : text;
}

export function withLineFeeds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The start of a text, within `maxBytes` and ending on a whole character. */
export function firstBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** How many items two sequences share at their start, and then at their end. */
export function commonEnds<T>(a: ArrayLike<T>, b: ArrayLike<T>): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < shorter - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}
