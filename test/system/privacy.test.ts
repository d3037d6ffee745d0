// What a tunnel can learn or do: the proxy here sees, keeps and changes every byte.

import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseInvite } from "@myai-relay/client/link/invite.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { call, startModel } from "../support/model.ts";
import { makeAgent, startHostBehindProxies } from "../support/programs.ts";

afterEach(cleanUp);

const [prompt, content, answer] = [
  "the-confidential-prompt",
  "the-confidential-file",
  "the-confidential-answer",
];
const script = [
  call("read_file", { path: "plans.txt" }),
  call("run_command", { command: "echo ran >> effects.log" }),
  answer,
];

async function setUp() {
  const model = await startModel(script);
  const { host, proxies } = await startHostBehindProxies({ model });
  const agent = await makeAgent({ "plans.txt": content });
  const link = await host.pair();
  const run = () => agent.run("--connect", link, "--allow", "run_command", prompt);
  const effects = () => readFile(join(agent.workspace, "effects.log"), "utf8");
  return { model, host, proxy: proxies[0], agent, link, run, effects };
}

/** Sends chunks to the host one by one, and returns how many bytes came back. */
async function replay(port: number, chunks: Buffer[]) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  const closed = new Promise((resolve) => socket.on("close", resolve));
  socket.resume();
  for (const chunk of chunks) {
    socket.write(chunk);
    await Promise.race([closed, sleep(50)]);
  }
  socket.end();
  await closed;
  return socket.bytesRead;
}

test("a recording holds no prompt, file or secret, and replaying it achieves nothing", async () => {
  const { model, host, proxy, agent, link, run, effects } = await setUp();
  proxy.recording = true;
  expect((await run()).stdout).toBe(`${answer}\n`);
  expect(model.results()[0]).toContain(content);

  // The Node client's WebSocket mask is zero, so plain text would show as it is.
  const { up, down } = proxy.pipes[0].recorded;
  const seen = Buffer.concat([...up, ...down, Buffer.from(host.process.stdout + host.process.stderr)]);
  const { secret, hostKey } = parseInvite(link);
  const { secretKey } = JSON.parse(await readFile(join(agent.stateDir, "credentials.json"), "utf8")).pairing;
  for (const hidden of [
    prompt,
    content,
    answer,
    "plans.txt",
    agent.workspace,
    secret,
    hostKey,
    Buffer.from(secretKey, "base64url"),
  ]) {
    for (const form of ["latin1", "base64url", "hex"] as const) {
      expect(seen.includes(Buffer.from(hidden).toString(form), 0, "latin1")).toBe(false);
    }
  }

  const altered = up.map((chunk, index) =>
    index < 2 ? chunk : Buffer.from(chunk).fill(7, chunk.length - 1),
  );
  const handshakeBytes = down[0].length + down[1].length;
  for (const chunks of [up, altered, [up[0], up[1], ...up.slice(2).reverse()], [up[0], ...down.slice(1)]]) {
    expect(await replay(host.port, chunks)).toBeLessThanOrEqual(handshakeBytes + 40);
  }
  expect(model.requests).toHaveLength(script.length);
  expect(await host.json("devices")).toHaveLength(1);
  expect(await effects()).toBe("ran\n");
});

test.each(["up", "down"])(
  "a tunnel that alters frames on their way %s only causes reconnects",
  async (altered) => {
    const { proxy, run, effects } = await setUp();
    let [chunks, changes] = [0, 0];
    proxy.tamper = (chunk, direction) => {
      if (direction !== altered || ++chunks % 5 !== 0 || changes >= 3) return chunk;
      changes++;
      return Buffer.from(chunk).fill(chunk[chunk.length - 1] ^ 1, chunk.length - 1);
    };

    expect(await run()).toMatchObject({ code: 0, stdout: `${answer}\n` });
    expect(changes).toBeGreaterThan(1);
    expect(await effects()).toBe("ran\n");
  },
);

test("plain HTTP reveals nothing", async () => {
  const { host } = await setUp();
  const health = await fetch(`${host.url}/healthz`);
  expect([health.status, await health.text()]).toEqual([200, ""]);
  for (const path of ["/status", "/host.key", "/..%2fhost.key", "/ws"])
    expect((await fetch(host.url + path)).ok).toBe(false);
});
