import { randomBytes } from "@noble/hashes/utils.js";

export function toBase64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

export function fromBase64Url(text: string): Uint8Array {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
}

/** An unguessable name for a conversation, a message or a workspace instance. */
export function randomId(): string {
  return toBase64Url(randomBytes(12));
}
