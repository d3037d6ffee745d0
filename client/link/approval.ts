import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Approval } from "./protocol.gen.ts";

/** Binds a relayed decision to one call and to all that its approval showed. */
export function approvalHash(call: string, approval: Approval): string {
  const hash = sha256.create();
  for (const field of [
    call,
    approval.tool,
    approval.reason,
    approval.path,
    approval.command,
    approval.diff,
  ]) {
    hash.update(sha256(utf8ToBytes(field ?? "")));
  }
  return bytesToHex(hash.digest());
}
