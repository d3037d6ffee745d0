import { bytesToHex } from "@noble/hashes/utils.js";
import type { Connection } from "./connection.ts";
import type { Link } from "./link.ts";
import { linkProblem } from "./problems.ts";
import { maxAttachmentBytes, type UploadProgress, uploadChunkBytes } from "./protocol.gen.ts";
import { SendWindow } from "./window.ts";

export interface UploadOptions {
  signal?: AbortSignal;
  onProgress?(receivedBytes: number): void;
}

/** Checks a file against the limit, and returns the hash under which it is uploaded. */
export async function hashForUpload(link: Link, name: string, bytes: Uint8Array): Promise<string> {
  if (bytes.length > maxAttachmentBytes) {
    throw linkProblem("attachment_too_large", { name, limit: maxAttachmentBytes >> 20 });
  }
  return bytesToHex(await link.platform.sha256(bytes));
}

/** Sends a file to the host. After a drop it goes on from what the host has. */
export function upload(
  link: Link,
  hash: string,
  bytes: Uint8Array,
  options: UploadOptions = {},
): Promise<void> {
  let attempts = 0;
  const sendRest = async (connection: Connection) => {
    const size = bytes.length;
    const window = new SendWindow(connection.channel.roundTripMillis);
    let next = 0;
    const hear = ({ received }: UploadProgress) => {
      next = Math.max(next, received);
      options.onProgress?.(received);
    };
    // The host rarely has any of a new file, so only a repeat asks before it sends.
    if (attempts++ > 0 || size === 0) hear(await connection.request("upload", { hash, size, offset: 0 }));
    while (next < size) {
      options.signal?.throwIfAborted();
      const offset = next;
      next += uploadChunkBytes;
      const chunk = bytes.subarray(offset, next);
      await window.add(chunk.length, connection.request("upload", { hash, size, offset }, chunk).then(hear));
    }
    await window.drain();
  };
  return link.persist(sendRest, options.signal);
}
