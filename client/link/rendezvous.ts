/** Reads the records that package relay/rendezvous publishes, which describes their format. */

import { gcm } from "@noble/ciphers/aes.js";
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
/** ntfy.sh gives an IP address 60 requests and then one every five seconds, which all of its devices share. */
const MIN_GAP_MS = 5000;
const MAX_GAP_MS = 120_000;
/** The silence after a 429, which doubles each time. ntfy.sh bans an address that insists. */
const MIN_SILENCE_MS = 60_000;
const MAX_SILENCE_MS = 3_600_000;

export interface RouteRecord {
  routes: Route[];
  /** When the routes last changed, in the host's Unix milliseconds. */
  at: number;
}

/** Decides when a device may ask the rendezvous. The longer its host has been away, the less often it asks. */
export class LookUpPace {
  private firstAskedAt?: number;
  private askedAt = Number.NEGATIVE_INFINITY;
  private silentUntil = Number.NEGATIVE_INFINITY;
  private refusals = 0;
  private hurried = false;

  /** Whether to ask now. A yes counts as having asked. */
  takeTurn(): boolean {
    const now = performance.now();
    const away = this.hurried ? 0 : this.askedAt - (this.firstAskedAt ?? now);
    const gap = Math.min(Math.max(away / 2, MIN_GAP_MS), MAX_GAP_MS);
    if (now < this.silentUntil || now < this.askedAt + gap) return false;
    this.firstAskedAt ??= now;
    this.askedAt = now;
    this.hurried = false;
    return true;
  }

  /** Someone is waiting, or the network has changed, so the next question comes early. A silence still holds. */
  hurry(): void {
    this.hurried = true;
  }

  hostFound(): void {
    this.firstAskedAt = undefined;
  }

  /** Fetches as `get` does, and takes note of a refusal. */
  watching(get: Fetch = fetch): Fetch {
    return async (url, options) => {
      const response = await get(url, options);
      if (response.ok) this.refusals = 0;
      if (response.status !== 429) return response;
      const wanted = 1000 * Number(response.headers.get("retry-after")) || 0;
      const silence = Math.max(wanted, MIN_SILENCE_MS * 2 ** this.refusals++);
      this.silentUntil = performance.now() + Math.min(silence, MAX_SILENCE_MS);
      return response;
    };
  }
}

/**
 * Returns the newest record that the host sealed for this device, if it is newer than `newerThan`.
 * `sharedSecret` is the X25519 of the device's secret key and the host's key.
 * It never rejects: a rendezvous that is unreachable, or holds nothing genuine, gives undefined.
 */
export async function lookUpRoutes(
  topicUrl: string,
  sharedSecret: Uint8Array,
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

  const key = hkdf(sha256, sharedSecret, undefined, KEY_INFO, KEY_BYTES);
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
