import { gcm } from "@noble/ciphers/aes.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { sha256 } from "@noble/hashes/sha2.js";
import type { Link } from "./link.ts";
import { type Aead, isLoopback, type Platform } from "./platform.ts";

type Bytes = Uint8Array<ArrayBuffer>;

// A page on a plain-HTTP LAN address has no WebCrypto.
const subtle: SubtleCrypto | undefined = globalThis.crypto.subtle;

function nativeAead(native: SubtleCrypto, key: Uint8Array): Aead {
  const imported = native.importKey("raw", key as Bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
  const run = (operation: "encrypt" | "decrypt") => async (nonce: Uint8Array, text: Uint8Array) =>
    new Uint8Array(
      await native[operation]({ name: "AES-GCM", iv: nonce as Bytes }, await imported, text as Bytes),
    );
  return { seal: run("encrypt"), open: run("decrypt") };
}

function scriptAead(key: Uint8Array): Aead {
  return {
    seal: (nonce, plaintext) => gcm(key, nonce).encrypt(plaintext),
    open: (nonce, ciphertext) => gcm(key, nonce).decrypt(ciphertext),
  };
}

export const browserPlatform: Platform = {
  openSocket(url, subprotocol, events) {
    const socket = new WebSocket(url, subprotocol);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => events.frame(new Uint8Array(data as ArrayBuffer));
    socket.onclose = ({ code, reason }) => events.close(code, reason);
    return { send: (frame) => socket.send(frame as Bytes), destroy: () => socket.close() };
  },

  canDial({ url }) {
    // From a public page, loopback is the phone itself, and trying it raises a permission prompt.
    if (isLoopback(url)) return isLoopback(location.href);
    return location.protocol === "http:" || url.startsWith("https:");
  },

  aead: (key) => (subtle ? nativeAead(subtle, key) : scriptAead(key)),

  x25519: x25519.scalarMult,

  sha256: async (bytes) =>
    subtle ? new Uint8Array(await subtle.digest("SHA-256", bytes as Bytes)) : sha256(bytes),
};

/** Has the link check itself when the page comes back or the network changes. */
export function wakeOnBrowserEvents(link: Link): void {
  const wake = () => {
    if (document.visibilityState === "visible") link.wake();
  };
  document.addEventListener("visibilitychange", wake);
  for (const event of ["online", "offline", "pageshow"]) addEventListener(event, wake);
}
