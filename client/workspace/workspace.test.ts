import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { Links } from "./access/links.ts";
import { allowChanges, Fixture } from "./testing/fixture.ts";
import { hasSandbox } from "./testing/sandbox.ts";

describe("approvals", () => {
  const create = (ws: Fixture, path: string) =>
    ws.call("write_file", { path, content: String(ws.asked.length) });

  test("show the whole command, and a refusal's reason reaches the model", async () => {
    const ws = new Fixture();
    const command = `${"echo a\n".repeat(300)}touch m`;
    ws.user = () => ({ choice: "refuse", reason: "Use make." });
    expect(await ws.run(command)).toEqual({
      status: "refused",
      output: "The user refused this call. They said: Use make.",
    });
    const choices = ["once", "tool", "rule", ...(hasSandbox ? ["auto"] : [])];
    expect(ws.asked).toMatchObject([{ approval: { command, path: "." }, choices }]);
    expect(ws.read("m")).toBeUndefined();
  });

  test("a grant covers its file or its tool, until grants are cleared", async () => {
    const ws = new Fixture();
    ws.user = () => ({ choice: "file" });
    await create(ws, "a");
    await ws.edit("a", "0", "1");
    ws.user = () => ({ choice: "tool" });
    for (const path of ["b", "c", ".vscode/d"]) {
      if (path === ".vscode/d") ws.user = () => ({ choice: "refuse" });
      await create(ws, path);
    }
    ws.workspace.approvals.clearGrants();
    await create(ws, "a");
    expect(ws.asked.map(({ approval }) => approval.path)).toEqual(["a", "b", ".vscode/d", "a"]);
  });

  test("a saved rule lasts, lives outside the workspace and can be forgotten", async () => {
    const ws = new Fixture();
    ws.user = () => ({ choice: "rule" });
    await create(ws, "app/[id] (x)/a");
    await ws.run("ls -l");
    await ws.reopen();
    ws.user = () => ({ choice: "refuse" });
    expect((await create(ws, "app/[id] (x)/b")).status).toBe("ok");
    expect((await create(ws, "app/i x/b")).status).toBe("refused");
    expect((await ws.run("ls app")).status).toBe("ok");
    expect(readdirSync(ws.root)).toEqual(["app"]);
    await ws.workspace.forgetRule("run_command(ls *)");
    expect((await ws.run("ls app")).status).toBe("refused");
  });

  test("a choice that is not on offer does nothing, and Stop withdraws the question", async () => {
    const [ws, stop] = [new Fixture(), new AbortController()];
    const { approvals } = ws.workspace;
    ws.user = () => undefined;
    const outcome = ws.call("run_command", { command: "touch m" }, { signal: stop.signal });
    await vi.waitFor(() => expect(approvals.pending.value).toHaveLength(1), { timeout: 20_000 });
    expect(approvals.answer("call-1", { choice: "file" })).toBe(false);
    stop.abort();
    expect(approvals.answer("call-1", { choice: "once" })).toBe(false);
    expect((await outcome).status).toBe("cancelled");
    expect(ws.read("m")).toBeUndefined();
  });

  test("with no user present they are refused at once", async () => {
    const ws = new Fixture({}, { unattended: true });
    expect(await create(ws, "a")).toMatchObject({
      status: "refused",
      output: expect.stringContaining("no user is present"),
    });
    expect(ws.asked).toEqual([]);
  });
});

test("plan mode, from the call or set here, refuses changes and allows reads", async () => {
  const ws = new Fixture({ f: "a" }, { rules: allowChanges });
  const planned = await ws.workspace.run({ ...ws.order("run_command", { command: "rm f" }), plan: true });
  expect(planned).toMatchObject({ status: "refused", output: expect.stringContaining("plan mode") });
  ws.workspace.setMode("chat", "plan");
  expect((await ws.edit("f", "a", "b")).status).toBe("refused");
  expect(await ws.output("read_file", { path: "f" })).toBe("a");
  ws.workspace.setMode("chat", "ask");
  expect((await ws.edit("f", "a", "b")).status).toBe("ok");
});

test("the description holds AGENTS.md and CLAUDE.md, and follows no link outside", () => {
  const ws = new Fixture({
    "AGENTS.md": "\uFEFFUsé\r\ntabs\r\n",
    "CLAUDE.md": "c".repeat(40_000),
    "../private": "p",
  });
  expect(ws.workspace.describe()).toMatchObject({
    name: "ws",
    folders: [ws.root],
    instructions: expect.stringMatching(/^Usé\ntabs\n\nc+\n\[Cut/),
  });
  rmSync(ws.path("AGENTS.md"));
  symlinkSync("../private", ws.path("AGENTS.md"));
  expect(ws.workspace.describe().instructions).toMatch(/^c+\n\[Cut. The rest is in CLAUDE.md.\]$/);
});

test("a wrong call gets an answer that the model can act on", async () => {
  const ws = new Fixture({ f: "a" });
  expect(await ws.output("constructor")).toContain("The tools are read_file,");
  expect(await ws.output("read_file", "f")).toContain("must be an object");
  expect(await ws.output("read_file", { path: "f", limit: null, why: "x" })).toBe(
    "a\n[Ignored, as read_file has no such argument: why.]",
  );
});

test.each([
  [[], false],
  [["read_file(*.key)"], true],
])(
  "with the deny rules %j, whether opening a workspace looks for links in every folder is %s",
  (deny, looks) => {
    const refresh = vi.spyOn(Links.prototype, "refresh");
    new Fixture({ f: "a" }, { rules: { deny } });
    expect(refresh.mock.calls.length > 0).toBe(looks);
    refresh.mockRestore();
  },
);
