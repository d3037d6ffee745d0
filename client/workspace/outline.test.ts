import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { maxOutlineLength } from "./outline.ts";
import { Fixture } from "./testing/fixture.ts";

const empty = (paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const outlineOf = (ws) => ws.workspace.describe().files;

test("a small project is named whole, folders first", () => {
  const ws = new Fixture(empty(["README.md", "src/net/limits.js", "src/café au lait.js"]));
  expect(outlineOf(ws)).toEqual(["src/net/limits.js", "src/café au lait.js", "README.md"]);
});

test("a folder whose entries do not fit stays one name", () => {
  const many = Array.from({ length: 300 }, (_, i) => `data/${i}.json`);
  const ws = new Fixture(empty([...many, "lib/a.js", "main.js"]));
  expect(outlineOf(ws)).toEqual(["data/", "lib/a.js", "main.js"]);
});

test("what is ignored, denied, secret or linked is not named", () => {
  const files = empty([
    "a.js",
    "dist/a.js",
    "node_modules/x/a.js",
    "id_rsa",
    "hr/pay.csv",
    "src/a.log",
    "../out/x",
  ]);
  const ignores = { ".gitignore": "\uFEFFdist\r\n", "src/.gitignore": "*.log\n" };
  const ws = new Fixture(
    { ...files, ...ignores },
    { rules: { deny: ["read_file(hr)", "read_file(hr/**)"] } },
  );
  symlinkSync("../out", ws.path("link"));
  expect(outlineOf(ws)).toEqual(["src/", "a.js"]);
});

test.each(["deny", "ask"])("nothing is named under a rule to %s list_dir", (effect) => {
  const ws = new Fixture(empty(["a.js"]), { rules: { [effect]: ["list_dir"] } });
  expect(outlineOf(ws)).toEqual([]);
});

test("any tree gives real paths, within the budget", () => {
  const folder = fc.constantFrom("src/", "lib/", "a long name/");
  const path = fc
    .tuple(fc.array(folder, { maxLength: 3 }), fc.nat(40))
    .map(([to, n]) => `${to.join("")}${n}.js`);
  const property = fc.property(fc.array(path, { minLength: 1, maxLength: 80, size: "max" }), (paths) => {
    const names = outlineOf(new Fixture(empty(paths)));
    expect(names.join(", ").length).toBeLessThanOrEqual(maxOutlineLength);
    expect(names.length).toBeGreaterThan(0);
    for (const name of names) expect(paths.some((path) => path.startsWith(name))).toBe(true);
  });
  fc.assert(property, { seed: 6, numRuns: 20 });
});
