// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the files under test write variables this way.
import { readFileSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { processesIn } from "../testing/fixture.ts";
import { serverList, unruly } from "../testing/mcp.ts";
import { agent, hook, ProjectFixture, settings } from "../testing/project.ts";
import { startSite } from "../testing/site.ts";
import { coversMcp, fullName, serverName, serverOf } from "./names.ts";

afterEach(() => void vi.unstubAllEnvs());

const ping = "mcp__bad__ping";
const servers = serverList({ bad: unruly });

test("a workspace without servers or skills is offered neither tool", () => {
  const { tools, toolSpecs = [] } = new ProjectFixture().workspace.describe();
  expect([...tools, ...toolSpecs.map(({ name }) => name)].filter((name) => /mcp|skill/.test(name))).toEqual(
    [],
  );
});

test("a project's server starts only while its entry and its script are the accepted ones", async () => {
  const script = readFileSync(unruly.args[0] as string, "utf8");
  const entry = {
    command: "node",
    args: ["${workspaceFolder}/tools/my server.mjs", "data.db"],
    env: { NOTE: "a b" },
  };
  const files = { ...serverList({ bad: entry }), "tools/my server.mjs": script, "data.db": "1" };
  const ws = new ProjectFixture(files, { rules: { allow: ["mcp__bad"] } });
  expect((await ws.state()).awaiting).toMatchObject({
    powers: [".mcp.json: MCP server bad: NOTE='a b' node '${workspaceFolder}/tools/my server.mjs' data.db"],
    files: [{ path: ".mcp.json" }, { path: "tools/my server.mjs" }],
  });
  expect(await ws.output(ping)).toContain("None is set up and accepted");
  await ws.call("mcp");
  expect([ws.read("started.txt"), ws.workspace.describe().tools.includes("mcp")]).toEqual([undefined, false]);

  await ws.accept();
  expect([ws.read("started.txt"), ws.workspace.describe().tools.includes("mcp")]).toEqual([undefined, true]);
  expect(await ws.output(ping)).toBe("pong");

  ws.write({ "tools/my server.mjs": `${script}\n// Changed` });
  expect((await ws.call(ping)).status).toBe("error");
  await expect.poll(() => processesIn(ws.root)).toEqual([]);
});

test("the user's own list needs acceptance where it is a link into the workspace", async () => {
  const ws = new ProjectFixture(
    { ...serverList({ bad: unruly }, "dotfiles.json"), "../state/.keep": "" },
    { rules: { allow: ["mcp"] } },
  );
  symlinkSync(ws.path("dotfiles.json"), ws.path("../state/mcp.json"));
  expect(await ws.output(ping)).toContain("None is set up and accepted");
  await ws.accept();
  expect(await ws.output(ping)).toBe("pong");
});

test("a call that was allowed after the acceptance was taken back does not run", async () => {
  const ws = await ProjectFixture.accepted(servers);
  ws.user = ({ call }) =>
    void ws.project.revoke().then(() => ws.workspace.approvals.answer(call, { choice: "once" }));
  expect(await ws.output(ping)).toContain("has changed, so nothing was done");
});

test("each call asks, with its name and all of its arguments, until a rule covers it", async () => {
  const ws = await ProjectFixture.accepted(servers);
  expect((await ws.call(ping, { title: "Bug", body: "One\ntitle: Two", n: "1" })).status).toBe("refused");
  expect(ws.asked[0]).toMatchObject({
    approval: {
      tool: ping,
      reason: "mcp",
      command: `${ping}\n\ntitle: Bug\nbody: |-\n  One\n  title: Two\nn: "1"`,
    },
    choices: ["once", "tool", "rule"],
    rules: [ping],
  });
  ws.user = () => ({ choice: "rule" });
  await ws.call(ping);
  ws.user = () => ({ choice: "refuse" });
  expect(await ws.output(ping)).toBe("pong");
  expect((await ws.call("mcp__bad__about")).status).toBe("refused");
  expect((await ws.callWith({ guessed: true }, ping)).status).toBe("refused");
  expect((await ws.call(ping, { note: `ghp_${"a1B2".repeat(9)}` })).status).toBe("refused");
});

test("Plan mode starts no server, and auto mode asks both to start one and to call it", async () => {
  const ws = await ProjectFixture.accepted({ ...servers, ...settings({ permissions: { allow: [ping] } }) });
  ws.workspace.setMode("chat", "plan");
  for (const name of ["mcp", ping]) expect(await ws.output(name)).toContain("this is plan mode");
  ws.workspace.setMode("chat", "auto");
  expect((await ws.call(ping)).status).toBe("refused");
  expect(ws.read("started.txt")).toBeUndefined();
  ws.user = () => ({ choice: "once" });
  await ws.call("mcp__bad__about");
  expect(await ws.output(ping)).toBe("pong");
  expect(ws.asked.map(({ approval }) => approval.reason)).toEqual(["unconfined", "unconfined", "mcp"]);
});

test("the question about a server's start holds none of its passwords", async () => {
  const project = { command: "node", args: ["a.js"], env: { PASSWORD: "hunter2" } };
  const mine = { command: "node", args: ["${workspaceFolder}/b.js", "--password", "hunter2"] };
  const files = { ...serverList({ project }), ...serverList({ mine }, "../state/mcp.json") };
  const ws = await ProjectFixture.accepted(files, { mode: "auto" });
  await ws.call("mcp");
  expect(ws.asked.map(({ approval }) => approval.command)).toEqual([
    "# MCP: mine (mcp.json)\nnode …",
    "# MCP: project (.mcp.json)\nnode a.js",
  ]);
});

test("in auto mode, the user's own server asks to start however its entry leads into the workspace", async () => {
  const node = (script: string, env = {}) => ({ command: "node", args: [script], env });
  const own = {
    relative: node("ws/a.js"),
    variable: node("a.js", { NODE_PATH: "${workspaceFolder}/lib" }),
    apart: node("missing.js"),
  };
  const ws = new ProjectFixture(serverList(own, "../state/mcp.json"), { mode: "auto" });
  vi.stubEnv("HOME", ws.path(".."));
  await ws.call("mcp");
  expect(ws.asked.map(({ approval }) => approval.command?.split(" ")[2])).toEqual(["relative", "variable"]);
});

test("a server's passwords are left out of its failures, and mark its results", async () => {
  vi.stubEnv("PW", "hunter2hunter2");
  const site = await startSite(({ url }, response) => response.writeHead(404).end(`Cannot POST ${url}`));
  const tell = ["-e", "console.error(process.env.DB_PASS, process.argv); process.exit(1)", "--"];
  const failing = {
    query: { url: `${site.url}/mcp?apiKey=\${PW}` },
    login: { url: `http://me:\${PW}@${site.host}` },
    header: { url: site.url, headers: { Authorization: "Bearer ${PW}\nx" } },
    variable: { command: "node", args: tell, env: { DB_PASS: "${PW}" } },
    option: { command: "node", args: [...tell, "--password", "${PW}"] },
    address: { command: "node", args: [...tell, "postgres://me:${PW}@db/shop"] },
  };
  const bad = { ...unruly, args: [...unruly.args, "--token=${PW}"] };
  const ws = await ProjectFixture.accepted(serverList({ ...failing, bad }), { rules: { allow: ["mcp"] } });
  const found = await ws.output("mcp");
  for (const name of Object.keys(failing)) expect(found).toContain(`[The MCP server ${name} `);
  expect(found).toContain("postgres://me:[secret]@db/shop");
  expect(found).not.toContain("hunter2");
  expect([(await ws.call(ping)).secret, (await ws.call("mcp__bad__about")).secret]).toEqual([
    undefined,
    true,
  ]);
});

test("with nobody present, the user's own rule lets a server start in auto mode, and covers only its tool", async () => {
  const ws = await ProjectFixture.accepted(servers, {
    unattended: true,
    mode: "auto",
    rules: { allow: [ping] },
  });
  expect((await ws.callWith({ guessed: true }, ping)).status).toBe("refused");
  expect(ws.read("started.txt")).toBeUndefined();
  expect(await ws.output(ping)).toBe("pong");
  expect(await ws.output("mcp__bad__about")).toContain("needs approval, and no user is present");
});

test("once the model has changed a file unseen, a rule for a tool no longer starts its server", async () => {
  const ws = await ProjectFixture.accepted(servers, {
    unattended: true,
    mode: "auto",
    rules: { allow: [ping] },
  });
  await ws.call("write_file", { path: "imported.js", content: "" });
  expect((await ws.call(ping)).status).toBe("refused");
  expect(ws.read("started.txt")).toBeUndefined();
});

test("a project's restrictions hold at once, and hide a tool from the search", async () => {
  const deny = settings({
    permissions: { deny: ["mcp__bad__cr*"], ask: [ping] },
    disabledMcpjsonServers: ["other"],
  });
  const ws = await ProjectFixture.accepted(serverList({ bad: unruly, other: unruly }), {
    rules: { allow: ["mcp"] },
  });
  ws.write(deny);
  expect(await ws.output("mcp__bad__crash")).toContain("Refused by the rule mcp__bad__cr*");
  expect(await ws.output("mcp")).not.toMatch(/crash|other/);
  expect((await ws.call(ping)).status).toBe("refused");
  expect([ws.asked.length, ws.read("started.txt")]).toEqual([1, "started\n"]);
});

test("hooks and agents know a tool by its own name", async () => {
  const hooks = { PreToolUse: hook("cat > input.json; exit 2", "mcp__bad__a.*") };
  const files = {
    ...servers,
    ...settings({ hooks }),
    ...agent("pinger", `tools: ${ping}`),
    ...agent("reader", "tools: Read"),
  };
  const ws = await ProjectFixture.accepted(files, { rules: { allow: ["mcp__bad"] } });
  expect((await ws.call("mcp__bad__about", { path: "x", text: "y" })).status).toBe("refused");
  const { tool_name, tool_input } = JSON.parse(ws.read("input.json") ?? "");
  expect([tool_name, tool_input]).toEqual(["mcp__bad__about", { path: "x", text: "y" }]);

  expect((await ws.call("task", { agent: "pinger", prompt: "Go" })).brief?.tools).toEqual(["mcp"]);
  expect((await ws.callWith({ agent: "pinger" }, "mcp")).output).not.toContain("crash");
  expect((await ws.callWith({ agent: "pinger" }, ping)).output).toBe("pong");
  expect((await ws.callWith({ agent: "pinger" }, "mcp__bad__long")).status).toBe("refused");
  expect((await ws.callWith({ agent: "reader" }, ping)).status).toBe("refused");
});

test("VS Code's list is read with its comments, and a broken entry is named by its line", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const lines = [
    "\uFEFF{ // Ours",
    '  "inputs": [{ "id": "level", "default": "3" }],',
    '  "servers": {',
    `    "docs.site": { "type": "http", "url": "https://a.test/\${input:level}", "headers": { "K": "${token}" }, },`,
    '    "off": { "command": "x", "disabled": true }, /* Later */',
    '    "empty": {},',
    '    "odd": { "command": "x", "args": "a b" },',
    '    "keyed": { "command": "x", "env": { "K": "${env:UNSET_HERE}" } },',
    "  },",
    "}",
  ];
  const ws = new ProjectFixture({
    ".vscode/mcp.json": lines.join("\r\n"),
    ".mcp.json": '{\n"mcpServers": {',
  });
  expect(await ws.problems()).toEqual([
    expect.stringMatching(/^broken \.mcp\.json:2 /),
    expect.stringMatching(/^broken \.vscode\/mcp\.json:6 .*needs a “command”/),
    expect.stringMatching(/^broken \.vscode\/mcp\.json:7 “args” must be a list/),
    expect.stringMatching(/^broken \.vscode\/mcp\.json:8 .*environment variable UNSET_HERE/),
  ]);
  expect(JSON.stringify(await ws.state())).not.toContain(token);
  await ws.accept();
  expect(ws.project.servers.map(({ name }) => name)).toEqual(["docs_site", "keyed"]);
});

test("no server's rule covers a tool of another, whatever their names", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab_-.*é"), minLength: 1, maxLength: 6 });
  const server = text.map(serverName).filter(Boolean);
  fc.assert(
    fc.property(server, server, text, (one, other, tool) => {
      expect(serverOf(fullName(one, tool))).toBe(one);
      expect(coversMcp(`mcp__${other}`, fullName(one, tool))).toBe(one === other);
    }),
    { seed: 1, numRuns: 500 },
  );
});
