// The one way out of the sandbox's network: an HTTP proxy that learns each host's name before any lookup.
import { promises as dns } from "node:dns";
import { EventEmitter, once } from "node:events";
import {
  type ClientRequest,
  createServer,
  type IncomingMessage,
  request,
  type ServerResponse,
} from "node:http";
import { type AddressInfo, BlockList, connect, isIP, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { type Duplex, pipeline } from "node:stream";
import { getProxyForUrl } from "proxy-from-env";
import { isGuarded } from "../access/hosts.ts";

/** Decides on `name`, or on `name:port` for a port that is not the web's. */
export type Admit = (host: string) => Promise<boolean>;

const maxConnections = 512;

class Refusal extends Error {}

export class HostProxy {
  // A request waits for as long as the user takes to answer.
  private readonly server = createServer({ requestTimeout: 0 });
  private readonly sockets = new Set<Duplex>();

  constructor(private readonly admit: Admit) {
    this.server.maxConnections = maxConnections;
    this.server.on("connection", (socket) => this.track(socket));
    this.server.on("connect", (asked, client, head) => void this.tunnel(asked, client, head));
    this.server.on("request", (asked, reply) => void this.forward(asked, reply));
  }

  /** Listens on a Unix socket, or else on a loopback port, which it returns. */
  async serve(path?: string): Promise<number> {
    await once(this.server.listen(path ? { path } : { host: "127.0.0.1", port: 0 }).unref(), "listening");
    return path ? 0 : (this.server.address() as AddressInfo).port;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private track<S extends Duplex>(socket: S): S {
    this.sockets.add(socket);
    return socket.on("error", () => {}).once("close", () => this.sockets.delete(socket));
  }

  private async tunnel({ url }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    try {
      const remote = await this.dial(new URL(`https://${url}`));
      client.write("HTTP/1.1 200 Connected\r\n\r\n");
      remote.write(head);
      pipeline(client, remote, client, () => {});
    } catch (error) {
      const { status, text } = describe(error);
      client.end(
        `HTTP/1.1 ${status} ${status === 403 ? "Blocked by the sandbox" : "Bad Gateway"}\r\n\r\n${text}`,
      );
    }
  }

  private async forward(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    try {
      const url = new URL(asked.url ?? "");
      if (url.protocol !== "http:") throw new Error("only http: can be forwarded");
      const remote = await this.dial(url);
      const { "proxy-connection": _, ...headers } = asked.headers;
      const onward = request(url, {
        method: asked.method,
        headers: { ...headers, host: url.host, connection: "close" },
        createConnection: () => remote,
      });
      pipeline(asked, onward, () => {});
      const [answer] = (await once(onward, "response")) as [IncomingMessage];
      pipeline(answer, reply.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
    } catch (error) {
      const { status, text } = describe(error);
      reply.writeHead(status).end(text);
    }
  }

  private async dial(url: URL): Promise<Socket> {
    const name = url.hostname.replace(/^\[|\]$|\.$/g, "");
    const port = Number(url.port || (url.protocol === "http:" ? 80 : 443));
    if (!/^[\w.:-]{1,253}$/.test(name)) throw new Error("that is no host name");
    const asked = name === "localhost" ? `localhost:${port}` : hostLabel(name, port);
    await this.check(asked);
    const upstream = asked.startsWith("localhost:") ? "" : getProxyForUrl(url.href);
    if (upstream) return this.dialThrough(upstream, url.hostname, port);
    // The addresses that were judged are the ones that are dialled.
    const addresses = await dns.lookup(name, { all: true });
    for (const label of new Set(addresses.map(({ address }) => hostLabel(address, port))))
      if (label !== asked && isGuarded(label)) await this.check(label);
    const lookup = (_name: string, _options: unknown, done: (error: null, all: typeof addresses) => void) =>
      done(null, addresses);
    const remote = this.track(
      connect({ host: name, port, lookup, autoSelectFamily: true, allowHalfOpen: true }),
    );
    await once(remote, "connect");
    return remote;
  }

  /** The user's own proxy, where the machine has one. */
  private async dialThrough(upstream: string, host: string, port: number): Promise<Socket> {
    const { HttpsProxyAgent } = await import("https-proxy-agent");
    const agent = new HttpsProxyAgent(upstream);
    const carrier = new EventEmitter() as ClientRequest;
    const remote = this.track(await agent.connect(carrier, { host, port, secureEndpoint: false }));
    if (!remote.writable) throw new Error("this machine's proxy refused");
    return remote;
  }

  private async check(host: string): Promise<void> {
    if (!(await this.admit(host))) throw new Refusal(`The sandbox blocked the connection to ${host}.`);
  }
}

/** Every address of this machine is called localhost, so that no other name hides one. */
function hostLabel(name: string, port: number): string {
  if (isIP(name) && isOwnAddress(name)) return `localhost:${port}`;
  const host = isIP(name) === 6 ? `[${name}]` : name;
  return port === 80 || port === 443 ? host : `${host}:${port}`;
}

function isOwnAddress(address: string): boolean {
  const own = new BlockList();
  own.addSubnet("127.0.0.0", 8);
  own.addSubnet("0.0.0.0", 8);
  own.addSubnet("::", 127, "ipv6");
  for (const each of Object.values(networkInterfaces()).flat())
    if (each) own.addAddress(each.address, each.family === "IPv6" ? "ipv6" : "ipv4");
  return own.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");
}

function describe(error: unknown): { status: number; text: string } {
  const { message } = error as Error;
  if (error instanceof Refusal) return { status: 403, text: `${message}\n` };
  return { status: 502, text: `The sandbox's proxy could not connect: ${message}\n` };
}
