import { bytesToHex } from "@noble/hashes/utils.js";
import type { Connection } from "./connection.ts";
import type { Link } from "./link.ts";
import { linkProblem } from "./problems.ts";
import { maxAttachmentBytes, uploadChunkBytes } from "./protocol.gen.ts";

/** How many chunks may be on their way. Chat waits behind no more than these. */
const windowChunks = 4;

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
  const sendRest = async (connection: Connection) => {
    const size = bytes.length;
    let { received: next } = await connection.request("upload", { hash, size, offset: 0 });
    const sendChunks = async () => {
      while (next < size) {
        options.signal?.throwIfAborted();
        const offset = next;
        next += uploadChunkBytes;
        const { received } = await connection.request(
          "upload",
          { hash, size, offset },
          bytes.subarray(offset, next),
        );
        options.onProgress?.(received);
      }
    };
    await Promise.all(Array.from({ length: windowChunks }, sendChunks));
  };
  return link.persist(sendRest, options.signal);
}
