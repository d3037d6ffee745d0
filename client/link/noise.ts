// The initiator's side of Noise_IK_25519_AESGCM_SHA256 (noiseprotocol.org, revision 34):
//   <- s
//   ...
//   -> e, es, s, ss
//   <- e, ee, se
import { gcm } from "@noble/ciphers/aes.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Aead, X25519 } from "./platform.ts";

export const maxFrameBytes = 65535;
export const tagBytes = 16;
const keyBytes = 32;
/** A secret key times this point is its public key. */
const basePoint = Uint8Array.from({ length: keyBytes }, (_, at) => (at === 0 ? 9 : 0));
const empty = new Uint8Array();

function nonce(counter: number): Uint8Array {
  const bytes = new Uint8Array(12);
  new DataView(bytes.buffer).setBigUint64(4, BigInt(counter));
  return bytes;
}

/** One direction of a connection. The counter makes a frame valid at one position only. */
export class CipherState {
  private counter = 0;

  constructor(private readonly aead: Aead) {}

  seal(plaintext: Uint8Array) {
    return this.aead.seal(nonce(this.counter++), plaintext);
  }

  open(ciphertext: Uint8Array) {
    return this.aead.open(nonce(this.counter++), ciphertext);
  }
}

/** Good for one handshake: `write`, then `read`. */
export class Handshake {
  private hash: Uint8Array = new Uint8Array(keyBytes);
  private chainingKey: Uint8Array;

  constructor(
    private readonly x25519: X25519,
    prologue: Uint8Array,
    private readonly secretKey: Uint8Array,
    private readonly hostKey: Uint8Array,
    private readonly ephemeralKey: Uint8Array = randomBytes(keyBytes),
  ) {
    this.hash.set(utf8ToBytes("Noise_IK_25519_AESGCM_SHA256"));
    this.chainingKey = this.hash;
    this.mixHash(prologue);
    this.mixHash(hostKey);
  }

  write(payload: Uint8Array = empty): Uint8Array {
    const ephemeral = this.x25519(this.ephemeralKey, basePoint);
    this.mixHash(ephemeral);
    const identity = this.seal(
      this.mixKey(this.ephemeralKey, this.hostKey),
      this.x25519(this.secretKey, basePoint),
    );
    return concatBytes(ephemeral, identity, this.seal(this.mixKey(this.secretKey, this.hostKey), payload));
  }

  /** Returns the transport keys. Throws unless the reply comes from the holder of the host's key. */
  read(reply: Uint8Array): { sendKey: Uint8Array; receiveKey: Uint8Array } {
    const hostEphemeral = reply.subarray(0, keyBytes);
    this.mixHash(hostEphemeral);
    this.mixKey(this.ephemeralKey, hostEphemeral);
    gcm(this.mixKey(this.secretKey, hostEphemeral), nonce(0), this.hash).decrypt(reply.subarray(keyBytes));
    const [sendKey, receiveKey] = this.derive(empty);
    return { sendKey, receiveKey };
  }

  private mixHash(data: Uint8Array): void {
    this.hash = sha256(concatBytes(this.hash, data));
  }

  /** Returns the next cipher key. In IK each of them seals one text at most, so its nonce is zero. */
  private mixKey(secretKey: Uint8Array, publicKey: Uint8Array): Uint8Array {
    const [chainingKey, key] = this.derive(this.x25519(secretKey, publicKey));
    this.chainingKey = chainingKey;
    return key;
  }

  private derive(material: Uint8Array): [Uint8Array, Uint8Array] {
    const keys = hkdf(sha256, material, this.chainingKey, empty, 2 * keyBytes);
    return [keys.slice(0, keyBytes), keys.slice(keyBytes)];
  }

  private seal(key: Uint8Array, plaintext: Uint8Array): Uint8Array {
    const ciphertext = gcm(key, nonce(0), this.hash).encrypt(plaintext);
    this.mixHash(ciphertext);
    return ciphertext;
  }
}
