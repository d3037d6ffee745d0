import { describe, expect, test } from "vitest";
import { allowChanges, type Files, Fixture } from "../testing/fixture.ts";
import { hook, ProjectFixture, settings } from "../testing/project.ts";

const allowed = (files: Files) => new Fixture(files, { rules: allowChanges });

describe("the result of a change", () => {
  test("has the changed lines and the new syntax error", async () => {
    const ws = allowed({ "m.py": "import os\n\ndef f(a):\n    return a\n\nf(1)\n" });
    expect(await ws.edit("m.py", "def f(a):", "def f(a, b)")).toMatchObject({
      status: "ok",
      output: `Edited m.py.
[Lines 2-4 now:]

def f(a, b)
    return a
Syntax error at line 3: expected ":" or "->" at the end of the line.
def f(a, b)
[The file was written with this error. Fix it with edit_file.]`,
    });
    expect((await ws.edit("m.py", "b)", "b):")).output).not.toContain("error");
    expect(await ws.output("write_file", { path: "n.json", content: "[1,]" })).toMatch(
      /^Created n.json.\nSyntax error at line 1/,
    );
  });

  test("stays short, and shows where lines were removed", async () => {
    const ws = allowed({ f: "x\n1\n2\n3\n4\n".repeat(20), g: "a\nb\nc\n", h: "a\n" });
    const all = await ws.output("edit_file", {
      path: "f",
      old_string: "x",
      new_string: "y",
      replace_all: true,
    });
    expect(all).toMatch(/\[Lines 20-22 now begin:\]\n4\n\[And 15 more places, up to line 97.\]$/);
    expect((await ws.edit("g", "b\n", "")).output).toBe("Edited g.\n[Lines 1-2 now:]\na\nc");
    expect((await ws.edit("h", "a\n", "")).output).toBe("Edited h.");
  });
});

describe("a path", () => {
  const files = {
    "httpx/_decoders.py": "a = 1\n",
    "httpx/util.py": "",
    "tests/util.py": "",
    "private/plan.md": "",
    "app/.env": "",
  };
  const open = () => new Fixture(files, { rules: { ...allowChanges, deny: ["read_file(private/**)"] } });

  test.each([
    "_decoders.py",
    "/httpx/_decoders.py",
    "ws/httpx/_decoders.py",
    "/home/nobody-at-all/ws/httpx/_decoders.py",
  ])("%s can mean one file", async (path) => {
    expect(await open().output("read_file", { path })).toBe(
      `a = 1\n\n[There is no ${path}, so httpx/_decoders.py was used.]`,
    );
  });

  test("is mended for each tool that takes one", async () => {
    const ws = open();
    expect(await ws.output("list_dir", { path: "/httpx" })).toMatch(/^_decoders.py\nutil.py\n/);
    expect(await ws.output("list_dir", { path: "/ws" })).toMatch(/^app\/\nhttpx\//);
    expect(await ws.output("grep", { pattern: "a =", path: "/httpx" })).toMatch(/^httpx\/_decoders.py:1:/);
    expect(await ws.output("glob", { pattern: "/httpx/_*.py" })).toBe("httpx/_decoders.py");
    expect(await ws.output("run_command", { command: "ls", cwd: "/tests" })).toMatch(/^util.py\n/);
    await ws.edit("_decoders.py", "1", "2");
    await ws.call("write_file", { path: "/httpx/new.py", content: "b = 1\n" });
    expect([ws.read("httpx/_decoders.py"), ws.read("httpx/new.py"), ws.asked]).toEqual([
      "a = 2\n",
      "b = 1\n",
      [],
    ]);
  });

  test("is named when it has several meanings, or is only alike", async () => {
    const read = (path: string) => open().output("read_file", { path });
    expect(await read("util.py")).toBe(
      "util.py does not exist. Did you mean httpx/util.py or tests/util.py?",
    );
    expect(await read("src/decoder.py")).toContain("Did you mean httpx/_decoders.py?");
    expect(await read("plan.md")).toContain("does not exist. Find it");
    expect(await read(".env")).toContain("The user refused");
  });

  test("stays as it is for a new file, and in a real folder outside", async () => {
    const ws = open();
    await ws.call("write_file", { path: "_decoders.py", content: "b = 1\n" });
    expect([ws.read("_decoders.py"), ws.read("httpx/_decoders.py")]).toEqual(["b = 1\n", "a = 1\n"]);
    await ws.edit(ws.path("../copy/httpx/_decoders.py"), "1", "2");
    expect(ws.asked).toMatchObject([{ approval: { reason: "outside" } }]);
  });

  test("is mended before a hook sees it", async () => {
    const guard = settings({
      hooks: { PreToolUse: hook("if grep -q httpx/_decoders; then exit 2; fi", "Edit") },
    });
    const ws = await ProjectFixture.accepted({ ...files, ...guard }, { rules: allowChanges });
    expect((await ws.edit("_decoders.py", "1", "2")).status).toBe("refused");
  });
});

describe("old_string", () => {
  test.each([
    ["spaces within a line", "a\n  x = p * q;\nb\n", "x = p*q;", "x = p*r;", "a\n  x = p*r;\nb\n"],
    ["other quotes", "f('a')\ng('b')\n", 'f("a")\ng("b")\n', 'f("a")\ng("c")\n', "f('a')\ng(\"c\")\n"],
    [
      "blank lines left out",
      "a()\r\n\r\nb()\r\nc()\r\n",
      "a()\nb()\nc()",
      "a()\nb()\nd()",
      "a()\r\n\r\nb()\r\nd()\r\n",
    ],
    ["a line that goes", "a\nx = 1\nb\n", "x=1", "", "a\nb\n"],
    ["escaped line breaks", "a\nb\nc\n", "a\\nb", "a\\nB", "a\nB\nc\n"],
  ])("is found in spite of %s", async (_, before, oldString, newString, after) => {
    const ws = allowed({ f: before });
    expect((await ws.edit("f", oldString, newString)).status).toBe("ok");
    expect(ws.read("f")).toBe(after);
  });

  test("is not guessed among several, and a repeated edit is named", async () => {
    const ws = allowed({ f: "x = 1\nx  = 1\nreturn total + tax\n" });
    expect((await ws.edit("f", "x=1", "x=2")).output).toContain("2 places, at lines 1, 2");
    expect((await ws.edit("f", "return sum", "return total + tax")).output).toContain(
      "new_string is at line 3 already",
    );
  });
});

describe("a backslash and an n", () => {
  const raw = String.raw;
  test.each([
    ["a.py", raw`import os\n\ndef f():\n    return 1\n`, "import os\n\ndef f():\n    return 1\n"],
    ["a.py", raw`x = 1\nprint("a\nb", f'\n')`, "x = 1\nprint(\"a\\nb\", f'\\n')"],
    ["a.py", raw`# don't\nprint(\"a\\nb\")\n`, '# don\'t\nprint("a\\nb")\n'],
    ["a.sh", raw`#!/bin/sh\necho a\n`, "#!/bin/sh\necho a\n"],
    ["a.md", raw`# It's\n\nwhat's here`, "# It's\n\nwhat's here"],
  ])("become a line break in %s: %s", async (path, content, written) => {
    const ws = allowed({});
    expect(await ws.output("write_file", { path, content })).toContain("became a line break");
    expect(ws.read(path)).toBe(written);
  });

  test.each([
    ["a.json", raw`{"text": "a\n\n  b\n"}`],
    ["a.js", raw`export const parts = (text) => text.split(/\n\n/);`],
    ["a.txt", raw`C:\new\name`],
    ["a.tex", raw`\newcommand{\name}{a}`],
    ["a.py", 'x = 1\nprint("a\\n\\n")\n'],
  ])("stay in %s: %s", async (path, content) => {
    const ws = allowed({});
    await ws.call("write_file", { path, content });
    expect(ws.read(path)).toBe(content);
  });

  test("are refused where strings cannot be told from lines", async () => {
    const ws = allowed({});
    const content = raw`fn f<'a>(\n    x: &'a str,\n) {}\n`;
    expect(await ws.output("write_file", { path: "a.rs", content })).toContain("real line breaks");
    expect(ws.read("a.rs")).toBeUndefined();
  });

  test("in new_string are judged by where they land", async () => {
    const ws = allowed({ "a.py": 'x = 1\nprint("end")\n' });
    await ws.edit("a.py", "x = 1", raw`x = 1\ny = 2`);
    await ws.edit("a.py", "end", raw`end\n`);
    expect(ws.read("a.py")).toBe('x = 1\ny = 2\nprint("end\\n")\n');
  });
});
