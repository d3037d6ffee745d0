import { isDeepStrictEqual } from "node:util";
import { ToolError } from "../errors.ts";
import { unlessAborted } from "../pace.ts";
import type { Connection } from "./connection.ts";
import type { ServerDefinition } from "./types.ts";

interface Running {
  server: ServerDefinition;
  connection: Connection;
  opened: Promise<void>;
}

/** The MCP servers of a workspace. Each starts when it is first needed, and all conversations share it. */
export class McpServers {
  private readonly running = new Map<string, Running>();
  private readonly closing = new Set<Promise<void>>();
  private closed = false;

  /** `allowed` gives the servers that may run now. */
  constructor(
    private readonly folders: [string, ...string[]],
    private readonly allowed: () => ServerDefinition[],
  ) {}

  isRunning({ name }: ServerDefinition): boolean {
    return this.running.get(name)?.connection.isClosed === false;
  }

  /** Starts the server unless it runs. The signal ends only this wait, since another call may share the start. */
  async connect(server: ServerDefinition, signal: AbortSignal): Promise<Connection> {
    const { Connection } = await import("./connection.ts");
    if (!this.mayRun(server))
      throw new ToolError(`The entry of the MCP server ${server.name} has changed, so nothing was done.`);
    let running = this.running.get(server.name);
    if (!running || running.connection.isClosed) {
      const connection = new Connection(server, this.folders);
      running = { server, connection, opened: connection.open() };
      running.opened.catch(() => connection.close());
      this.running.set(server.name, running);
    }
    await unlessAborted(running.opened, signal);
    return running.connection;
  }

  /** Ends the servers whose entries have changed, or are no longer accepted. */
  prune(): void {
    for (const [name, { server, connection }] of this.running) {
      if (this.mayRun(server)) continue;
      this.running.delete(name);
      const closing = connection.close().finally(() => this.closing.delete(closing));
      this.closing.add(closing);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    this.prune();
    await Promise.all(this.closing);
  }

  private mayRun(server: ServerDefinition): boolean {
    const isSame = (other: ServerDefinition) =>
      isDeepStrictEqual({ ...other, line: 0 }, { ...server, line: 0 });
    return !this.closed && this.allowed().some(isSame);
  }
}
