// Carries TCP connections between the machine's loopback and that of a sandbox's network.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { type Helper, startHelper } from "./helper.ts";
import { type Listener, listeners } from "./listeners.ts";

/** Where commands find the proxy. It lies above the ports that Linux hands out. */
export const proxyPort = 61080;

const maxPublishedPorts = 32;
const maxConnections = 128;

/** After one side has finished sending, socat would give the other only half a second. */
export const socatOptions = ["-t", "600"];

export class Ports {
  private readonly published = new Map<number, Promise<Server>>();
  private readonly admitted = new Map<number, Helper>();
  private readonly sockets = new Set<Socket>();

  /** `socat` starts that program in the network of the process `pid`. */
  constructor(
    private readonly pid: number,
    private readonly socat: string[],
  ) {}

  async publish(): Promise<Map<number, number>> {
    const inside = listeners(this.pid).filter(({ port }) => port !== proxyPort && !this.admitted.has(port));
    const wanted = new Map(inside.slice(0, maxPublishedPorts).map((listener) => [listener.port, listener]));
    for (const port of this.published.keys()) if (!wanted.has(port)) this.withdraw(port);
    for (const [port, listener] of wanted)
      if (!this.published.has(port)) this.published.set(port, this.listen(listener));
    const pairs = [...this.published].map(async ([port, server]) => {
      const address = (await server).address() as AddressInfo | null;
      return address ? [[port, address.port] as const] : [];
    });
    return new Map((await Promise.all(pairs)).flat());
  }

  /** The connections go through the proxy, which judges each one. */
  async admit(ports: number[]): Promise<void> {
    for (const [port, helper] of this.admitted) {
      if (ports.includes(port)) continue;
      this.admitted.delete(port);
      await helper.stop();
    }
    for (const port of ports.filter((each) => !this.admitted.has(each))) {
      const from = `TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr`;
      const to = `PROXY:127.0.0.1:localhost:${port},proxyport=${proxyPort}`;
      // It fails if a confined server has the port, which is then the one that is meant.
      const helper = await startHelper([...this.socat, "-d", "-d", ...socatOptions, from, to]).catch(
        () => {},
      );
      if (helper) this.admitted.set(port, helper);
    }
  }

  async close(): Promise<void> {
    for (const port of this.published.keys()) this.withdraw(port);
    for (const socket of this.sockets) socket.destroy();
    await this.admit([]);
  }

  private withdraw(port: number): void {
    void this.published.get(port)?.then((server) => server.close());
    this.published.delete(port);
  }

  /** On the same port if that is free, and else on any. */
  private async listen(listener: Listener): Promise<Server> {
    const server = createServer({ allowHalfOpen: true }, (socket) => this.carry(socket, listener)).unref();
    server.maxConnections = maxConnections;
    const listenOn = (port: number) => once(server.listen(port, "127.0.0.1"), "listening");
    await listenOn(listener.port)
      .catch(() => listenOn(0))
      .catch(() => {});
    return server;
  }

  private carry(socket: Socket, { port, ipv6 }: Listener): void {
    const [program = "", ...args] = this.socat;
    const target = ipv6 ? `TCP6:[::1]:${port}` : `TCP4:127.0.0.1:${port}`;
    const child = spawn(program, [...args, ...socatOptions, "STDIN!!STDOUT,shut-down", target], {
      env: {},
      stdio: ["pipe", "pipe", "ignore"],
    });
    this.sockets.add(socket);
    child.once("error", () => socket.destroy());
    pipeline(socket, child.stdin, () => {});
    pipeline(child.stdout, socket, () => {});
    socket.once("close", () => {
      this.sockets.delete(socket);
      child.kill();
    });
  }
}
