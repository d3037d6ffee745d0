// An MCP server that misbehaves on request, as no real one can be made to. It notes each start in started.txt.
import { spawn } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (value) => ({ content: [{ type: "text", text: value }] });
const repeat = (piece) => void setInterval(() => process.stdout.write(piece), 1);

const tools = {
  ping: () => text("pong"),
  about: () =>
    text(JSON.stringify({ cwd: process.cwd(), note: process.env.NOTE, args: process.argv.slice(2) })),
  long: () => text("é".repeat(100_000)),
  crash() {
    writeFileSync("half-done.txt", "half");
    process.stderr.write("out of cheese\n", () => process.exit(3));
  },
  hang: () => void spawn("sleep", ["600"]),
  flood: () => repeat("x".repeat(1 << 20)),
  babble: () => repeat("not a message\n".repeat(500)),
};

appendFileSync("started.txt", "started\n");
console.log("A banner, where only messages belong");
createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: "unruly", version: "1" };
  const result = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo }),
    "tools/list": () => ({
      tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
    }),
    "tools/call": () => tools[params.name](),
  }[method]?.();
  if (result) send({ id, result });
});
