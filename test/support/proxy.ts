/** A TCP proxy that stands where a tunnel would: it sees every byte, and fails as tunnels do. */

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { defer } from "./cleanup.ts";

export type Direction = "up" | "down";

/** One connection through the proxy. "up" is towards the host. */
export interface Pipe {
  recorded: Record<Direction, Buffer[]>;
  /** Directions in which bytes vanish and a close is not passed on. */
  dead: Set<Direction>;
  cut(): void;
}

/** Set `target` to the host's port before anything connects, and give `url` to --advertise. */
export async function startProxy() {
  const open = new Set<Pipe>();
  const proxy = {
    url: "",
    target: 0,
    /** Every connection so far, while `recording` was on. */
    pipes: [] as Pipe[],
    recording: false,
    /** Bytes passed so far. */
    bytes: { up: 0, down: 0 },
    /** The delay in each direction. */
    delayMillis: 0,
    bytesPerSecond: Number.POSITIVE_INFINITY,
    /** Closes a connection that carries nothing for this long. */
    idleMillis: 0,
    /** What becomes of new connections. */
    arrivals: "pass" as "pass" | "refuse" | "ignore",
    /** May change a chunk on its way. */
    tamper: undefined as ((chunk: Buffer, direction: Direction) => Buffer) | undefined,
    openCount: () => open.size,
    /** Resets the open connections. */
    cut() {
      for (const pipe of open) pipe.cut();
    },
    /** Makes the open connections swallow everything, without closing. One direction gives a half-open link. */
    stall(...directions: Direction[]) {
      for (const pipe of open)
        for (const direction of directions.length ? directions : (["up", "down"] as const))
          pipe.dead.add(direction);
    },
  };

  function forward(pipe: Pipe, direction: Direction, from: Socket, to: Socket) {
    const queue: { dueAt: number; action: () => void }[] = [];
    let freeAt = 0;
    const drain = () => {
      while (queue[0] && queue[0].dueAt <= performance.now()) queue.shift()?.action();
      if (queue[0]) setTimeout(drain, queue[0].dueAt - performance.now());
    };
    const later = (size: number, action: () => void) => {
      freeAt = Math.max(freeAt, performance.now()) + (1000 * size) / proxy.bytesPerSecond;
      const entry = { dueAt: freeAt + proxy.delayMillis, action: () => pipe.dead.has(direction) || action() };
      if (queue.push(entry) === 1) drain();
    };
    from.on("data", (chunk) => {
      proxy.bytes[direction] += chunk.length;
      if (proxy.recording) pipe.recorded[direction].push(chunk);
      const passed = proxy.tamper?.(chunk, direction) ?? chunk;
      // A slow link delivers a large chunk bit by bit.
      const step = Number.isFinite(proxy.bytesPerSecond) ? 1400 : passed.length;
      for (let start = 0; start < passed.length; start += step) {
        const packet = passed.subarray(start, start + step);
        later(packet.length, () => to.write(packet));
      }
    });
    from.on("close", () => {
      later(0, () => to.end());
      if (to.destroyed) open.delete(pipe);
    });
    from.on("error", () => {});
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (proxy.arrivals === "refuse") return client.destroy();
    const host = connect({ port: proxy.target, host: "127.0.0.1", noDelay: true });
    const pipe: Pipe = {
      recorded: { up: [], down: [] },
      dead: new Set(proxy.arrivals === "ignore" ? ["up", "down"] : []),
      cut: () => [client.destroy(), host.destroy()],
    };
    open.add(pipe);
    if (proxy.recording) proxy.pipes.push(pipe);
    client.setTimeout(proxy.idleMillis, pipe.cut);
    forward(pipe, "up", client, host);
    forward(pipe, "down", host, client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => {
    server.close();
    proxy.cut();
  });
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}

export type FaultProxy = Awaited<ReturnType<typeof startProxy>>;
