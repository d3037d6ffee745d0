import { rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Fixture, temporaryFolder, writeFiles } from "../testing/fixture.ts";
import { FileFinder } from "./finder.ts";
import { matchScore } from "./fuzzy.ts";

const names = [
  ".env",
  "README.md",
  "docs/Été.md",
  "node_modules/utils/index.js",
  "src/main.ts",
  "src/utils/format.ts",
  "src/utils/format.test.ts",
  "src/utils/deep/reformat.ts",
  "src/UserProfileCard.tsx",
];

function finderOf(fixture: Fixture) {
  const finder = new FileFinder(fixture.workspace);
  const find = async (query: string) =>
    (await finder.find(query)).map(({ path, folder }) => path + (folder ? "/" : ""));
  return { finder, find };
}

const project = () => new Fixture(Object.fromEntries(names.map((name) => [name, ""])));

test.each([
  ["", ["docs/", "src/", "README.md"]],
  ["src/utils/", ["src/utils/deep/", "src/utils/format.test.ts", "src/utils/format.ts"]],
  ["./src/ut", ["src/utils/", "src/utils/deep/"]],
  ["format", ["src/utils/format.ts", "src/utils/format.test.ts", "src/utils/deep/reformat.ts"]],
  ["upcard", ["src/UserProfileCard.tsx"]],
  ["utils/form", ["src/utils/format.ts", "src/utils/format.test.ts"]],
  ["ete.md", ["docs/Été.md"]],
])("@%s", async (query, first) => {
  expect((await finderOf(project()).find(query)).slice(0, first.length)).toEqual(first);
});

test("secrets and heavy folders are not offered", async () => {
  const { find } = finderOf(project());
  expect([await find(".env"), await find("index.js")]).toEqual([[], []]);
});

test("created and deleted files show", async () => {
  const fixture = project();
  const { finder, find } = finderOf(fixture);
  await find("");
  rmSync(fixture.path("README.md"));
  fixture.write({ "new.md": "" });
  finder.noteChange("README.md");
  await expect.poll(() => find("")).toEqual(["docs/", "src/", "new.md"]);
});

test("another root shows at the top, and can be entered", async () => {
  const other = temporaryFolder();
  writeFiles(other, { "lib/far.ts": "" });
  const { find } = finderOf(new Fixture({ "a.ts": "" }, { folders: [other] }));
  expect(await find("")).toEqual([`${other}/`, "a.ts"]);
  expect(await find(`${other}/`)).toEqual([`${other}/lib/`]);
});

test("the best match is found among 100,000 files", async () => {
  const files = Array.from({ length: 100_000 }, (_, number) => `pkg${number % 500}/module${number}.ts`);
  const finder = new FileFinder({
    folders: ["/"],
    listFiles: async () => ({ files: [...files, "z/module.ts"], truncated: false }),
  });
  const found = await finder.find("module");
  expect([found.length, found[0]?.path]).toEqual([100, "z/module.ts"]);
});

test("a path matches exactly when it holds the query's characters in order", () => {
  const text = (minLength: number) => fc.string({ unit: fc.constantFrom(..."ab/"), minLength, maxLength: 8 });
  fc.assert(
    fc.property(text(1), text(0), (query, path) => {
      const inOrder = new RegExp([...query].join(".*")).test(path);
      expect(matchScore(query, path, 0, path.lastIndexOf("/") + 1) > 0).toBe(inOrder);
    }),
    { seed: 1 },
  );
});
