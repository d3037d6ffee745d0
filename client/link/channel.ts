import { utf8ToBytes } from "@noble/hashes/utils.js";
import { toBase64Url } from "./bytes.ts";
import { CipherState, Handshake, maxFrameBytes, tagBytes } from "./noise.ts";
import type { Platform, Socket } from "./platform.ts";
import { linkProblem, ProblemError } from "./problems.ts";
import { maxHostMessageBytes, type Route } from "./protocol.gen.ts";

const protocolVersion = 3;
export const subprotocol = `myai-relay.v${protocolVersion}`;

const handshakeMillis = 10_000;
const closeWrongVersion = 4001;
const closeWrongHost = 4002;

/** The first byte of a frame says whether its message goes on in the next. */
const lastFrame = 0;
const moreFrames = 1;
const framePayloadBytes = maxFrameBytes - tagBytes - 1;
/** What a piece of a message counts for at least, so that endless tiny frames reach the limit too. */
const minPieceBytes = 256;

export interface Keys {
  secretKey: Uint8Array;
  hostKey: Uint8Array;
}

export interface ChannelListener {
  /** Some authentic frame arrived, whole message or not. */
  heard(): void;
  message(bytes: Uint8Array): void;
  closed(): void;
}

/** An encrypted WebSocket that carries whole messages. One bad frame closes it. */
export class Channel {
  listener?: ChannelListener;
  /** How long opening took: one round trip, and those of TCP and TLS. */
  roundTripMillis = 0;
  isClosed = false;
  /** Settles when the host has proved who it is, or has failed to. */
  readonly opened: Promise<void>;

  private socket?: Socket;
  private ciphers?: { send: CipherState; receive: CipherState };
  private failHandshake: (error: ProblemError) => void = () => {};
  private pieces: Uint8Array[] = [];
  private piecesBytes = 0;
  // WebCrypto answers out of order, so each direction is a chain of promises.
  private sending = Promise.resolve();
  private receiving = Promise.resolve();

  constructor(
    platform: Platform,
    readonly route: Route,
    keys: Keys,
  ) {
    const timer = setTimeout(() => this.close(), handshakeMillis);
    this.opened = new Promise<void>((resolve, reject) => {
      this.failHandshake = reject;
      this.connect(platform, keys, resolve);
    })
      .catch((error: unknown) => {
        throw error instanceof ProblemError ? error : linkProblem("unreachable");
      })
      .finally(() => clearTimeout(timer));
  }

  send(message: Uint8Array): void {
    this.sending = this.sending.then(() => this.sendFrames(message)).catch(() => this.close());
  }

  close(handshakeError = linkProblem("unreachable")): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.socket?.destroy();
    this.failHandshake(handshakeError);
    this.listener?.closed();
  }

  private connect(platform: Platform, { secretKey, hostKey }: Keys, opened: () => void): void {
    const handshake = new Handshake(platform.x25519, utf8ToBytes(subprotocol), secretKey, hostKey);
    const url = socketUrl(this.route, handshake.write());
    const sentAt = performance.now();
    const finishHandshake = (reply: Uint8Array) => {
      this.roundTripMillis = performance.now() - sentAt;
      const { sendKey, receiveKey } = handshake.read(reply);
      this.ciphers = {
        send: new CipherState(platform.aead(sendKey)),
        receive: new CipherState(platform.aead(receiveKey)),
      };
      opened();
    };
    this.socket = platform.openSocket(url, subprotocol, {
      frame: (frame) =>
        this.inOrder(() => (this.ciphers ? this.receiveFrame(frame) : finishHandshake(frame))),
      close: (code, reason) => this.inOrder(() => this.close(explainClose(code, reason))),
    });
  }

  private inOrder(step: () => void | Promise<void>): void {
    this.receiving = this.receiving
      .then(() => (this.isClosed ? undefined : step()))
      .catch(() => this.close());
  }

  private async sendFrames(message: Uint8Array): Promise<void> {
    for (
      let start = 0;
      start < message.length && this.ciphers && !this.isClosed;
      start += framePayloadBytes
    ) {
      const piece = message.subarray(start, start + framePayloadBytes);
      const frame = new Uint8Array(1 + piece.length);
      frame[0] = start + piece.length < message.length ? moreFrames : lastFrame;
      frame.set(piece, 1);
      this.socket?.send(await this.ciphers.send.seal(frame));
    }
  }

  private async receiveFrame(sealed: Uint8Array): Promise<void> {
    const frame = await this.ciphers?.receive.open(sealed);
    if (!frame || this.isClosed) return;
    if (frame.length < 2 || (frame[0] !== lastFrame && frame[0] !== moreFrames)) return this.close();
    if (this.pieces.length === 0) this.piecesBytes = 0;
    this.piecesBytes += Math.max(frame.length - 1, minPieceBytes);
    if (this.piecesBytes > maxHostMessageBytes) return this.close();
    this.listener?.heard();
    this.pieces.push(frame.subarray(1));
    if (frame[0] === lastFrame) this.listener?.message(join(this.pieces.splice(0)));
  }
}

/** The first handshake message travels in the address, which saves a round trip. */
function socketUrl({ url }: Route, initiation: Uint8Array): string {
  return `${url.replace(/^http/, "ws")}/ws?i=${toBase64Url(initiation)}`;
}

function join(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let position = 0;
  for (const piece of pieces) {
    whole.set(piece, position);
    position += piece.length;
  }
  return whole;
}

/** Close codes are not authenticated. They choose the wording of an error, and nothing else. */
function explainClose(code: number, reason: string): ProblemError {
  if (code === closeWrongHost) return linkProblem("wrong_host");
  if (code !== closeWrongVersion) return linkProblem("unreachable");
  return linkProblem(Number(reason) > protocolVersion ? "update_client" : "update_host");
}
