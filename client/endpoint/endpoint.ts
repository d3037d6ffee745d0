import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Link } from "../link/link.ts";
import { type Language, problemOf } from "../link/problems.ts";
import { type HTTPRequest, maxStreamRequestBytes } from "../link/protocol.gen.ts";
import { flushStreams, openStream } from "../link/stream.ts";
import { sendFailure } from "./failures.ts";
import { Guard, isLoopback } from "./guard.ts";
import { endpointProblem } from "./problems.ts";

export const defaultListen = "127.0.0.1:11435";
/** Is in every answer, so that a second window can tell an endpoint from another program on the port. */
export const markHeader = "x-myai-endpoint";

/** The host picks among the other headers. These are for this machine alone. */
const privateHeaders = ["authorization", "x-api-key", "cookie", "proxy-authorization"];
/** Longer than clients keep an idle connection, so none sends a request into one that is closing. */
const keepAliveMillis = 120_000;
/** These mean "every address" to a server, and nothing to a client on Windows or on another machine. */
const loopbackOfWildcard: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export interface EndpointOptions {
  /** HOST:PORT, or a port of loopback. */
  listen: string;
  /** Programs must then give it as their API key. */
  key?: string;
  language: Language;
}

/** A port that behaves as the host's model server. The host decides what is carried, and this side who may ask. */
export class Endpoint {
  private readonly server: Server;
  /** One for each request that is being served. */
  private readonly hangUps = new Set<AbortController>();

  private constructor(
    private readonly link: Link,
    private readonly guard: Guard,
    private readonly language: Language,
  ) {
    this.server = createServer({ keepAliveTimeout: keepAliveMillis }, (request, response) =>
      this.serve(request, response),
    );
  }

  /** Throws a problem for an address or a key that cannot be used. The link need not be up. */
  static async open(link: Link, { listen, key, language }: EndpointOptions): Promise<Endpoint> {
    const { host, port } = parseListen(listen);
    if (key !== undefined && !/^[!-~]+$/.test(key)) throw endpointProblem("key_invalid");
    const cannotListen = ({ code, message }: NodeJS.ErrnoException): never => {
      throw code === "EADDRINUSE"
        ? endpointProblem("listen_in_use", { address: listen })
        : endpointProblem("listen_failed", { address: listen, detail: code ?? message });
    };
    const { address } = await lookup(host).catch(cannotListen);
    const isExposed = !isLoopback(address);
    if (isExposed && key === undefined) throw endpointProblem("listen_needs_key", { address: listen });
    const endpoint = new Endpoint(link, new Guard(key, isExposed ? host : undefined), language);
    await once(endpoint.server.listen(port, address), "listening").catch(cannotListen);
    return endpoint;
  }

  /** Whether other machines can reach the port. */
  get isExposed(): boolean {
    return !isLoopback((this.server.address() as AddressInfo).address);
  }

  /** Where programs on this machine reach the port. */
  get url(): string {
    const { address, port } = this.server.address() as AddressInfo;
    const host = loopbackOfWildcard[address] ?? address;
    return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  }

  /** Hangs up on every program, which stops the model. */
  async close(): Promise<void> {
    const closed = once(this.server.close(), "close");
    this.server.closeAllConnections();
    // Responses learn of their sockets' end only after the server does.
    for (const hungUp of this.hangUps) hungUp.abort();
    await closed;
    await flushStreams(this.link);
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?");
    const { origin, "access-control-request-headers": wantedHeaders = "" } = request.headers;
    const hungUp = new AbortController();
    this.hangUps.add(hungUp);
    response.setHeader(markHeader, "1").on("close", () => {
      this.hangUps.delete(hungUp);
      hungUp.abort();
    });
    try {
      this.guard.checkCaller(request.headers);
      if (origin) response.setHeader("access-control-allow-origin", origin).setHeader("vary", "origin");
      // A browser asks this first, and without the key.
      if (request.method === "OPTIONS") {
        response.writeHead(204, { "access-control-allow-headers": wantedHeaders }).end();
        return;
      }
      this.guard.checkKey(request.headers);
      const http = { method: request.method ?? "", path, headers: sharedHeaders(request) };
      await this.pass(http, await readBody(request), response, hungUp.signal);
    } catch (error) {
      if (!hungUp.signal.aborted) sendFailure(response, path, problemOf(error), this.language);
    }
  }

  private async pass(
    http: HTTPRequest,
    body: Buffer,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    for await (const { head, data } of openStream(this.link, { kind: "http", http }, body, signal)) {
      if (head) response.writeHead(head.status, head.headers);
      if (data.length === 0) response.flushHeaders();
      else if (!response.write(data)) await once(response, "drain", { signal });
    }
    response.end();
  }
}

function parseListen(listen: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:(?:\[(.+)\]|([^:]*)):)?(\d{1,5})$/.exec(listen) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw endpointProblem("listen_invalid", { address: listen });
  // As in the host's own --listen, ":PORT" means every interface.
  return { host: (bracketed ?? plain ?? "127.0.0.1") || "0.0.0.0", port: Number(port) };
}

function sharedHeaders({ headers }: IncomingMessage): Record<string, string> {
  const shared = Object.entries(headers).filter(([name]) => !privateHeaders.includes(name));
  return Object.fromEntries(shared.map(([name, value]) => [name, String(value)]));
}

/** It keeps no more than it takes to be over the limit. The host refuses that at once, or refuses the path. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = () => {
      request.off("data", keep);
      resolve(Buffer.concat(chunks.splice(0)));
    };
    const keep = (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxStreamRequestBytes) finish();
    };
    request.on("data", keep).on("end", finish).on("error", reject);
  });
}
