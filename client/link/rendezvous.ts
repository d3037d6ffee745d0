/** Reads the records that package relay/rendezvous publishes, which describes their format. */

import { gcm } from "@noble/ciphers/aes.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { fromBase64Url } from "./bytes.ts";
import type { Fetch } from "./platform.ts";
import type { Route } from "./protocol.gen.ts";

const KEY_INFO = utf8ToBytes("myai-relay rendezvous 1 key");
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
/** Bounds what is read of a topic. The host's own records fill a small part of it. */
const MAX_TOPIC_BYTES = 1 << 20;
const LOOKUP_TIMEOUT_MS = 6000;

export interface RouteRecord {
  routes: Route[];
  /** When the routes last changed, in the host's Unix milliseconds. */
  at: number;
}

/**
 * Returns the newest record that the host sealed for this device, if it is newer than `newerThan`.
 * It never rejects: a rendezvous that is unreachable, or holds nothing genuine, gives undefined.
 */
export async function lookUpRoutes(
  topicUrl: string,
  deviceSecretKey: Uint8Array,
  hostKey: Uint8Array,
  newerThan: number,
  signal: AbortSignal,
  get: Fetch = fetch,
): Promise<RouteRecord | undefined> {
  if (signal.aborted) return undefined;
  const lookup = new AbortController();
  const giveUp = () => lookup.abort();
  const timer = setTimeout(giveUp, LOOKUP_TIMEOUT_MS);
  signal.addEventListener("abort", giveUp);
  const messages = await readTopic(get, topicUrl, lookup.signal).catch(() => "");
  signal.removeEventListener("abort", giveUp);
  clearTimeout(timer);

  const secret = x25519.getSharedSecret(deviceSecretKey, hostKey);
  const key = hkdf(sha256, secret, undefined, KEY_INFO, KEY_BYTES);
  let newest: RouteRecord | undefined;
  for (const line of messages.split("\n")) {
    const record = openRecord(line, key);
    if (record && record.at > (newest?.at ?? newerThan)) newest = record;
  }
  return newest;
}

/** Returns the topic's cached messages, one JSON object to a line. */
async function readTopic(get: Fetch, topicUrl: string, signal: AbortSignal): Promise<string> {
  const response = await get(`${topicUrl}/json?poll=1`, {
    signal,
    cache: "no-store",
    credentials: "omit",
    redirect: "error",
    referrerPolicy: "no-referrer",
  });
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  while (reader && text.length < MAX_TOPIC_BYTES) {
    const { done, value } = await reader.read();
    if (done) break;
    text += decoder.decode(value, { stream: true });
  }
  await reader?.cancel();
  return text;
}

/** Whoever learns a topic can post to it, so anything that does not decrypt is passed over. */
function openRecord(line: string, key: Uint8Array): RouteRecord | undefined {
  try {
    const { message } = JSON.parse(line) as { message: string };
    const sealed = fromBase64Url(message);
    const plain = gcm(key, sealed.subarray(0, NONCE_BYTES)).decrypt(sealed.subarray(NONCE_BYTES));
    return JSON.parse(new TextDecoder().decode(plain)) as RouteRecord;
  } catch {
    return undefined;
  }
}
