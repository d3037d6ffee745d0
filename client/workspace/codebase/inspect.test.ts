import { readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Pace } from "../pace.ts";
import { temporaryFolder, writeFiles } from "../testing/fixture.ts";
import { inspect } from "./inspect.ts";
import { sorted } from "./manifest.ts";
import { Verdicts } from "./verdicts.ts";

afterEach(() => vi.useRealTimers());

const material = "QUJD".repeat(16);
const key = `-----BEGIN RSA PRIVATE KEY-----\r\n${material}\r\n`;

test.each([
  ["a.ts", "const a = 1;\n", undefined],
  ["wide.txt", Buffer.from("\ufeffwide", "utf16le"), undefined],
  ["prose.md", "word ".repeat(2000), undefined],
  ["pem.go", 'const header = "-----BEGIN PRIVATE KEY-----"\n', undefined],
  ["a.png", "PNG\0", "binary"],
  ["a.pdf", "%PDF-1.7", "binary"],
  ["a.js", "a();".repeat(2000), "minified"],
  ["sub/yarn.lock", "a", "minified"],
  ["deploy", key, "secret"],
  ["deploy.json", JSON.stringify({ key }), "secret"],
  ["wide-key.txt", Buffer.from(`\ufeff${key}`, "utf16le"), "secret"],
  [
    "locked",
    `-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n${material}`,
    "secret",
  ],
  ["a.log", "line\n".repeat(500_000), "large"],
])("%s in a folder", (name, content, skipped) => {
  const real = join(temporaryFolder(), "file");
  writeFileSync(real, content);
  const found = inspect(name, real, false);
  expect("skipped" in found ? found.skipped : undefined).toBe(skipped);
});

test("a link is not read", () => {
  const link = join(temporaryFolder(), "link");
  symlinkSync(import.meta.filename, link);
  expect(inspect("link", link, true)).toEqual({ skipped: "unreadable" });
});

test("hashes outlast a restart and a damaged cache, but not an edit that keeps the size and the date", async () => {
  const folder = temporaryFolder();
  const [file, cache] = [join(folder, "a"), join(folder, "cache")];
  const judge = async () => {
    const verdicts = new Verdicts(cache);
    await verdicts.begin(new Pace(), false);
    const verdict = verdicts.judge("a", file, false);
    await verdicts.end();
    return verdict;
  };
  const write = (text: string) => {
    writeFileSync(file, text);
    utimesSync(file, 1, 1);
  };
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
  write("one");
  const first = await judge();
  writeFileSync(cache, `[{"cut\n${readFileSync(cache, "utf8").replace(/[0-9a-f]{64}/, "remembered")}`);
  expect(await judge()).toEqual({ hash: "remembered" });
  await vi.waitFor(async () => {
    write("two");
    expect([first, { hash: "remembered" }]).not.toContainEqual(await judge());
  }, 30_000);
});

test("a manifest is sorted by its bytes in UTF-8", () => {
  const path = fc.string({ unit: fc.constantFrom("a", "/", "é", "\uff5e", "😀"), maxLength: 4 });
  fc.assert(
    fc.property(fc.uniqueArray(path), (paths) => {
      const byBytes = [...paths].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
      expect(sorted(new Map(paths.map((path) => [path, ""]))).map(({ path }) => path)).toEqual(byBytes);
    }),
    { seed: 1 },
  );
});

test("the host gets a notebook as its cells, and a file in a declared encoding as UTF-8", () => {
  const folder = temporaryFolder();
  writeFiles(folder, {
    ".editorconfig": "[*.pas]\ncharset = latin1",
    "a.pas": Buffer.from("été", "latin1"),
    "a.ipynb": JSON.stringify({ cells: [{ cell_type: "code", source: ["x"] }] }),
  });
  const sent = (name: string) => inspect(name, join(folder, name), false);
  expect(sent("a.pas")).toMatchObject({ bytes: Buffer.from("été"), provisional: true });
  expect(sent("a.ipynb")).toMatchObject({ bytes: Buffer.from("[cell 1: code]\nx\n") });
});
