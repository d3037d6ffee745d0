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

const many = (pattern) => Array.from({ length: 30 }, (_, i) => pattern.replace("#", `module_${i}`));

test("scripts do not crowd out the source folder and the build file", () => {
  const scripts = ["build", "check", "clean", "docs", "lint", "test"].map((name) => `scripts/${name}`);
  const top = ["CHANGELOG.md", "README.md", "pyproject.toml"];
  const ws = new Fixture(empty([...scripts, ...many("httpx/#.py"), ...many("tests/test_#.py"), ...top]));
  expect(outlineOf(ws)).toEqual(["httpx/", "scripts/", "tests/", ...top]);
});

test("a flat project names its build file and its largest sources", () => {
  const files = empty([...many("a_#.go"), ...many("a_#_test.go"), "CONDUCT.md", "go.mod", "doc/man.go"]);
  const names = outlineOf(new Fixture({ ...files, "zsh.go": "package cobra\n" }));
  expect(names).toEqual(expect.arrayContaining(["go.mod", "zsh.go", "doc/"]));
  expect(names.filter((name) => name.endsWith("_test.go"))).toEqual([]);
});

test.each([
  [{ ".git/HEAD": "ref: refs/heads/fix/cart\n" }, "fix/cart"],
  [{ ".git": "gitdir: ../main/w\n", "../main/w/HEAD": "ref: refs/heads/myai/a\r\n" }, "myai/a"],
  [{ ".git/HEAD": `${"a".repeat(40)}\n` }, undefined],
])("the branch of %j is %s", (files, branch) => {
  expect(new Fixture(files).workspace.describe().branch).toBe(branch);
});

const npm = { "package.json": '\uFEFF{"scripts": {"test": "node --test"}}' };

test.each([
  [npm, "npm test"],
  [{ ...npm, "pnpm-lock.yaml": "" }, "pnpm test"],
  [{ "package.json": '{"scripts": {"test": "echo no test specified"}}' }, undefined],
  [{ "package.json": "{" }, undefined],
  [{ "go.mod": "", Makefile: "test:\n" }, "go test ./..."],
  [{ "go.mod": "", ...npm, Makefile: "all:\r\ntest: all\r\n" }, "make test"],
  [{ "Cargo.toml": "" }, "cargo test"],
  [{ "pyproject.toml": "[tool.pytest.ini_options]" }, "python3 -m pytest"],
  [{ "tests/test_a.py": "def test_a(): pass" }, "python3 -m pytest"],
  [{ "tests/test_a.py": "class A(unittest.TestCase): pass" }, "python3 -m unittest discover -s tests"],
  [{ "a.py": "" }, undefined],
])("the tests of %j run with %s", (files, command) => {
  expect(new Fixture(files).workspace.describe().testCommand).toBe(command);
});
