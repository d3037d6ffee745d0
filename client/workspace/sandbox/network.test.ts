// Every server here is one that the test started on loopback, and every name is made up.
import { promises as dns, type LookupAddress } from "node:dns";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Fixture } from "../testing/fixture.ts";
import { autoFixture, hasSandbox, localServer } from "../testing/sandbox.ts";
import type { Rules } from "../types.ts";

afterEach(() => vi.restoreAllMocks());

const serve = (port: number) =>
  `node -e 'const s = http.createServer((_, r) => r.end("served")).listen(${port}, "127.0.0.1", () => console.log("port", s.address().port + ""))'`;
const get = (url: string, options = "") => `curl -fsS ${options} ${url}`;

async function startServer(ws: Fixture, port = 0) {
  const id = await ws.start(serve(port));
  const [text, note] = (await ws.output("read_output", { id, wait_seconds: 20 })).split(/(?<=\n)(?=\[)/);
  return { id, note, port: Number(/port (\d+)/.exec(text)?.[1]) };
}

/** A server under the name packages.test. As that leads to this machine, its port is allowed too. */
async function withHost(rules: Rules = {}, unattended = false) {
  const server = await localServer("package");
  const found: LookupAddress[] = [{ address: "127.0.0.1", family: 4 }];
  const lookup = vi.spyOn(dns, "lookup").mockResolvedValue(found as never);
  const allow = [`network(localhost:${server.port})`, ...(rules.allow ?? [])];
  const ws = autoFixture({}, { rules: { ...rules, allow }, unattended });
  const host = `packages.test:${server.port}`;
  return { ws, server, lookup, host, url: `http://${host}/a` };
}

describe.skipIf(!hasSandbox)("servers", () => {
  test("a later command and the user's browser reach a background server, and other conversations do not", async () => {
    const ws = autoFixture();
    const { id, port } = await startServer(ws);
    const url = `http://127.0.0.1:${port}/`;
    expect((await ws.run(get(url))).output).toBe("served\n[Exit code 0.]");
    expect(await (await fetch(url)).text()).toBe("served");
    const other = await ws.workspace.run({
      ...ws.order("run_command", { command: get(url) }),
      conversation: "other",
    });
    expect(other.status).toBe("error");
    await ws.workspace.terminals.stop(id);
    await expect(fetch(url)).rejects.toThrow();
    expect(ws.asked).toEqual([]);
  });

  test("the machine's own ports are closed, and a server inside on such a port gets another", async () => {
    const [ws, mine] = [autoFixture(), await localServer("the user's")];
    const { sandbox } = await ws.run(get(`http://127.0.0.1:${mine.port}/`));
    expect(sandbox?.blocked).toEqual([{ kind: "network", target: `localhost:${mine.port}` }]);
    const { note } = await startServer(ws, mine.port);
    expect(await (await fetch(/http:\S+\d/.exec(note)?.[0] ?? "")).text()).toBe("served");
    expect(mine.requests).toEqual([]);
  });

  test("a confined command reaches a server that the user approved, and a port that a rule names", async () => {
    const named = await localServer("named");
    const ws = new Fixture(
      {},
      { rules: { allow: ["run_command(curl *)", `network(localhost:${named.port})`] } },
    );
    ws.user = () => ({ choice: "once" });
    const { port } = await startServer(ws);
    expect(await ws.run(get(`http://127.0.0.1:${port}/ http://127.0.0.1:${named.port}/`))).toMatchObject({
      output: "servednamed\n[Exit code 0.]",
      sandbox: { confined: true },
    });
    expect(ws.asked).toHaveLength(1);
  });
});

describe.skipIf(!hasSandbox)("hosts", () => {
  test("one is asked for by name, once or for the workspace", async () => {
    const { ws, url, host, server } = await withHost();
    ws.user = () => ({ choice: "once" });
    expect((await ws.run(`${get(url)} && ${get(url, "--proxytunnel")}`)).output).toBe(
      "packagepackage\n[Exit code 0.]",
    );
    expect(ws.asked).toMatchObject([{ approval: { reason: "host", path: host }, choices: ["once", "rule"] }]);
    expect(server.requests).toEqual([`${host}/a`, `${host}/a`]);
    ws.user = () => ({ choice: "rule" });
    await ws.run(get(url));
    await ws.reopen();
    expect((await ws.run(get(url))).status).toBe("ok");
    expect([ws.asked.length, ws.workspace.savedRules()]).toEqual([2, [`network(${host})`]]);
  });

  test.each([
    ["the user refuses", {}, false, 1],
    ["a rule denies", { allow: ["network"], deny: ["network(*.test)"] }, false, 0],
    ["no user is present", {}, true, 0],
  ])(
    "if %s, the name is not even looked up, and the model is told",
    async (_, rules, unattended, questions) => {
      const { ws, url, host, lookup } = await withHost(rules, unattended);
      const { output, sandbox } = await ws.run(`${get(url)} || ${get(url, "--proxytunnel")}`);
      expect(output).toContain(`The sandbox blocked the network: ${host}.`);
      expect(sandbox?.blocked).toEqual([{ kind: "network", target: host }]);
      expect(lookup).not.toHaveBeenCalled();
      expect(ws.asked).toHaveLength(questions);
    },
  );

  test("an allowed name does not open this machine's ports", async () => {
    const { ws } = await withHost({ allow: ["network"] });
    const mine = await localServer("the user's");
    expect((await ws.run(get(`http://packages.test:${mine.port}/`))).status).toBe("error");
    expect(ws.asked).toMatchObject([{ approval: { path: `localhost:${mine.port}` } }]);
    expect(mine.requests).toEqual([]);
  });

  test("the time that the user takes does not count against the command", async () => {
    const { ws, url } = await withHost();
    ws.user = ({ call }) =>
      void setTimeout(() => ws.workspace.approvals.answer(call, { choice: "once" }), 2200);
    expect((await ws.call("run_command", { command: get(url), timeout_seconds: 2 })).status).toBe("ok");
  });

  test("a question is withdrawn on Stop", async () => {
    const { ws, url } = await withHost();
    const stop = new AbortController();
    ws.user = () => void stop.abort();
    expect((await ws.call("run_command", { command: get(url) }, { signal: stop.signal })).status).toBe(
      "cancelled",
    );
    expect(ws.workspace.approvals.pending.value).toEqual([]);
  });

  test("a background command's question is put when its output is read", async () => {
    const { ws, url } = await withHost();
    ws.user = () => ({ choice: "once" });
    const id = await ws.start(get(url));
    expect(await ws.output("read_output", { id, wait_seconds: 20 })).toMatch(/^package\n\[/);
    expect(ws.asked).toMatchObject([{ approval: { tool: "read_output", reason: "host" } }]);
  });
});
