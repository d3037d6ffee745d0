import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { allowChanges, Fixture, temporaryFolder, writeFiles } from "../testing/fixture.ts";

describe("outside the workspace", () => {
  test("a link asks each time, by its real path, with no lasting choice", async () => {
    const ws = new Fixture({ "../outside/n.txt": "n" }, { rules: allowChanges });
    const outside = ws.path("../outside");
    symlinkSync("../outside", ws.path("vendor"));
    symlinkSync("../outside/later.txt", ws.path("dangling"));
    ws.user = () => ({ choice: "once" });
    expect(await ws.output("read_file", { path: "vendor/n.txt" })).toBe("n");
    await ws.call("read_file", { path: "vendor/n.txt" });
    await ws.call("write_file", { path: "vendor/new.txt", content: "x" });
    await ws.call("write_file", { path: "dangling", content: "x" });
    await ws.call("run_command", { command: "true", cwd: "vendor" });
    await ws.call("glob", { pattern: "../outside/*" });
    expect(ws.asked.map(({ approval, choices }) => [approval.reason, approval.path, choices])).toEqual(
      ["n.txt", "n.txt", "new.txt", "later.txt", "", ""].map((name) => [
        "outside",
        join(outside, name),
        ["once"],
      ]),
    );
  });

  test("a failed edit reveals nothing unasked", async () => {
    const ws = new Fixture({ "../ws-sibling/f": "private words" });
    expect((await ws.edit("../ws-sibling/f", "private word!", "x")).output).not.toContain("words");
  });

  test("nor does an edit that changes nothing", async () => {
    const ws = new Fixture({ "../outside/f": "guess\n" });
    expect((await ws.edit("../outside/f", "guess\r\n", "guess\n")).status).toBe("refused");
  });

  test("the other folders count as inside", async () => {
    const second = temporaryFolder();
    writeFiles(second, { f: "two" });
    const ws = new Fixture({}, { folders: [second] });
    expect(await ws.output("read_file", { path: join(second, "f") })).toBe("two");
    expect((await ws.workspace.listFiles()).files).toEqual([join(second, "f")]);
  });

  test("no path reads or writes there unasked", async () => {
    const ws = new Fixture(
      { "d/f": "inside", "../out/f": "outside" },
      { rules: allowChanges, unattended: true },
    );
    symlinkSync("../../out", ws.path("d/exit"));
    symlinkSync("..", ws.path("d/up"));
    symlinkSync("../out/new", ws.path("dangling"));
    symlinkSync("d/exit/../nowhere", ws.path("crooked"));
    symlinkSync(ws.path("../out/f"), ws.path("file"));
    const name = fc.constantFrom(
      "..",
      ".",
      "",
      "d",
      "f",
      "up",
      "exit",
      "out",
      "ws",
      "dangling",
      "crooked",
      "file",
      "new",
    );
    const paths = fc.array(name, { minLength: 1, maxLength: 6 }).map((names) => `./${names.join("/")}`);
    const property = fc.asyncProperty(paths, async (path) => {
      expect(await ws.output("read_file", { path })).not.toBe("outside");
      expect(await ws.output("grep", { pattern: "outsid.", path })).not.toContain(":outside");
      await ws.edit(path, "outside", "changed");
      await ws.call("write_file", { path, content: "written" });
    });
    await fc.assert(property, { seed: 7, numRuns: 300 });
    expect(readdirSync(ws.path("../out"))).toEqual(["f"]);
    expect(readFileSync(ws.path("../out/f"), "utf8")).toBe("outside");
    expect(readdirSync(dirname(ws.root)).sort()).toEqual(["out", "state", "ws"]);
  });
});

test("the state folder is out of reach, even inside the workspace", async () => {
  const ws = new Fixture({ "state/device.json": "needle" }, { stateDir: "state", rules: allowChanges });
  symlinkSync("state", ws.path("link"));
  ws.user = () => ({ choice: "once" });
  expect((await ws.call("read_file", { path: "link/device.json" })).status).toBe("refused");
  expect((await ws.call("write_file", { path: "state/rules/x", content: "" })).status).toBe("refused");
  expect(await ws.output("grep", { pattern: "needle" })).toBe("[No matches.]");
  expect((await ws.workspace.listFiles()).files).toEqual([]);
  expect(ws.asked).toEqual([]);
});

test("a likely secret asks first, under any name, and is not listed", async () => {
  const files = { ".env": "A=1", "keys/id_rsa": "k", ".env.example": "A=", "keys/id_rsa.pub": "p" };
  const ws = new Fixture(files, { rules: { allow: ["read_file", "edit_file"] } });
  symlinkSync(".env", ws.path("notes"));
  for (const path of [".env", "notes", "keys/id_rsa"]) {
    expect((await ws.call("read_file", { path })).status).toBe("refused");
    expect(await ws.workspace.mayRead(path)).toBe(false);
  }
  expect((await ws.edit(".env", "A", "B")).status).toBe("refused");
  expect(ws.asked.map(({ approval }) => [approval.reason, approval.diff])).toEqual(
    Array(4).fill(["secret", undefined]),
  );
  expect((await ws.workspace.listFiles()).files).toEqual([".env.example", "keys/id_rsa.pub"]);
  ws.workspace.setRules({ allow: ["read_file(.env)"] });
  expect(await ws.output("read_file", { path: ".env" })).toBe("A=1");
});

test.each([
  ".git/hooks/pre-commit",
  ".vscode/tasks.json",
  "sub/.Claude/settings.json",
  ".github/workflows/ci.yml",
  "sub/.git",
])("writing %s asks even with edits allowed", async (path) => {
  const ws = new Fixture({}, { rules: allowChanges });
  await ws.call("write_file", { path, content: "x" });
  expect(ws.asked).toMatchObject([{ approval: { reason: "runs_later" }, choices: ["once"] }]);
  expect(ws.read(path)).toBeUndefined();
});

test("a diff too large to show is refused by name, and not cut", async () => {
  const ws = new Fixture();
  expect(await ws.output("write_file", { path: "a.txt", content: "line\n".repeat(1 << 18) })).toContain(
    "over 1 MiB",
  );
  expect(ws.asked).toEqual([]);
});
