// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the files under test write variables this way.
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { homedir } from "node:os";
import { json } from "node:stream/consumers";
import { afterEach, describe, expect, test, vi } from "vitest";
import { processesIn } from "../testing/fixture.ts";
import { everything, everythingOverHttp, filesystem, serverList, unruly } from "../testing/mcp.ts";
import { ProjectFixture } from "../testing/project.ts";
import { startSite } from "../testing/site.ts";
import { undo } from "../testing/undo.ts";

afterEach(() => void vi.unstubAllEnvs());

const allowAll = { rules: { allow: ["mcp__*"] } };

describe("the reference server", () => {
  test.each(["stdio", "streamableHttp", "sse"] as const)(
    "is searched and called over %s",
    async (transport) => {
      const type = transport === "sse" ? "sse" : undefined;
      const entry =
        transport === "stdio" ? everything : { type, url: (await everythingOverHttp(transport)).url };
      const ws = await ProjectFixture.accepted(serverList({ everything: entry }), allowAll);
      const offer = ws.workspace.describe();

      expect(await ws.output("mcp", { search: "sum of two numbers" })).toMatch(
        /^mcp__everything__get-sum: .*\n {2}a: number.*\n {2}b: number[\s\S]*Other tools: .*mcp__everything__echo.*\n.*\n.*get-sum", "arguments": \{"a": \.\.\., "b"/,
      );
      expect(await ws.output("mcp__everything__get-sum", { a: "17", b: 25 })).toContain("42");
      expect(await ws.output("mcp__everything__get-sum", { a: 1 })).toMatch(/missing \(b\)[\s\S]*b: number/);
      expect(await ws.output("mcp__everything__get-sum", { a: 1, b: "x" })).toMatch(
        /The tool is:[\s\S]*b: number/,
      );
      expect(await ws.output("mcp__everything__ech")).toMatch(
        /^There is no tool[\s\S]*mcp__everything__echo/,
      );
      expect(await ws.output("mcp__everything__get-tiny-image")).toContain("image/png, which you cannot see");
      expect(ws.workspace.describe()).toEqual(offer);
    },
  );

  test("goes on after the user stops a call", async () => {
    const ws = await ProjectFixture.accepted(serverList({ everything }), allowAll);
    await ws.call("mcp__everything__echo", { message: "warm" });
    const [signal, args] = [AbortSignal.timeout(200), { duration: 600, steps: 1 }];
    const stopped = await ws.call("mcp__everything__trigger-long-running-operation", args, { signal });
    expect(stopped.status).toBe("cancelled");
    expect(await ws.output("mcp__everything__echo", { message: "é" })).toBe("Echo: é");
  });

  test("gives a clear error once it is gone", async () => {
    const { url, stop } = await everythingOverHttp("streamableHttp");
    const ws = await ProjectFixture.accepted(serverList({ web: { url } }), allowAll);
    await ws.call("mcp", {});
    await stop();
    expect(await ws.output("mcp__web__echo", { message: "a" })).toMatch(
      /^The MCP server web cannot be reached \(\w+\)/,
    );
  });
});

test("Undo takes back what the filesystem server wrote, and a secret's path asks in spite of a rule", async () => {
  const files = {
    ...serverList({ files: { ...filesystem, args: [...filesystem.args, "."] } }),
    "a.txt": "old",
    ".env": "A=1",
  };
  const ws = await ProjectFixture.accepted(files, allowAll);
  const outcome = await ws.call("mcp__files__write_file", { path: ws.path("a.txt"), content: "new" });
  expect(outcome).toMatchObject({ status: "ok", changes: [{ path: "a.txt" }] });
  expect([ws.read("a.txt"), ws.asked]).toEqual(["new", []]);
  expect((await undo(ws, { overwrite: true })).restored).toEqual(["a.txt"]);
  expect(ws.read("a.txt")).toBe("old");

  for (const args of [{ paths: ["a.txt", ".env"] }, { paths: [ws.path(".git/hooks/pre-commit")] }])
    expect((await ws.call("mcp__files__read_multiple_files", args)).status).toBe("refused");
  expect(ws.asked.map(({ choices }) => choices)).toEqual([["once"], ["once"]]);
});

describe("a server that misbehaves", () => {
  test.each([
    [
      "crash",
      /^The MCP server bad ended with code 3\. Its last words:\nout of cheese\n.*partly taken effect/,
    ],
    ["flood", /^The MCP server bad sent more than 16 MiB at once/],
    ["babble", /^The MCP server bad printed more than 1000 lines that are not MCP messages/],
  ])("by a %s is named, and starts again for the next call", async (tool, expected) => {
    const ws = await ProjectFixture.accepted(serverList({ bad: unruly }), allowAll);
    const outcome = await ws.call(`mcp__bad__${tool}`);
    expect(outcome).toMatchObject({ status: "error", output: expect.stringMatching(expected) });
    expect(outcome.changes?.map(({ path }) => path)).toEqual(
      tool === "crash" ? ["half-done.txt"] : undefined,
    );
    expect(await ws.output("mcp__bad__ping")).toBe("pong");
    expect(ws.read("started.txt")).toBe("started\n".repeat(2));
  });

  test("by saying nothing is ended with its children", async () => {
    const mute = { command: "sh", args: ["-c", "sleep 600 & sleep 600"], timeout: 1000 };
    const ws = await ProjectFixture.accepted(serverList({ mute }), allowAll);
    expect(await ws.output("mcp__mute__ping")).toBe(
      "The MCP server mute did not answer within 1 s, and was stopped.",
    );
    await expect.poll(() => processesIn(ws.root)).toEqual([]);
  });

  test("by hanging in a call does not outlive the workspace", async () => {
    const ws = await ProjectFixture.accepted(serverList({ bad: unruly }), allowAll);
    const call = ws.call("mcp__bad__hang");
    const isSleep = (pid: string) => readFileSync(`/proc/${pid}/comm`, "utf8") === "sleep\n";
    await expect.poll(() => processesIn(ws.root).some(isSleep), { timeout: 20_000 }).toBe(true);
    await ws.workspace.close();
    expect((await call).status).toBe("cancelled");
    await expect.poll(() => processesIn(ws.root)).toEqual([]);
  });

  test("by not starting leaves the others in use", async () => {
    const ws = await ProjectFixture.accepted(
      serverList({ gone: { command: "no-such-program" }, bad: unruly }),
      allowAll,
    );
    expect(await ws.output("mcp")).toMatch(
      /server gone ended with code 127[\s\S]*no-such-program[\s\S]*mcp__bad__ping/,
    );
    expect(await ws.output("mcp__bad__long")).toMatch(/^é{8192}\n\[Cut at 16 KiB/);
  });

  test.each([
    ["refuses", /answered 401\. It needs a token/],
    ["floods", /sent more than 16 MiB/],
    ["breaks", /broke off its reply/],
  ])("over HTTP, where it %s, is named", async (how, expected) => {
    const site = await startSite((_, response) => {
      response.writeHead(how === "refuses" ? 401 : 200, { "content-type": "text/event-stream" });
      if (how === "breaks") response.write(":\n", () => response.destroy());
      else response.end(how === "floods" ? `:${"x".repeat(1 << 20)}\n`.repeat(17) : "");
    });
    const ws = await ProjectFixture.accepted(serverList({ web: { url: site.url } }), allowAll);
    expect(await ws.output("mcp__web__ping")).toMatch(expected);
  });
});

test("over the older transport, the limit holds for each answer, and a server that dies is missed at once", async () => {
  let answers: ServerResponse | undefined;
  const site = await startSite(async (request, response) => {
    if (request.method === "GET") {
      answers = response.writeHead(200, { "content-type": "text/event-stream" });
      return void answers.write("event: endpoint\ndata: /messages\n\n");
    }
    const { id, method, params } = Object(await json(request));
    response.writeHead(202).end();
    if (params?.name === "die") return void answers?.destroy();
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: params?.clientInfo },
      "tools/list": { tools: ["big", "die"].map((name) => ({ name, inputSchema: { type: "object" } })) },
      "tools/call": { content: [{ type: "text", text: "x".repeat(9 << 20) }] },
    }[method as string];
    if (result) answers?.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
  });
  const ws = await ProjectFixture.accepted(serverList({ old: { type: "sse", url: site.url } }), allowAll);
  for (const _ of [1, 2]) expect((await ws.call("mcp__old__big")).status).toBe("ok");
  expect(await ws.output("mcp__old__die")).toContain("broke off its reply");
  expect((await ws.call("mcp__old__big")).status).toBe("ok");
});

test("a server that knows only the newer handshake is reached, with its headers", async () => {
  vi.stubEnv("API_KEY", "key");
  const site = await startSite(async (request, response) => {
    const { id, method } = Object(await json(request).catch(() => ({})));
    const cached = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
    const result = {
      "server/discover": { ...cached, supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
      "tools/list": { ...cached, tools: [{ name: "who", inputSchema: { type: "object" } }] },
      "tools/call": {
        resultType: "complete",
        content: [{ type: "text", text: request.headers.authorization }],
      },
    }[method as string];
    response.writeHead(result ? 200 : 400, { "content-type": "application/json" });
    response.end(
      JSON.stringify({
        jsonrpc: "2.0",
        id,
        result,
        error: result ? undefined : { code: -32022, message: "No" },
      }),
    );
  });
  const headers = { Authorization: "Bearer ${input:api-key}" };
  const ws = await ProjectFixture.accepted(serverList({ web: { url: site.url, headers } }), allowAll);
  expect(await ws.output("mcp__web__who")).toBe("Bearer key");
});

test("an envFile that was saved as UTF-16 is read", async () => {
  const ws = new ProjectFixture({ "../settings": Buffer.from("\ufeffNOTE=été\r\n", "utf16le") }, allowAll);
  ws.write(serverList({ mine: { ...unruly, envFile: ws.path("../settings") } }, "../state/mcp.json"));
  expect(JSON.parse(await ws.output("mcp__mine__about")).note).toBe("été");
});

test("the user's own server needs no acceptance, starts at home, and keeps its name from a project", async () => {
  const ws = new ProjectFixture(
    { "../home/.keep": "", ...serverList({ mine: { command: "false" } }) },
    allowAll,
  );
  vi.stubEnv("HOME", ws.path("../home"));
  const mine = {
    ...unruly,
    args: [...unruly.args, "${workspaceFolder}"],
    env: { NOTE: "${UNSET_HERE:-plain}" },
  };
  ws.write(serverList({ mine }, "../state/mcp.json"));
  expect(JSON.parse(await ws.output("mcp__mine__about"))).toEqual({
    cwd: homedir(),
    note: "plain",
    args: [ws.root],
  });
  expect(await ws.problems()).toEqual([
    expect.stringMatching(/^unhonoured \.mcp\.json:3 .*has the name “mine” already/),
  ]);
});
