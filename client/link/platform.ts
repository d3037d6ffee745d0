import type { Route } from "./protocol.gen.ts";

/** AES-256-GCM under one key. `open` throws if the text is not authentic. */
export interface Aead {
  seal(nonce: Uint8Array, plaintext: Uint8Array): Uint8Array | Promise<Uint8Array>;
  open(nonce: Uint8Array, ciphertext: Uint8Array): Uint8Array | Promise<Uint8Array>;
}

/** Diffie-Hellman on Curve25519. It throws for a public key of low order. */
export type X25519 = (secretKey: Uint8Array, publicKey: Uint8Array) => Uint8Array;

export interface SocketEvents {
  frame(bytes: Uint8Array): void;
  /** Also stands for a failure to connect. */
  close(code: number, reason: string): void;
}

export interface Socket {
  send(frame: Uint8Array): void;
  /** Drops the connection without waiting for the other side. */
  destroy(): void;
}

export type Fetch = (url: string, options: RequestInit) => Promise<Response>;

/** What Node and browsers do differently. */
export interface Platform {
  openSocket(url: string, subprotocol: string, events: SocketEvents): Socket;
  /** Takes the place of the global one. */
  fetch?: Fetch;
  canDial(route: Route): boolean;
  aead(key: Uint8Array): Aead;
  x25519: X25519;
  sha256(bytes: Uint8Array): Promise<Uint8Array>;
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
