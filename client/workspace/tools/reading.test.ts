import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { maxReadBytes } from "../limits.ts";
import { FakeEditor, type Files, Fixture, temporaryFolder, writeFiles } from "../testing/fixture.ts";
import type { WorkspaceOptions } from "../types.ts";

afterEach(() => vi.unstubAllEnvs());

const numbered = (lines: number) => Array.from({ length: lines }, (_, i) => `line ${i + 1}\n`).join("");

describe("read_file", () => {
  test("gives the same text however the file was saved", async () => {
    const ws = new Fixture({ clean: "é\nb\n", "saved on windows": "\uFEFFé\r\nb\r\n" });
    for (const path of ["clean", "saved on windows"])
      expect(await ws.output("read_file", { path })).toBe("é\nb\n");
  });

  test("says where it cut, and how to go on", async () => {
    const ws = new Fixture({ f: numbered(2500), wide: `${"é".repeat(maxReadBytes)}\nb`, empty: "" });
    expect(await ws.output("read_file", { path: "f" })).toMatch(
      /line 2000\n\[Lines 1-2000 of 2500. For more, use offset 2001.\]$/,
    );
    expect(await ws.output("read_file", { path: "f", offset: 2500 })).toBe(
      "line 2500\n[Lines 2500-2500 of 2500.]",
    );
    expect(await ws.output("read_file", { path: "f", offset: 2501 })).toContain("has 2500 lines");
    expect(await ws.output("read_file", { path: "wide" })).toMatch(/^é+\n\[Line 1 is cut/);
    expect(await ws.output("read_file", { path: "wide", offset: 2 })).toBe("b\n[Lines 2-2 of 2.]");
    expect(await ws.output("read_file", { path: "empty" })).toBe("[The file is empty.]");
  });

  test("reads a few lines of a 50 MB log", async () => {
    const filler = `${"x".repeat(99)}\n`;
    const ws = new Fixture({ log: filler.repeat(399_999) + numbered(6) + filler.repeat(100_000) });
    expect(await ws.output("read_file", { path: "log", offset: 400_000, limit: 5 })).toBe(
      `${numbered(5)}[Lines 400000-400004. For more, use offset 400005.]`,
    );
  });

  test("explains what it cannot read", async () => {
    const ws = new Fixture({
      "d/app.tsx": "",
      bin: Buffer.from([1, 0]),
      latin: Buffer.from("café", "latin1"),
    });
    execFileSync("mkfifo", [ws.path("pipe")]);
    symlinkSync("loop", ws.path("loop"));
    const read = (path: unknown) => ws.output("read_file", { path });
    expect(await read("d/App.ts")).toBe("d/App.ts does not exist. Did you mean d/app.tsx?");
    expect(await read("d")).toContain("Use list_dir");
    expect(await read("bin")).toContain("binary");
    expect(await read("latin")).toContain("not UTF-8");
    expect(await read("pipe")).toContain("not a regular file");
    expect(await read("loop")).toContain("symbolic links");
    expect(await read(7)).toBe("path must be a string. The call is read_file(path, offset?, limit?).");
  });
});

const project: Files = {
  ".gitignore": "out/\n*.log\n",
  ".env": "TOKEN=needle",
  ".github/ci.yml": "needle",
  "a.log": "needle",
  "out/x.ts": "needle",
  "private/plan.ts": "needle",
  "src/(app)/page.ts": "",
  "src/a.ts": "\uFEFFneedle\r\nhay\r\nNEEDLE é\r\n",
  "src/node_modules/p/x.ts": "needle",
  "src/b.md": "a-needle",
  "src/blob": Buffer.from("needle\0"),
};
const rules = { deny: ["read_file(private/**)"] };

test("list_dir marks folders and bounds its list", async () => {
  const ws = new Fixture(project, { rules });
  expect(await ws.output("list_dir")).toBe(".env\n.github/\n.gitignore\na.log\nout/\nsrc/");
  ws.write(Object.fromEntries(Array.from({ length: 250 }, (_, i) => [`many/${i}`, ""])));
  expect(await ws.output("list_dir", { path: "many" })).toMatch(/\[200 of 250 shown. Use glob/);
});

test.each([
  ["**/*.ts", "src/(app)/page.ts\nsrc/a.ts"],
  ["*.{md,yml}", ".github/ci.yml\nsrc/b.md"],
  ["./src/*.ts", "src/a.ts"],
  ["src/(app)/*", "src/(app)/page.ts"],
  ["out/*", "out/x.ts"],
  [".env", "[No files match. Ignored files are left out.]"],
])("glob %s", async (pattern, expected) => {
  expect(await new Fixture(project, { rules }).output("glob", { pattern })).toBe(expected);
});

test.each([
  [{ pattern: "*.ts", path: "src" }, "src/(app)/page.ts\nsrc/a.ts"],
  [{ pattern: "(app)/*", path: "src/" }, "src/(app)/page.ts"],
  [{ pattern: "*", path: "src/(app)" }, "src/(app)/page.ts"],
])("glob within a folder: %j", async (args, expected) => {
  expect(await new Fixture(project, { rules }).output("glob", args)).toBe(expected);
});

describe.each(["ripgrep", "built in"])("grep, %s", (engine) => {
  function open(files: Files, options: Partial<WorkspaceOptions> = {}) {
    if (engine === "built in") vi.stubEnv("PATH", "");
    return new Fixture(files, { rules, ...options });
  }

  test.each([
    [{ pattern: "needle" }, ".github/ci.yml:1:needle\nsrc/a.ts:1:needle\nsrc/b.md:1:a-needle"],
    [{ pattern: "^needle$", path: "src" }, "src/a.ts:1:needle"],
    [{ pattern: "needle É", case_insensitive: true }, "src/a.ts:3:NEEDLE é"],
    [{ pattern: "needle", glob: "*.{ts,log}" }, "src/a.ts:1:needle"],
    [{ pattern: "needle", glob: "src/**/*.md" }, "src/b.md:1:a-needle"],
    [{ pattern: "-needle" }, "src/b.md:1:a-needle"],
    [{ pattern: "a\\-n" }, "src/b.md:1:a-needle"],
    [{ pattern: "needle", path: "a.log" }, "a.log:1:needle"],
    [{ pattern: "needle", path: "out" }, "out/x.ts:1:needle"],
    [{ pattern: "needle", path: "src/node_modules" }, "src/node_modules/p/x.ts:1:needle"],
    [{ pattern: "TOKEN" }, "[No matches.]"],
  ])("%j", async (args, expected) => {
    expect(await open(project).output("grep", args)).toBe(expected);
  });

  test("bounds the matches and their lines", async () => {
    const ws = open({ f: numbered(500), wide: `wide${"é".repeat(5000)}` });
    expect(await ws.output("grep", { pattern: "line" })).toMatch(/f:100:line 100\n\[Cut at 100 matches/);
    expect(await ws.output("grep", { pattern: "wide" })).toMatch(/^wide:1:wideé{296} \[line cut\]$/);
  });

  test("searches every folder, and unsaved text in place of the disk's", async () => {
    const [second, editor] = [temporaryFolder(), new FakeEditor()];
    writeFiles(second, { g: "needle" });
    const ws = open({ f: "needle on disk" }, { folders: [second], editor });
    editor.buffers.set(ws.path("f"), "\nneedle unsaved");
    const lines = (await ws.output("grep", { pattern: "needle" })).split("\n");
    expect(lines.sort()).toEqual([`${second}/g:1:needle`, "f:2:needle unsaved"]);
  });

  test("gives the text around a match in a minified line", async () => {
    const ws = open({ f: `${"é😀".repeat(20_000)}findMe(1)${"b".repeat(20_000)}\n` });
    expect(await ws.output("grep", { pattern: "findMe" })).toMatch(
      /^f:1:\[line cut\] [é😀]{60,}findMe\(1\)b{100,200} \[line cut\]$/u,
    );
  });

  test("gives each line near a match once", async () => {
    const output = await open({ f: numbered(9) }).output("grep", { pattern: "[139]", context: 1 });
    expect(output).toBe("f:1:line 1\nf-2-line 2\nf:3:line 3\nf-4-line 4\nf-8-line 8\nf:9:line 9");
  });

  test.each(["iter_text(", "rows[0]", "other(|iter_text(", "r\\.iter_text("])(
    "takes %s as plain text",
    async (pattern) => {
      expect(await open({ f: "r.iter_text(rows[0])\n" }).output("grep", { pattern })).toBe(
        "f:1:r.iter_text(rows[0])\n[The pattern was taken as plain text.]",
      );
    },
  );

  test.each(["app/[lang]/(shop)/*.tsx", "**/(shop)/*.[jt]sx", "app/\\[lang\\]/**", "**/[...id].tsx"])(
    "finds the folders of routes with %s",
    async (glob) => {
      const file = "app/[lang]/(shop)/[...id].tsx";
      const ws = open({ [file]: "needle" });
      expect(await ws.output("grep", { pattern: "needle", glob })).toBe(`${file}:1:needle`);
      expect(await ws.output("glob", { pattern: glob })).toBe(file);
    },
  );

  test("explains a bad pattern", async () => {
    const { status, output } = await open(project).call("grep", { pattern: "f(" });
    expect(status).toBe("error");
    expect(output).toMatch(/unclosed group|unterminated group/);
  });
});

test.each(["[[:alpha:]]", "^(a+)+$"])(
  "the built-in search says that it cannot handle %s",
  async (pattern) => {
    vi.stubEnv("PATH", "");
    const ws = new Fixture({ f: `${"a".repeat(60)}!` });
    expect(await ws.output("grep", { pattern })).toContain("the built-in search cannot handle this pattern");
  },
);

test("the editor's tools work with an editor, and explain its absence", async () => {
  const editor = new FakeEditor();
  const ws = new Fixture({ "a.ts": "", ".env": "" }, { editor });
  editor.active = {
    path: ws.path("a.ts"),
    language: "typescript",
    line: 3,
    selection: { start: 2, end: 3, text: "b\nc" },
  };
  expect(await ws.output("get_active_editor")).toBe(
    "a.ts (typescript) is open, with lines 2-3 selected:\nb\nc",
  );
  editor.active.path = ws.path(".env");
  expect((await ws.call("get_active_editor")).status).toBe("refused");
  await ws.call("open_file", { path: "a.ts", line: 3 });
  expect(editor.opened).toEqual([[ws.path("a.ts"), 3]]);

  const bare = new Fixture({ "a.ts": "" });
  expect(await bare.output("get_active_editor")).toContain("no editor");
  expect(await bare.output("open_file", { path: "a.ts", line: 3 })).toContain("a.ts:3");
});
