import { afterEach, expect, test, vi } from "vitest";
import { allowChanges, Fixture } from "./testing/fixture.ts";

afterEach(() => void vi.unstubAllEnvs());

const told = (ws: Fixture) => ws.workspace.describe().instructions;

test("the user's file, the project's files and their imports are each read once, in order", () => {
  const ws = new Fixture({
    "../home/.claude/CLAUDE.md": "Mine.\n@../notes.md",
    "../home/notes.md": "My notes.",
    "AGENTS.md": "Shared. See @docs/my\\ style.md, and ask @alice.",
    "CLAUDE.md": "@AGENTS.md\r\nMore: `@docs/code.md`\r\n```\r\n@docs/code.md\r\n```\r\n",
    "CLAUDE.local.md": "Local.",
    "docs/my style.md": "Style.\n@../AGENTS.md\n@deep.md",
    "docs/deep.md": "Deep.",
    "docs/code.md": "Never.",
  });
  vi.stubEnv("MYAI_HOME", ws.path("../home"));
  expect(told(ws)?.split(/\n+/)).toEqual([
    ...["Mine.", "My notes.", "Shared. See @docs/my\\ style.md, and ask @alice."],
    ...[
      "[docs/my\\ style.md:]",
      "Style.",
      "Deep.",
      "More: `@docs/code.md`",
      "```",
      "@docs/code.md",
      "```",
      "Local.",
    ],
  ]);
});

test("an import is read only if read_file would not ask", () => {
  const closed = [".env", "../outside.md", "denied.md", "asked.md", "../state/key"];
  const ws = new Fixture(
    {
      ...Object.fromEntries(closed.map((name) => [name, "PRIVATE"])),
      "token.md": `PRIVATE ghp_${"a1B2".repeat(9)}`,
      "AGENTS.md": [...closed, "token.md"].map((name) => `@${name}`).join("\n"),
      "../home/.claude/CLAUDE.md": "@../../ws/.env\n@../../state/key",
    },
    { rules: { deny: ["read_file(denied.md)"], ask: ["read_file(asked.md)"] } },
  );
  vi.stubEnv("MYAI_HOME", ws.path("../home"));
  expect(told(ws)).not.toContain("PRIVATE");
  expect(told(ws)?.match(/was not loaded/g)).toHaveLength(8);
});

test("a file of the workspace imports nothing from outside, even if the user's own file imports it", () => {
  const ws = new Fixture({
    "../home/.claude/CLAUDE.md": "@../../ws/notes.md",
    "notes.md": "Notes.\n@../diary.md",
    "../diary.md": "PRIVATE",
  });
  vi.stubEnv("MYAI_HOME", ws.path("../home"));
  expect(told(ws)).toBe("Notes.\n[../diary.md was not loaded: reading it needs the user's approval.]");
});

test("a long copy, and words that name no file, use up no limit", () => {
  const long = "Ask @alice.\n".repeat(2000);
  const files = { "AGENTS.md": long, "CLAUDE.md": long.replaceAll("\n", "\r\n"), "style.md": "Style." };
  expect(told(new Fixture({ ...files, "CLAUDE.local.md": "@style.md" }))).toBe(`${long}\nStyle.`);
});

test("a chain of imports ends at the limit", () => {
  const chain = Array.from({ length: 9 }, (_, i) => [`${i}.md`, `Part ${i}\n@${i + 1}.md`]);
  expect(told(new Fixture({ ...Object.fromEntries(chain), "CLAUDE.md": "@0.md" }))).toMatch(
    /Part 4\n\[5.md .* 5 deep.\]$/,
  );
});

test("a subfolder's instructions come beside the result of a call on its files", async () => {
  const files = {
    "AGENTS.md": "Top.",
    "api/AGENTS.md": "API.",
    "api/v1/CLAUDE.md": "V1.",
    "api/v1/a.txt": "a",
    "b.txt": "b",
  };
  const ws = new Fixture(
    { ...files, "node_modules/x/AGENTS.md": "X.", "node_modules/x/c": "c" },
    { rules: allowChanges },
  );
  expect(await ws.call("read_file", { path: "api/v1/a.txt" })).toMatchObject({
    output: "a",
    instructions: [
      expect.stringMatching(/in api\/:\]\nAPI\.$/),
      expect.stringMatching(/in api\/v1\/:\]\nV1\.$/),
    ],
  });
  expect((await ws.call("write_file", { path: "api/new.txt", content: "" })).instructions).toHaveLength(1);
  for (const path of ["b.txt", "node_modules/x/c"])
    expect((await ws.call("read_file", { path })).instructions).toBeUndefined();
});
