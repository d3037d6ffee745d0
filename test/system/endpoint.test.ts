/** `myai-agent endpoint`, through a real host, to a model server that tells what reached it. */

import { createHash } from "node:crypto";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { maxStreamRequestBytes, streamWindowBytes } from "@myai-relay/client/link/protocol.gen.ts";
import { openStream } from "@myai-relay/client/link/stream.ts";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask, heldStep, pairPhone } from "../support/devices.ts";
import { consoleLink, startEndpoint, startRecorder } from "../support/endpoint.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { type Step, startModel } from "../support/model.ts";
import { makeAgent, startHostBehindProxies } from "../support/programs.ts";

afterEach(cleanUp);

const hello = { model: "scripted", messages: [{ role: "user", content: "Hello" }] };
const openAiChat = "POST /v1/chat/completions";
const hashOf = (data: Buffer | string) => createHash("sha256").update(data).digest("hex");

async function start(steps: Step[] = [], ...flags: string[]) {
  const model = await startModel(steps, { models: ["scripted:latest", "other:latest"] });
  const server = await startRecorder(model);
  const { host, proxies } = await startHostBehindProxies({ model: server, args: ["--model", "scripted"] });
  const endpoint = await startEndpoint(host, ...flags);
  /** Opens a request whose answer the test writes by hand. */
  async function openHeld(type = "text/event-stream") {
    const reached = new Promise<ServerResponse>((resolve) => {
      server.handlers[openAiChat] = (response) => {
        response.writeHead(200, { "content-type": type }).flushHeaders();
        resolve(response);
      };
    });
    const response = await endpoint.open("POST", "/v1/chat/completions", hello);
    return { response, answer: await reached, seen: server.sent(openAiChat).at(-1) };
  }
  return { model, server, host, proxy: proxies[0] as (typeof proxies)[number], endpoint, openHeld };
}

test("a program gets the model server's own answers, and its key stays on its machine", async () => {
  const { server, endpoint } = await start(["Bonjour à tous 日本"]);
  const chat = await endpoint.ask("POST", "/api/chat", hello);
  const lines = chat.text.trim().split("\n");
  expect([chat.status, chat.headers["content-type"]]).toEqual([200, "application/x-ndjson"]);
  expect(lines.map((line) => JSON.parse(line).message.content).join("")).toBe("Bonjour à tous 日本");
  expect(await endpoint.ask("HEAD", "/")).toMatchObject({ status: 200, text: "" });
  expect(await endpoint.ask("POST", "/api/show", { model: "absent" })).toMatchObject({
    status: 404,
    text: `{"error":"model 'absent' not found"}`,
  });

  const headers = {
    authorization: "Bearer sk-1",
    "x-api-key": "sk-2",
    "anthropic-version": "2023-06-01",
    "x-other": "1",
  };
  await endpoint.ask("POST", "/v1/messages?beta=true", hello, headers);
  const [seen] = server.sent("POST /v1/messages");
  expect(JSON.parse(seen?.body ?? "")).toEqual(hello);
  expect(Object.keys(headers).filter((name) => seen?.headers[name])).toEqual(["anthropic-version"]);

  server.handlers["GET /api/version"] = (response) => response.writeHead(307, { location: "/api/me" }).end();
  expect((await endpoint.ask("GET", "/api/version")).headers.location).toBeUndefined();
  expect(server.sent("GET /api/me")).toEqual([]);
});

test("what is not carried gets a 403 in the program's own form, and never reaches the server", async () => {
  const { server, endpoint } = await start();
  const paths = [
    "/api/pull",
    "/api/create",
    "/props",
    "/tools",
    "/slots",
    "/api/chat/../pull",
    "/api/chat/",
    "/API/chat",
  ];
  for (const path of paths) expect((await endpoint.ask("POST", path, hello)).status, path).toBe(403);
  for (const path of ["/v1/models/../../slots", "/v1/models/%2e%2e%2fslots", "/v1/models/big:cloud"])
    expect((await endpoint.ask("GET", path)).status, path).toBe(403);
  const deleted = await endpoint.ask("DELETE", "/api/delete");
  expect([deleted.status, JSON.parse(deleted.text).error]).toEqual([
    403,
    expect.stringContaining("DELETE /api/delete"),
  ]);

  const picture = { type: "image_url", image_url: { url: `${server.url}/picture` } };
  const fetching = await endpoint.ask("POST", "/v1/chat/completions", {
    ...hello,
    messages: [{ content: [picture] }],
  });
  expect([fetching.status, JSON.parse(fetching.text).error.code]).toEqual([403, "address_refused"]);
  expect((await endpoint.ask("POST", "/api/chat", { ...hello, model: "big:120b-CLOUD " })).status).toBe(403);
  expect((await endpoint.ask("POST", "/api/chat", '{"model":"scripted","Model":"big:cloud"}')).status).toBe(
    400,
  );

  // A name that was local a moment ago now stands for a cloud model.
  expect((await endpoint.ask("POST", "/api/show", { model: "other" })).status).toBe(200);
  const alias = { name: "other:latest", remote_host: "https://cloud.invalid" };
  server.handlers["GET /api/tags"] = (response) => response.end(JSON.stringify({ models: [alias] }));
  expect((await endpoint.ask("POST", "/api/chat", { ...hello, model: "Other" })).status).toBe(403);

  const huge = "x".repeat(maxStreamRequestBytes + 1);
  expect((await endpoint.ask("POST", "/api/chat", huge)).status).toBe(413);
  const reached = new Set(server.seen.map(({ line }) => line));
  for (const line of ["GET /api/tags", "GET /api/ps", "POST /api/show"]) reached.delete(line);
  expect([...reached]).toEqual([]);
});

test("a foreign Host or Origin gets a 403, and a local page may ask", async () => {
  const { endpoint } = await start();
  const status = async (headers: Record<string, string>) =>
    (await endpoint.ask("GET", "/api/tags", undefined, headers)).status;
  for (const host of [
    "other.example",
    `localhost.other.example:${endpoint.port}`,
    "192.168.1.5",
    "other.example@localhost",
  ])
    expect(await status({ host }), host).toBe(403);
  for (const origin of ["https://other.example", "null", "http://localhost.other.example", "file://", ""])
    expect(await status({ origin }), origin).toBe(403);
  expect(await status({ host: `LOCALHOST:${endpoint.port}`, origin: "vscode-webview://abc" })).toBe(200);

  const preflight = { origin: "http://localhost:3000", "access-control-request-headers": "authorization" };
  expect((await endpoint.ask("OPTIONS", "/api/chat", undefined, preflight)).headers).toMatchObject({
    "access-control-allow-origin": preflight.origin,
    "access-control-allow-headers": "authorization",
  });
});

test("a key is needed beyond loopback, and is then checked in either header", async () => {
  const { endpoint } = await start([], "--key", "sesame");
  const status = async (headers: Record<string, string>) =>
    (await endpoint.ask("GET", "/api/tags", undefined, headers)).status;
  expect([await status({}), await status({ authorization: "Bearer sesam" })]).toEqual([401, 401]);
  expect([await status({ authorization: "Bearer sesame" }), await status({ "x-api-key": "sesame" })]).toEqual(
    [200, 200],
  );

  const failure = async (...flags: string[]) => (await endpoint.agent.run("endpoint", ...flags)).stderr;
  expect(await failure("--listen", "0.0.0.0:0")).toContain("add --key");
  expect(await failure("--listen", ":0", "--key", "")).toContain("The key must be");
  expect(await failure("--listen", `${endpoint.port}`)).toContain("already in use");
  expect(await failure("--listen", "http://here")).toContain("is not an address");
  expect((await (await makeAgent()).run("endpoint", "--listen", "0")).stderr).toContain("No host is paired");

  const everywhere = endpoint.agent.start("endpoint", "--listen", ":0", "--key", "sesame");
  const [, url] = await everywhere.printed(/OLLAMA_HOST=(\S+)\n/);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect((await fetch(`${url}/api/tags`, { headers: { "x-api-key": "sesame" } })).status).toBe(200);
});

test("a large request and its reply come whole and once, wherever the link drops", async () => {
  const { server, proxy, endpoint } = await start();
  const body = JSON.stringify({
    ...hello,
    messages: [{ role: "user", content: "é0123456789".repeat(150_000) }],
  });
  const reply = Buffer.from(Array.from({ length: 200_000 }, (_, index) => `${index}é`).join(" "));
  server.handlers[openAiChat] = (response) => response.end(reply);
  const cuts = fc.array(fc.integer({ min: 1, max: 3_500_000 }), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(cuts, async (afterBytes) => {
      const before = server.sent(openAiChat).length;
      const due = afterBytes.map((bytes) => proxy.bytes.up + proxy.bytes.down + bytes).sort((a, b) => a - b);
      proxy.tamper = (chunk) => {
        if (proxy.bytes.up + proxy.bytes.down >= (due[0] ?? Infinity) && due.shift()) proxy.cut();
        return chunk;
      };
      const answer = await buffer(await endpoint.open("POST", "/v1/chat/completions", body));
      expect([hashOf(answer), due]).toEqual([hashOf(reply), []]);
      expect(
        server
          .sent(openAiChat)
          .slice(before)
          .map((seen) => hashOf(seen.body)),
      ).toEqual([hashOf(body)]);
    }),
    { seed: 21, numRuns: 4, endOnFailure: true },
  );
});

test("the model writes on while the link is down, and a program that hangs up meanwhile stops it", async () => {
  const { proxy, openHeld } = await start();
  const [kept, left] = [await openHeld(), await openHeld()];
  kept.answer.write("before ");
  await once(kept.response, "readable");
  proxy.arrivals = "refuse";
  proxy.cut();
  kept.answer.end("during");
  left.response.destroy();
  await once(kept.answer, "close");
  proxy.arrivals = "pass";

  expect(await text(kept.response)).toBe("before during");
  await eventually(() => left.seen?.cancelled).toBe(true);
});

test("hanging up, ending the endpoint and revoking the device each stop the model", async () => {
  const { endpoint, openHeld } = await start();
  const [hungUp, open] = [await openHeld(), await openHeld()];
  hungUp.response.destroy();
  await eventually(() => hungUp.seen?.cancelled).toBe(true);
  expect(open.seen?.cancelled).toBe(false);
  open.response.on("error", () => {});
  expect((await endpoint.process.stop()).code).toBe(0);
  await eventually(() => open.seen?.cancelled).toBe(true);
  await cleanUp();

  const again = await start();
  const revoked = await again.openHeld();
  revoked.response.on("error", () => {});
  const [device] = await again.host.json("devices");
  await again.host.run("devices", "revoke", device.id);
  await eventually(() => revoked.seen?.cancelled).toBe(true);
  expect(await again.endpoint.process.exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("revoked"),
  });
});

test.for(["the model server dies", "the host restarts"])(
  "a reply never looks whole when %s",
  async (fault) => {
    const { host, openHeld } = await start();
    const { response, answer } = await openHeld();
    let received = "";
    response.on("data", (chunk) => {
      received += chunk;
    });
    const broken = once(response, "error");
    answer.write("data: 1\n\n");
    await eventually(() => received).toBe("data: 1\n\n");
    if (fault === "the host restarts") await host.restart({}, "SIGKILL");
    else answer.destroy();
    await broken;
    expect(received).toMatch(/^data: 1\n\nevent: error\ndata: .*"(stream_lost|server_incomplete)"/);
  },
);

test("a reader that has stopped gets one window, and holds nothing else up", async () => {
  const { server, host, proxy } = await start();
  const link = makeLink("Reader");
  await link.pair(await host.pair());
  const size = 6 << 20;
  server.handlers["GET /props"] = (response) => response.end(Buffer.alloc(size));
  const http = { method: "GET", path: "/props", headers: {} };
  let sent = 0;
  link.on("stream", ({ data = "" }) => {
    sent += Buffer.byteLength(data, "base64");
  });
  const stream = openStream(link, { kind: "http", http }, Buffer.alloc(0), new AbortController().signal);
  let read = (await stream.next()).value.data.length;
  await eventually(() => sent).toBe(streamWindowBytes);
  await link.request("models.list", {});
  expect([sent, proxy.bytes.down < 2 * streamWindowBytes]).toEqual([streamWindowBytes, true]);

  for await (const { data } of stream) read += data.length;
  expect(read).toBe(size);
});

test("under a running turn, a request keeps the model as it is loaded, or the turn is told", async () => {
  const held = heldStep({ text: "Done." });
  const { model, server, host, endpoint } = await start([held.step]);
  model.otherwise = "Yes.";
  const { chat } = await pairPhone(host);
  const turn = ask(chat, "Work");
  await eventually(() => model.requests).toHaveLength(1);
  const notices = () => JSON.stringify(chat.items).match(/Another program on \S+/g) ?? [];
  const lastChat = () => JSON.parse(server.sent("POST /api/chat").at(-1)?.body ?? "");
  const greedy = { ...hello, keep_alive: -1, options: { num_ctx: 131072, num_gpu: 1, seed: 7 } };

  await endpoint.ask("POST", "/api/chat", greedy);
  const pinned = { keep_alive: "30m0s", options: { num_ctx: 32768, seed: 7 }, shift: false, truncate: false };
  expect(lastChat()).toEqual({ ...hello, ...pinned });
  expect((await endpoint.ask("POST", "/api/generate", { model: "scripted", keep_alive: 0 })).status).toBe(
    403,
  );
  expect(notices()).toEqual([]);

  // Ollama's other APIs cannot name a window.
  await endpoint.ask("POST", "/v1/chat/completions", hello);
  await endpoint.ask("POST", "/api/chat", { ...hello, model: "other" });
  held.release();
  await turn;
  expect(notices()).toEqual(["Another program on myai-agent"]);

  await endpoint.ask("POST", "/api/chat", greedy);
  expect(lastChat()).toEqual({ ...greedy, keep_alive: "30m0s" });
});

test("a guest has no endpoint, and only the console sees each device's use", async () => {
  const { host, endpoint } = await start(["One."], "--name", "Laptop");
  const invitation = (await host.json("pair", "--guest")).link;
  const refused = await (await makeAgent()).run("endpoint", "--listen", "0", "--connect", invitation);
  expect(refused).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("is a guest") });

  await endpoint.ask("POST", "/api/chat", hello);
  await endpoint.ask("GET", "/api/tags");
  const [guest, phone, admin] = [makeLink("Guest"), makeLink("Phone"), makeLink("Console")];
  await guest.pair((await host.json("pair", "--guest")).link);
  await phone.pair(await host.pair());
  await admin.pair(await consoleLink(host));
  const opened = guest.request("stream.open", { id: "1", kind: "fill", size: 0, attempt: 0 });
  await expect(opened).rejects.toMatchObject({ problem: { code: "restricted" } });
  await expect(phone.request("stream.use", {})).rejects.toMatchObject({ problem: { code: "admin_only" } });
  expect(await admin.request("stream.use", {})).toMatchObject([
    { name: "Laptop", requests: 1, completions: 0, running: 0, lastModel: "scripted" },
  ]);
});
