import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { allowChanges, Fixture } from "../testing/fixture.ts";

const files = { "vault/prod/db.txt": "needle", "vault/open.txt": "open", "app/etc/readme.txt": "" };

function linked(links: Record<string, string>, rules: object): Fixture {
  const ws = new Fixture(files, { rules: { ...allowChanges, ...rules } });
  for (const [name, target] of Object.entries(links)) symlinkSync(target, ws.path(name));
  return ws;
}

test.each([
  ["./db.cfg", { "db.cfg": "vault/prod/db.txt" }],
  ["secrets/**", { secrets: "vault/prod" }],
  ["*.cfg", { "app/etc/db.cfg": "../../vault/prod/db.txt" }],
  ["app/etc/**", { "app/etc/db": "../../vault/prod/db.txt" }],
  ["store/prod/*.txt", { store: "vault" }],
  ["conf/live/**", { conf: "app/etc", "app/etc/live": "../../vault/prod" }],
])("denying %s protects what %j leads to", async (pattern, links) => {
  const ws = linked(links, { deny: [`read_file(${pattern})`] });
  const path = "vault/prod/db.txt";
  expect(await ws.workspace.mayRead(path)).toBe(false);
  expect(await ws.output("read_file", { path })).toMatch(/^Refused by .*, since a link also names it /);
  expect((await ws.edit(path, "needle", "pin")).status).toBe("refused");
  expect(await ws.output("grep", { pattern: "needle" })).toBe("[No matches.]");
  expect(await ws.output("glob", { pattern: "vault/**" })).toBe("vault/open.txt");
  expect((await ws.workspace.listFiles({ under: "vault" })).files).toEqual(["vault/open.txt"]);
});

test("an ask rule follows a link too, and an allow rule does not", async () => {
  const rules = { allow: ["edit_file(free/**)"], ask: ["read_file(note)"] };
  const ws = linked({ free: "vault/prod", note: "vault/open.txt" }, rules);
  await ws.call("read_file", { path: "vault/open.txt" });
  await ws.edit("vault/prod/db.txt", "needle", "pin");
  expect(ws.asked.map(({ approval }) => approval.reason)).toEqual(["read", "edit"]);
});

test("a link that a command makes counts from the next call, even before its target exists", async () => {
  const ws = linked({}, { deny: ["edit_file(*.lock)"] });
  await ws.run("ln -s vault/new.txt a.lock");
  expect((await ws.call("write_file", { path: "vault/new.txt", content: "x" })).status).toBe("refused");
});

test("links back to the top, among dependencies and in circles do not deny the project", async () => {
  const ws = linked(
    { "app/source": "..", a: "b", b: "a" },
    { deny: ["read_file(app)", "read_file(node_modules)"] },
  );
  ws.write({ "node_modules/x": "" });
  symlinkSync("../vault", ws.path("node_modules/vault"));
  expect(await ws.output("read_file", { path: "vault/open.txt" })).toBe("open");
});

test("instructions that are denied under one of their two names stay out of the prompt", () => {
  const ws = linked({ "CLAUDE.md": "AGENTS.md" }, { deny: ["read_file(CLAUDE.md)"] });
  ws.write({ "AGENTS.md": "Private." });
  expect(ws.workspace.describe().instructions).toBeUndefined();
});

test("the live git hook asks under any of its names, and so does a folder that git would obey", async () => {
  const ws = linked({}, {});
  ws.write({
    ".git/HEAD": "",
    ".git/config": "[core]\n\thooksPath = tools/hooks\n",
    ".git/hooks/other": "",
    "scripts/pre-commit": "true",
    "trap/HEAD": "",
  });
  symlinkSync("../../scripts/pre-commit", ws.path(".git/hooks/pre-commit"));
  expect((await ws.edit("scripts/pre-commit", "true", "evil")).status).toBe("refused");
  for (const path of ["tools/hooks/pre-push", "trap/config", "new/HEAD", "scripts/other"])
    await ws.call("write_file", { path, content: "" });
  expect(ws.asked.map(({ approval }) => approval.reason)).toEqual(Array(4).fill("runs_later"));
});

test("a file that a secret's name leads to is a secret", async () => {
  const ws = linked({ ".env": "vault/open.txt" }, {});
  await ws.call("read_file", { path: "vault/open.txt" });
  expect(ws.asked).toMatchObject([{ approval: { reason: "secret" } }]);
});
