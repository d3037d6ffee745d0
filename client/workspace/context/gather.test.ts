import { symlinkSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { allowChanges, FakeEditor, Fixture } from "../testing/fixture.ts";
import { namedFiles } from "./names.ts";

const gather = (ws, text, more = {}) =>
  ws.workspace.gatherer.gather({ id: 1, conversation: "chat", turn: 2, text, ...more });
const paths = ({ files = [] }) => files.map(({ path }) => path);

test.each([
  ["Test @encoding/hex/hex.go.", ["encoding/hex/hex.go"]],
  ["See hex/hex.go and (café au lait.js)", ["encoding/hex/hex.go", "my src/cafe\u0301 au lait.js"]],
  ["hex.go:12", ["encoding/hex/hex.go", "old/hex.go"]],
  ['File "C:\\work\\old\\hex.go", line 3', ["old/hex.go"]],
  ["new/hex.go, myhex.go, hex.go.bak", []],
  ["build the Makefile, as the readme says", ["Makefile", "README.md"]],
  ["run ./build", ["build"]],
  ["index.ts, or rather b/index.ts", ["b/index.ts"]],
])("%s names %j", (message, named) => {
  const indexes = ["a", "b", "c", "d"].map((folder) => `${folder}/index.ts`);
  const files = [
    "encoding/hex/hex.go",
    "old/hex.go",
    "my src/cafe\u0301 au lait.js",
    "Makefile",
    "README.md",
    "build",
  ];
  expect(namedFiles(message, [...files, ...indexes])).toEqual(named);
});

describe.each(["ripgrep", "the walk"])("with %s", (way) => {
  function open(files, options) {
    if (way === "the walk") vi.stubEnv("PATH", "");
    const ws = new Fixture(files, options);
    vi.unstubAllEnvs();
    return ws;
  }

  test("the named files come first, then those with a symbol, then those with words", async () => {
    const ws = open({
      ".gitignore": "out\n",
      "out/named.js": "",
      "out/other.js": "addTax",
      "a é/use.js": "addTax(1)",
      "words.js": "// TAXES",
      "tax/path.js": "",
      "none.js": "",
    });
    const report = await gather(ws, "addTax in out/named.js", { needles: ["tax"], symbols: ["addTax"] });
    expect(paths(report)).toEqual(["out/named.js", "a é/use.js", "tax/path.js", "words.js"]);
    expect(report.files.map(({ named }) => named)).toEqual([true, false, false, false]);
  });

  test("nothing that would be refused or asked about is sent, counted or let through from the index", async () => {
    const key = `-----BEGIN PRIVATE KEY-----\n${"QUJD".repeat(16)}\nzebra`;
    const closed = {
      ".env": "zebra",
      "hr/pay.txt": "zebra",
      "ask.txt": "zebra",
      "../out.txt": "zebra",
      "k.txt": key,
    };
    const ws = open(closed, { rules: { deny: ["read_file(hr/**)"], ask: ["read_file(ask.txt)"] } });
    symlinkSync(".env", ws.path("link.txt"));
    const indexed = [...Object.keys(closed), "link.txt"];
    const report = await gather(ws, indexed.join(" "), { needles: ["zebra"], symbols: ["zebra"], indexed });
    expect(report).toMatchObject({ files: [], readable: [], filesWith: [0] });
    expect(ws.asked).toEqual([]);
  });
});

test("unsaved changes are searched and sent", async () => {
  const editor = new FakeEditor();
  const ws = new Fixture({ "a.js": "\uFEFFold\r\n", "b.js": "zebra" }, { editor });
  editor.buffers.set(ws.path("a.js"), "zebra\r\n").set(ws.path("b.js"), "gone");
  expect((await gather(ws, "zebra", { needles: ["zebra"] })).files).toMatchObject([
    { path: "a.js", text: "zebra\n" },
  ]);
});

test("a test brings the files that it imports", async () => {
  const ws = new Fixture({
    "tests/test_a.py": "from shop.cart import total\n",
    "shop/cart.py": "",
    "shop/b.py": "",
  });
  expect(paths(await gather(ws, "Fix test_a.py"))).toEqual(["tests/test_a.py", "shop/cart.py"]);
});

test("only a file that was shown whole, and is unchanged, can be overwritten", async () => {
  const names = ["whole.js", "part.js", "changed.js", "unshown.js"];
  const ws = new Fixture(Object.fromEntries(names.map((name) => [name, "1\r\n2\r\n"])), {
    rules: allowChanges,
  });
  await gather(ws, names.join(" "));
  ws.write({ "changed.js": "3\n4\n" });
  const sources = names.slice(0, 3).map((path) => ({ path, start: 1, end: path === "part.js" ? 1 : 2 }));
  ws.workspace.gatherer.noteShown({ id: 1, conversation: "chat", sources });
  const outcomes = await Promise.all(names.map((path) => ws.call("write_file", { path, content: "5\n" })));
  expect(outcomes.map(({ status }) => status)).toEqual(["ok", "error", "error", "error"]);
});

test("an agent's and a command's limits hold", async () => {
  const ws = new Fixture({
    "a.js": "zebra",
    "b.js": "zebra",
    ".claude/agents/blind.md": "---\nname: blind\ndescription: d\ntools: Bash\n---\nzebra",
    ".claude/agents/reader.md": "---\nname: reader\ndescription: d\ntools: Read\n---\nzebra",
    ".claude/commands/narrow.md": "---\ndisallowed-tools: Read(a.js)\n---\nzebra",
  });
  const under = async (limits) => paths(await gather(ws, "a.js", { needles: ["zebra"], ...limits }));
  expect(await under({})).toEqual(["a.js", "b.js"]);
  expect(await under({ agent: "blind" })).toEqual([]);
  expect(await under({ agent: "reader" })).toEqual(["a.js"]);
  expect(await under({ typed: "/narrow" })).toEqual(["b.js"]);
});

test("a hook that guards reads judges the named files and the index's, and nothing else is searched", async () => {
  // On a loaded machine, the hooks may outlast the time that gathering has.
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValue(new AbortController().signal);
  onTestFinished(() => timeout.mockRestore());
  const hooks = [{ type: "command", command: "if grep -q guarded; then exit 2; fi" }];
  const settings = JSON.stringify({ hooks: { PreToolUse: [{ matcher: "Read", hooks }] } });
  const ws = new Fixture({
    "a.js": "",
    "guarded.js": "",
    "b.js": "zebra",
    ".claude/settings.json": settings,
  });
  const { project } = ws.workspace;
  await project.reload();
  await project.accept(project.state.value.awaiting.hash);
  const indexed = ["a.js", "guarded.js"];
  const report = await gather(ws, "a.js guarded.js", { needles: ["zebra"], indexed });
  expect([paths(report), report.readable]).toEqual([["a.js"], ["a.js"]]);
  expect((await gather(ws, undefined, { indexed })).readable).toEqual(["a.js"]);
});
