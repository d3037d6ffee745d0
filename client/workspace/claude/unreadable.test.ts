import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { maxDefinitionBytes } from "../limits.ts";
import { allowChanges } from "../testing/fixture.ts";
import { ProjectFixture, settingsPath } from "../testing/project.ts";

const settings = '{ "permissions": { "deny": ["Read(./privé/**)"] } }';
const files = { "privé/a.txt": "private", "b.txt": "public", "AGENTS.md": "Be brief." };
const open = (text: string | Buffer) =>
  new ProjectFixture(
    { ...files, ".editorconfig": "[*]\ncharset = koi8-r", [settingsPath]: text },
    { rules: allowChanges },
  );

test.each([
  ["in UTF-16", Buffer.from(`\uFEFF${settings}`, "utf16le")],
  ["in big-endian UTF-16", Buffer.from(`\uFEFF${settings}`, "utf16le").swap16()],
  ["in UTF-8, whatever .editorconfig says", settings],
  ["with a comment and no colon", settings.replace('"deny": [', '"deny" [ // see [1]\n')],
])("deny rules %s hold", async (_, text) => {
  const ws = open(text);
  expect((await ws.call("read_file", { path: "privé/a.txt" })).status).toBe("refused");
  expect(await ws.output("read_file", { path: "b.txt" })).toBe("public");
});

test.each([
  ["in Windows-1252", Buffer.from(settings, "latin1")],
  ["in UTF-16 with no mark", Buffer.from(settings, "utf16le")],
  ["in curly quotes", settings.replace(/"(Read.*?)"/, "“$1”")],
  ["with a rule that is cut", settings.replace("**)", "")],
  ["with rules that are no list", settings.replace(/\[(.*)\]/, "{ $1: true }")],
  ["past the size limit", settings.padEnd(maxDefinitionBytes + 1)],
])("settings %s shut the tools until they are mended", async (_, text) => {
  const ws = open(text);
  expect(await ws.call("read_file", { path: "b.txt" })).toEqual({
    status: "refused",
    output: expect.stringContaining(`${settingsPath} cannot be read, so every tool is shut`),
  });
  expect(await ws.verdict("cat privé/a.txt")).toBe("refused");
  expect((await ws.workspace.listFiles()).files).toEqual([]);
  expect(ws.workspace.describe().instructions).toBeUndefined();
  expect(await ws.problems()).toEqual([
    expect.stringContaining("broken"),
    expect.stringContaining("every tool is shut"),
  ]);

  ws.write({ [settingsPath]: settings });
  expect(await ws.output("read_file", { path: "b.txt" })).toBe("public");
});

test("a command that can no longer be read shuts the tools for its own turn", async () => {
  const command = Buffer.from("---\ndisallowed-tools: Bash\n---\nRévise.", "latin1");
  const ws = new ProjectFixture({ ".claude/commands/git/review.md": command });
  expect((await ws.callWith({ typed: "/git:review it" }, "list_dir")).status).toBe("refused");
  expect((await ws.callWith({ typed: "/other", turn: 9 }, "list_dir")).status).toBe("ok");
});

test("settings behind a link that leads nowhere shut the tools", async () => {
  const ws = open("{}");
  symlinkSync("gone.json", ws.path(".claude/settings.local.json"));
  await ws.reopen();
  expect((await ws.call("list_dir")).status).toBe("refused");
});

test.each([
  ["in UTF-16", { "AGENTS.md": Buffer.from("\uFEFFÉté\r\n", "utf16le") }, /^Été$/],
  [
    "in a declared encoding",
    { "AGENTS.md": Buffer.from("Été", "latin1"), ".editorconfig": "[*.md]\ncharset=latin1" },
    /^Été$/,
  ],
  [
    "in no known encoding",
    { "AGENTS.md": Buffer.from("Été", "latin1") },
    /^\uFFFDt\uFFFD\n\[AGENTS.md is not UTF-8.*Tell the user/,
  ],
])("instructions %s", (_, given, expected) => {
  expect(new ProjectFixture(given).workspace.describe().instructions).toMatch(expected);
});
