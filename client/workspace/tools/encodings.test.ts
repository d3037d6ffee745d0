import { readFileSync } from "node:fs";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { declaredEncoding } from "../files/editorconfig.ts";
import { decodeText } from "../files/encoding.ts";
import { maxEditBytes } from "../limits.ts";
import { findProgram } from "../shell/launch.ts";
import { allowChanges, FakeEditor, type Files, Fixture } from "../testing/fixture.ts";
import { BuiltInSearch } from "./search/built-in.ts";
import { RipgrepSearch } from "./search/ripgrep.ts";

const editorconfig =
  "root = true\n[*]\ncharset = utf-8\n[*.{pas,dfm}]\ncharset = windows-1252\n[jp/**.c]\ncharset=Shift_JIS";
const open = (files: Files, editor?: FakeEditor) =>
  new Fixture({ ".editorconfig": editorconfig, ...files }, { rules: allowChanges, editor });

const samples = [
  { name: "a.log", encoding: "utf16le", mark: "\uFEFF", word: "été 🙂" },
  { name: "b.pas", encoding: "utf16be", mark: "\uFEFF", word: "日本" },
  { name: "c.pas", encoding: "utf8", mark: "\uFEFF", word: "été" },
  { name: "src/d.pas", encoding: "windows1252", mark: "", word: "œuvre à 5 €" },
  { name: "jp/deep/e.c", encoding: "shiftjis", mark: "", word: "表示ソ" },
];

describe.each(samples)("a file in $encoding", ({ name, encoding, mark, word }) => {
  const bytesOf = (text: string) => iconv.encode(mark + text, encoding);
  const files = { [name]: bytesOf(`one\r\nsay ${word}\r\nend`) };

  test("is read, and an edit keeps every other byte", async () => {
    const ws = open(files);
    expect(await ws.output("read_file", { path: name })).toBe(`one\nsay ${word}\nend`);
    await ws.edit(name, "one", `${word}\ntwo`);
    expect(readFileSync(ws.path(name))).toEqual(bytesOf(`${word}\r\ntwo\r\nsay ${word}\r\nend`));
    await ws.call("write_file", { path: name, content: `${word}\n` });
    expect(readFileSync(ws.path(name))).toEqual(bytesOf(`${word}\r\n`));
  });

  test.each(["say", word])("is found by %s, with ripgrep and without", async (pattern) => {
    const ws = open(files);
    const { signal } = new AbortController();
    const ripgrep = findProgram("rg");
    const searches = [
      new BuiltInSearch({ pattern }, signal),
      ripgrep && new RipgrepSearch(ripgrep, { pattern }, signal),
    ];
    for (const search of searches.filter((one) => typeof one === "object")) {
      const found = [];
      for await (const match of search.inFiles(ws.workspace.resolve("."), () => true)) found.push(match);
      expect(found).toMatchObject([{ path: ws.path(name), line: 2, text: `say ${word}` }]);
    }
  });
});

test("a log in UTF-16 that is too large to hold is read in parts", async () => {
  const lines = maxEditBytes / 100;
  const ws = open({ log: Buffer.from(`\uFEFF${`${"é".repeat(58)}\r\n`.repeat(lines)}fin é\r\n`, "utf16le") });
  expect(await ws.output("read_file", { path: "log", offset: Math.floor(lines) + 1 })).toMatch(/^fin é\n/);
});

test("a new file gets its declared encoding, and a character that it lacks is refused", async () => {
  const ws = open({});
  await ws.call("write_file", { path: "a.pas", content: "é" });
  expect((await ws.edit("a.pas", "é", "é → e")).output).toContain('windows-1252, which has no "→"');
  expect(readFileSync(ws.path("a.pas"))).toEqual(Buffer.from([0xe9]));
});

test("an encoding is never guessed, and the message says how to declare it", async () => {
  const ws = open({ "a.txt": Buffer.from("café", "latin1") });
  expect(await ws.output("read_file", { path: "a.txt" })).toMatch(/^caf\uFFFD\n.*not UTF-8.*\.editorconfig/);
  expect(await ws.output("grep", { pattern: "caf" })).toContain("not valid in the file's encoding");
});

test("the editor's setting counts where .editorconfig is silent, and its unsaved text is left alone", async () => {
  const editor = Object.assign(new FakeEditor(), { encodingOf: () => "windows1251" });
  const ws = open(
    { ".editorconfig": "[*.md]\ncharset = utf-8", "a.txt": Buffer.from([0xe4, 0xe0]), "b.md": "да" },
    editor,
  );
  for (const path of ["a.txt", "b.md"]) expect(await ws.output("read_file", { path })).toBe("да");
  editor.buffers.set(ws.path("a.txt"), "да!");
  expect(await ws.output("read_file", { path: "a.txt" })).toBe("да!");
  expect((await ws.edit("a.txt", "!", "?")).output).toContain("save it first");
});

test("the nearest .editorconfig and its last section win, up to a root", () => {
  const ws = open({
    "a/.editorconfig":
      "\uFEFF[*.txt]\r\ncharset = latin1\r\n[/top.txt]\r\ncharset = koi8-r ; old\r\n[no.pas]\r\ncharset = unset",
    "b/.editorconfig": "root = TRUE",
  });
  const names = ["a/x/top.txt", "a/top.txt", "a/.x.pas", "a/no.pas", "b/x.pas"];
  expect(names.map((name) => declaredEncoding(ws.path(name)))).toEqual([
    "latin1",
    "koi8-r",
    "windows-1252",
    undefined,
    undefined,
  ]);
});

test("no declaration disguises ASCII, and exact text always gives its bytes back", () => {
  const names = fc.constantFrom(
    "latin1",
    "windows-1252",
    "shift_jis",
    "gbk",
    "utf-16le",
    "utf-7",
    "base64",
    "hex",
    "klingon",
  );
  fc.assert(
    fc.property(names, fc.string({ unit: "grapheme-ascii" }), fc.uint8Array(), (name, ascii, noise) => {
      expect(decodeText(Buffer.from(ascii), () => name)?.text).toBe(ascii);
      const decoded = decodeText(Buffer.from(noise), () => name);
      if (decoded?.exact) expect(iconv.encode(decoded.text, decoded.encoding)).toEqual(Buffer.from(noise));
    }),
    { seed: 16 },
  );
});
