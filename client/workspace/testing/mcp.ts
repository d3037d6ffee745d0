import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Files } from "./fixture.ts";

const { resolve } = createRequire(import.meta.url);
const node = (script: string, ...args: string[]) => ({ command: process.execPath, args: [script, ...args] });

/** Entries for a list of servers. The first two are the protocol's own reference servers. */
export const everything = node(resolve("@modelcontextprotocol/server-everything/dist/index.js"), "stdio");
export const filesystem = node(resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
export const unruly = node(fileURLToPath(new URL("mcp-server.mjs", import.meta.url)));

export const serverList = (mcpServers: object, path = ".mcp.json"): Files => ({
  [path]: JSON.stringify({ mcpServers }, null, 2),
});

/** The reference server would listen on every interface, at a port that it does not tell. */
const onLoopback = `
  import { Server } from "node:net";
  const { listen } = Server.prototype;
  Server.prototype.listen = function () {
    return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port));
  };`;

/** Starts the reference server over HTTP, until the test ends. */
export async function everythingOverHttp(transport: "streamableHttp" | "sse") {
  const execArgv = ["--import", `data:text/javascript,${encodeURIComponent(onLoopback)}`];
  const child = fork(everything.args[0] as string, [transport], {
    execPath: "node", // On Bun, which also runs these tests, the server would not be kept to loopback.
    execArgv,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const ended = once(child, "exit");
  const stop = async () => void (child.kill("SIGKILL") && (await ended));
  onTestFinished(stop);
  const [port] = await once(child, "message");
  return { url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}`, stop };
}
