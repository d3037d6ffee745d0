import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Channel } from "./channel.ts";
import { linkProblem, ProblemError } from "./problems.ts";
import { type Envelope, type Methods, maxRequestBytes } from "./protocol.gen.ts";

export type Params<M extends keyof Methods> = Methods[M]["params"];
export type Result<M extends keyof Methods> = Methods[M]["result"];

export interface Delta {
  stream: number;
  text: string;
}

export interface ConnectionListener {
  push(name: string, data: unknown): void;
  delta(delta: Delta): void;
}

interface Pending {
  bytes: number;
  resolve(result: unknown): void;
  reject(error: ProblemError): void;
}

const decoder = new TextDecoder();

/** Requests, replies and pushes on one channel. */
export class Connection {
  /** When the last frame arrived, by `performance.now`. */
  heardAt = performance.now();
  readonly closed: Promise<void>;
  isClosed = false;

  private readonly pending = new Map<number, Pending>();
  private lastId = 0;

  constructor(
    readonly channel: Channel,
    private readonly listener: ConnectionListener,
  ) {
    this.closed = new Promise((resolve) => {
      channel.listener = {
        heard: () => {
          this.heardAt = performance.now();
        },
        message: (bytes) => this.receive(JSON.parse(decoder.decode(bytes))),
        closed: () => {
          this.isClosed = true;
          for (const request of this.pending.values()) request.reject(linkProblem("dropped"));
          resolve();
        },
      };
      // The channel may have closed since its handshake, with nobody listening.
      if (channel.isClosed) channel.listener.closed();
    });
  }

  /** The size of the largest request that has no reply yet. */
  get largestPendingBytes(): number {
    return Math.max(0, ...Array.from(this.pending.values(), ({ bytes }) => bytes));
  }

  request<M extends keyof Methods>(method: M, params: Params<M>, body?: Uint8Array): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw linkProblem("dropped");
      const id = ++this.lastId;
      const bytes = this.send({ id, method, data: params }, body);
      this.pending.set(id, { bytes, resolve: resolve as Pending["resolve"], reject });
    });
  }

  notify<M extends keyof Methods>(method: M, params: Params<M>): void {
    this.send({ method, data: params });
  }

  close(): void {
    this.channel.close();
  }

  private send(envelope: Envelope, body?: Uint8Array): number {
    const text = utf8ToBytes(JSON.stringify(envelope));
    const message = body ? concatBytes(text, Uint8Array.of(0), body) : text;
    if (message.length > maxRequestBytes) {
      throw linkProblem("request_too_large", { limit: maxRequestBytes >> 20 });
    }
    this.channel.send(message);
    return message.length;
  }

  private receive(message: Envelope | [number, string]): void {
    if (Array.isArray(message)) {
      this.listener.delta({ stream: message[0], text: message[1] });
    } else if (message.push) {
      this.listener.push(message.push, message.data);
    } else if (message.id) {
      const request = this.pending.get(message.id);
      this.pending.delete(message.id);
      if (message.error) request?.reject(new ProblemError(message.error));
      else request?.resolve(message.data);
    }
  }
}
