import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Files, temporaryFolder, writeFiles } from "./testing/fixture.ts";
import { isIgnored, walkFiles } from "./walk.ts";

const names = [
  "a",
  "b",
  "ab",
  "file1.txt",
  "d.txt",
  "c++",
  "foo(1).txt",
  "#x",
  "!y",
  "sp ace",
  "é.TXT",
  "[z]",
  "frotz",
];
const folders = ["", "doc/", "doc/a.d/", "doc/a.d/doc/", "$RECYCLE.BIN/", "[n] x/", "[n] x/doc/"];
const tree = folders.flatMap((folder) => names.map((name) => folder + name));
const ignoreFiles = [
  ".gitignore",
  "doc/.gitignore",
  "doc/a.d/.gitignore",
  "[n] x/.gitignore",
  ".git/info/exclude",
];
const patterns = [
  ...[
    "a",
    "/a",
    "a/",
    "*",
    "**",
    "*/",
    "/*",
    "a*",
    "?b",
    "*.txt",
    "file?.txt",
    "[!a-c].txt",
    "[a-b]",
    "[[:digit:]]*",
  ],
  ...[
    "c++",
    "foo(1).txt",
    "$RECYCLE.BIN/",
    "\\#x",
    "#x",
    "\\!y",
    "sp ace",
    "sp\\ ace",
    "b  ",
    "é*",
    "\\[z]",
    "[z",
  ],
  ...[
    "doc",
    "doc/",
    "doc/ ",
    "/doc",
    "doc/frotz",
    "doc/*",
    "doc/**",
    "doc/**/b",
    "**/doc/a",
    "**/a.d/",
    "a.d/doc",
    "*/a",
    "/",
    "",
  ],
];

function repository(files: Files): string {
  const root = temporaryFolder();
  execFileSync("git", ["init", "-q"], { cwd: root });
  writeFiles(root, { ...Object.fromEntries(tree.map((path) => [path, ""])), ...files });
  return root;
}

function keptByGit(root: string): string[] {
  const { stdout } = spawnSync("git", ["check-ignore", "-z", "--stdin"], {
    cwd: root,
    input: tree.join("\0"),
    encoding: "utf8",
  });
  const ignored = stdout.split("\0");
  return tree.filter((path) => !ignored.includes(path)).sort();
}

async function walked(root: string): Promise<string[]> {
  return (await walkFiles(root)).files.filter((path) => !path.endsWith(".gitignore")).sort();
}

test("ignores what git check-ignore does", async () => {
  const root = repository({});
  const line = fc
    .tuple(fc.constantFrom("", "", "!"), fc.constantFrom(...patterns))
    .map((parts) => parts.join(""));
  const file = fc.array(line, { maxLength: 3 }).map((lines) => lines.join("\n"));
  const property = fc.asyncProperty(
    fc.tuple(...ignoreFiles.map(() => file)),
    fc.constantFrom(...tree),
    async (texts, one) => {
      writeFiles(root, Object.fromEntries(ignoreFiles.map((name, i) => [name, texts[i] ?? ""])));
      const expected = keptByGit(root);
      expect(await walked(root)).toEqual(expected);
      expect(isIgnored(root, one)).toBe(!expected.includes(one));
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 100 });
});

test("reads ignore files as Windows saves them, from above the root, and with no repository", async () => {
  const root = repository({
    ".gitignore": "\uFEFF*.txt\r\n/doc/a\r\n",
    "doc/.gitignore": "\uFEFFb\r\n!d.txt\r\n",
  });
  const expected = keptByGit(root);
  const inDoc = expected.filter((path) => path.startsWith("doc/")).map((path) => path.slice("doc/".length));
  expect(await walked(join(root, "doc"))).toEqual(inDoc);
  rmSync(join(root, ".git"), { recursive: true });
  expect(await walked(root)).toEqual(expected);
});

test("follows no link, skips named folders and can be cancelled", async () => {
  const root = temporaryFolder();
  writeFiles(root, { "d/f": "", "node_modules/f": "" });
  symlinkSync("..", join(root, "d/cycle"));
  expect(await walkFiles(root, { skipFolder: (name) => name === "node_modules" })).toEqual({
    files: ["d/f"],
    truncated: false,
  });
  await expect(walkFiles(root, { signal: AbortSignal.abort() })).rejects.toThrow("aborted");
});

test("the last setting of the repository's configuration names the user's excludes", async () => {
  const lists = temporaryFolder();
  writeFiles(lists, { a: "a", b: "b" });
  const root = temporaryFolder();
  const config = `[core]\nexcludesFile = ${join(lists, "a")}\nexcludesFile = ${join(lists, "b")}\n`;
  writeFiles(root, { ".git/config": config, a: "", b: "" });
  expect((await walkFiles(root)).files).toEqual(["a"]);
});
