import { expect, test } from "vitest";
import { allowChanges, Fixture } from "../testing/fixture.ts";

const write = (ws: Fixture, path: string) => ws.call("write_file", { path, content: "x" });

test("auto mode covers ordinary edits, in its own conversation only", async () => {
  const ws = new Fixture({}, { rules: { ask: ["edit_file(*.sql)"] } });
  ws.workspace.setMode("chat", "auto");
  expect((await write(ws, "a.txt")).status).toBe("ok");
  expect(ws.asked).toEqual([]);
  for (const path of ["../out.txt", ".vscode/tasks.json", "a.sql"])
    expect((await write(ws, path)).status).toBe("refused");
  expect(ws.asked.flatMap(({ choices }) => choices)).not.toContain("auto");
  const elsewhere = { ...ws.order("write_file", { path: "b.txt", content: "" }), conversation: "other" };
  expect((await ws.workspace.run(elsewhere)).status).toBe("refused");
});

test("an approval offers to switch to auto mode", async () => {
  const ws = new Fixture();
  ws.user = () => ({ choice: "auto" });
  await write(ws, "a.txt");
  await write(ws, "b.txt");
  expect([ws.asked.length, ws.workspace.modes.of("chat"), ws.read("b.txt")]).toEqual([1, "auto", "x"]);
});

test("switching to auto mode lets a waiting edit through", async () => {
  const ws = new Fixture();
  ws.user = () => undefined;
  const outcome = write(ws, "a.txt");
  await expect.poll(() => ws.asked).toHaveLength(1);
  ws.workspace.setMode("chat", "auto");
  expect((await outcome).status).toBe("ok");
});

test.each([
  ["write_file", { path: "a.txt", content: "x" }],
  ["run_command", { command: "touch a.txt" }],
])("no rule, grant or mode covers a guessed %s", async (name, args) => {
  const ws = new Fixture({ b: "" }, { rules: allowChanges, mode: "auto" });
  expect((await ws.workspace.run({ ...ws.order(name, args), guessed: true })).status).toBe("refused");
  expect(ws.asked).toMatchObject([{ choices: ["once"] }]);
  expect(ws.read("a.txt")).toBeUndefined();
  const read = await ws.workspace.run({ ...ws.order("read_file", { path: "b" }), guessed: true });
  expect(read.status).toBe("ok");
});
