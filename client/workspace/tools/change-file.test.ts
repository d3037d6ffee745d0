import {
  chmodSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { describe, expect, test } from "vitest";
import { allowChanges, FakeEditor, type Files, Fixture } from "../testing/fixture.ts";

const allowed = (files: Files, editor?: FakeEditor) => new Fixture(files, { rules: allowChanges, editor });

describe("edit_file", () => {
  test.each([false, true])("leaves dollar patterns as they are (replace_all: %s)", async (all) => {
    const ws = allowed({ f: "a X b" });
    await ws.call("edit_file", { path: "f", old_string: "X", new_string: "$& $$ $' $1", replace_all: all });
    expect(ws.read("f")).toBe("a $& $$ $' $1 b");
  });

  test.each([
    ["CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nB", "a\r\nB\r\nc\r\n"],
    ["a line added to CRLF", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["mixed endings", "a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nC", "a\r\nb\nC\r\n"],
    ["a byte order mark", "\uFEFFé\n", "é", "è", "\uFEFFè\n"],
    [
      "spaces for tabs",
      "if a {\n\tb()\n}\n",
      "if a {\n    b()\n}",
      "if a {\n    b()\n    if c {\n        d()\n    }\n}",
      "if a {\n\tb()\n\tif c {\n\t\td()\n\t}\n}\n",
    ],
    [
      "lost indentation",
      "class A:\n    def f():\n        x\n",
      "def f():\n    x\n",
      "def f():\n    y\n",
      "class A:\n    def f():\n        y\n",
    ],
    [
      "parts of lines",
      "\tx = f(a,  \n\t\tb) + 1 \n",
      "f(a,\n  b)",
      "g(a,\n  c)",
      "\tx = g(a,\n\t\tc) + 1 \n",
    ],
    ["trailing spaces", "a  \r\nb\r\nc\r\n", "a\nb", "a\nB", "a  \r\nB\r\nc\r\n"],
  ])("keeps the file's own form: %s", async (_, before, oldString, newString, after) => {
    const ws = allowed({ f: before });
    expect((await ws.edit("f", oldString, newString)).status).toBe("ok");
    expect(ws.read("f")).toBe(after);
  });

  test("says when a match was loose, and takes none that is ambiguous", async () => {
    const ws = allowed({ f: "  a\n  b\n", g: " a\n b\n\ta\n\tb\n" });
    expect((await ws.edit("f", "a\nb", "a\nc")).output).toContain("indentation");
    expect((await ws.edit("g", "a\nb", "a\nc")).output).toContain("2 places, at lines 1, 3");
  });

  test("answers a failed match with the closest lines", async () => {
    const ws = allowed({ f: "one\ntwo\nthree\nconst total = price * count;\nfive\nsix\n" });
    const { status, output } = await ws.edit("f", "const total = price*amount;", "x");
    expect(status).toBe("error");
    expect(output).toContain("3-5:\nthree\nconst total = price * count;\nfive");
  });

  test("wants a unique match, and counts overlapping ones", async () => {
    const ws = allowed({ f: "aaa" });
    expect((await ws.edit("f", "aa", "b")).output).toContain("set replace_all");
    expect(ws.read("f")).toBe("aaa");
  });

  test("applies two edits of one step in order", async () => {
    const ws = allowed({ f: "a b" });
    await Promise.all([ws.edit("f", "a", "A"), ws.edit("f", "b", "B")]);
    expect(ws.read("f")).toBe("A B");
  });

  test("keeps the mode and both kinds of link, and leaves no other file", async () => {
    const ws = allowed({ script: "a", shared: "a" });
    chmodSync(ws.path("script"), 0o751);
    symlinkSync("script", ws.path("soft"));
    linkSync(ws.path("shared"), ws.path("hard"));
    await ws.edit("soft", "a", "b");
    await ws.edit("hard", "a", "b");
    expect([ws.read("script"), ws.read("shared")]).toEqual(["b", "b"]);
    expect(statSync(ws.path("script")).mode & 0o777).toBe(0o751);
    expect(lstatSync(ws.path("soft")).isSymbolicLink()).toBe(true);
    expect(readdirSync(ws.root).sort()).toEqual(["hard", "script", "shared", "soft"]);
  });

  test("refuses a file in an undeclared encoding by name", async () => {
    const bytes = Buffer.from("a café", "latin1");
    const ws = allowed({ "old.txt": bytes });
    expect((await ws.edit("old.txt", "a", "b")).output).toMatch(/^old.txt is not UTF-8/);
    expect(readFileSync(ws.path("old.txt"))).toEqual(bytes);
  });

  test("refuses a read-only file", async () => {
    const ws = allowed({ f: "a" });
    chmodSync(ws.path("f"), 0o444);
    expect((await ws.edit("f", "a", "b")).output).toContain("read-only");
  });

  test("works from the unsaved buffer", async () => {
    const editor = new FakeEditor();
    const ws = new Fixture({ f: "a\n" }, { editor });
    editor.buffers.set(ws.path("f"), "a\nmine\n");
    ws.user = () => ({ choice: "once" });
    expect(await ws.output("read_file", { path: "f" })).toBe("a\nmine\n");
    expect(await ws.output("grep", { pattern: "mine" })).toBe("f:2:mine");
    await ws.edit("f", "a", "b");
    expect(ws.asked[0]?.approval.diff).toBe("--- f\n+++ f\n@@ -1,2 +1,2 @@\n-a\n+b\n mine\n");
    expect(ws.asked[0]?.texts).toEqual({ path: ws.path("f"), before: "a\nmine\n", after: "b\nmine\n" });
    expect(ws.read("f")).toBe("b\nmine\n");
  });

  test("reports the editor's new errors only", async () => {
    const editor = new FakeEditor();
    editor.check = (text) =>
      text.split("\n").flatMap((line, i) => (line.startsWith("bad") ? { line: i + 1, message: line } : []));
    const ws = allowed({ f: "ok\nbad old\n" }, editor);
    expect((await ws.edit("f", "ok", "ok\nbad new")).output).toBe(
      "Edited f.\n[Lines 1-3 now:]\nok\nbad new\nbad old\nThe editor reports 1 new error:\nline 2: bad new",
    );
  });
});

describe("write_file", () => {
  test("makes parent folders", async () => {
    const ws = allowed({});
    const { changes } = await ws.call("write_file", { path: "a b/é/f", content: "x\n" });
    expect(ws.read("a b/é/f")).toBe("x\n");
    expect(changes?.[0]?.diff).toContain("@@ -0,0 +1,1 @@\n+x\n");
  });

  test("names a missing argument and touches nothing", async () => {
    const ws = allowed({ f: "kept" });
    expect(await ws.output("write_file", { path: "f" })).toBe(
      "Missing argument: content. The call is write_file(path, content).",
    );
    expect(ws.read("f")).toBe("kept");
  });

  test("overwrites only what the model has read, all of it, as it is now", async () => {
    const ws = allowed({ f: "\uFEFFa\r\nb\r\n" });
    const write = () => ws.output("write_file", { path: "f", content: "x\ny\n" });
    expect(await write()).toContain("have not read it");
    await ws.call("read_file", { path: "f", limit: 1 });
    expect(await write()).toContain("has lines that you have not read");
    await ws.call("read_file", { path: "f", offset: 2 });
    ws.write({ f: "\uFEFFa\r\nmine\r\n" });
    expect(await write()).toContain("changed since");
    await ws.call("read_file", { path: "f" });
    await ws.edit("f", "a", "A");
    expect(await write()).toMatch(/^Overwrote f\./);
    expect(ws.read("f")).toBe("\uFEFFx\r\ny\r\n");
  });

  test.each([
    "# ... rest of file unchanged",
    "// ... existing code ...",
    "<!-- Rest of the file remains the same -->",
    "/* … reste inchangé */",
  ])("refuses the placeholder %s", async (line) => {
    const original = "import os\n".repeat(200);
    const ws = allowed({ f: original });
    await ws.call("read_file", { path: "f" });
    expect(await ws.output("write_file", { path: "f", content: `import os\n${line}\n` })).toContain(
      "Use edit_file",
    );
    expect(ws.read("f")).toBe(original);
  });

  test.each(["  ...rest,", "  ...existing", "// Handle the rest of the arguments.", "# Loading..."])(
    "takes %s for content",
    async (line) => {
      const ws = allowed({ f: "x\n".repeat(200) });
      await ws.call("read_file", { path: "f" });
      expect(await ws.output("write_file", { path: "f", content: `${line}\n` })).toMatch(/^Overwrote f\./);
    },
  );
});

describe("while an approval is open", () => {
  test("a change to the file cancels the write", async () => {
    const ws = new Fixture({ f: "a\n" });
    ws.user = () => {
      ws.write({ f: "a\nmine\n", fresh: "mine" });
      return { choice: "once" };
    };
    expect((await ws.call("write_file", { path: "fresh", content: "x" })).output).toContain(
      "nothing was written",
    );
    ws.write({ f: "a\n" });
    expect((await ws.edit("f", "a", "b")).output).toContain("nothing was written");
    expect([ws.read("f"), ws.read("fresh")]).toEqual(["a\nmine\n", "mine"]);
  });

  test("a folder that becomes a link cancels the write", async () => {
    const ws = new Fixture({ "d/f": "a", "../outside/f": "a" });
    ws.user = () => {
      rmSync(ws.path("d"), { recursive: true });
      symlinkSync("../outside", ws.path("d"));
      return { choice: "once" };
    };
    expect((await ws.edit("d/f", "a", "b")).output).toContain("came to lead elsewhere");
    expect(ws.read("../outside/f")).toBe("a");
  });
});
