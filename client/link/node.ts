import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createPrivateKey,
  createPublicKey,
  diffieHellman,
} from "node:crypto";
import type { Agent } from "node:http";
import WebSocket from "ws";
import { maxFrameBytes, tagBytes } from "./noise.ts";
import type { Platform, Socket, SocketEvents } from "./platform.ts";

export function openSocket(url: string, subprotocol: string, events: SocketEvents, agent?: Agent): Socket {
  const socket = new WebSocket(url, subprotocol, {
    agent,
    maxPayload: maxFrameBytes,
    perMessageDeflate: false,
    // Masking keeps chosen bytes off the wire. Ciphertext under fresh keys is
    // not chosen, and a zero mask lets ws skip a pass over every frame.
    generateMask: (mask) => mask.fill(0),
  });
  socket.on("message", (data) => events.frame(data as Buffer));
  socket.on("close", (code, reason) => events.close(code, reason.toString()));
  socket.on("error", () => {}); // "close" follows.
  return { send: (frame) => socket.send(frame), destroy: () => socket.terminate() };
}

/** What precedes a raw X25519 key in DER (RFC 8410). */
const secretKeyPrefix = Buffer.from("302e020100300506032b656e04220420", "hex");
const publicKeyPrefix = Buffer.from("302a300506032b656e032100", "hex");

export const nodePlatform: Platform = {
  openSocket,

  canDial: () => true,

  aead: (key) => ({
    seal(nonce, plaintext) {
      const cipher = createCipheriv("aes-256-gcm", key, nonce);
      return Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
    },
    open(nonce, ciphertext) {
      const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: tagBytes });
      decipher.setAuthTag(ciphertext.subarray(-tagBytes));
      const plaintext = decipher.update(ciphertext.subarray(0, -tagBytes));
      decipher.final();
      return plaintext;
    },
  }),

  x25519: (secretKey, publicKey) =>
    diffieHellman({
      privateKey: createPrivateKey({
        key: Buffer.concat([secretKeyPrefix, secretKey]),
        format: "der",
        type: "pkcs8",
      }),
      publicKey: createPublicKey({
        key: Buffer.concat([publicKeyPrefix, publicKey]),
        format: "der",
        type: "spki",
      }),
    }),

  sha256: async (bytes) => createHash("sha256").update(bytes).digest(),
};
