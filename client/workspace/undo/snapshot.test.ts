import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Boundary } from "../access/boundary.ts";
import { stampOf } from "../files/stamp.ts";
import { temporaryFolder, writeFiles } from "../testing/fixture.ts";
import { chooseCopies } from "./budget.ts";
import { BulkReader } from "./bulk-reader.ts";
import { Snapshot } from "./snapshot.ts";
import { statsAt } from "./version.ts";

test("the copy budget goes to small and tracked files first", async () => {
  const root = temporaryFolder();
  writeFiles(root, { "src/main.py": "" });
  execFileSync("sh", ["-c", "git init -q && git add src"], { cwd: root });
  const sizes = { "assets/a": 500, "assets/b": 500, "assets/c": 500, "notes.txt": 20, "src/main.py": 900 };
  const files = Object.entries(sizes).map(([name, size]) => ({ name, path: join(root, name), size }));
  const chosen = await chooseCopies(files, 1500, [root]);
  expect(chosen.map(({ name }) => name)).toEqual(["src/main.py", "notes.txt", "assets/a"]);
});

test("two threads look at and read many files as one does", async () => {
  const root = temporaryFolder();
  writeFiles(root, { a: "a", b: "bb" });
  const paths = Array.from({ length: 6000 }, (_, i) => join(root, ["a", "b", "none"][i % 3] ?? ""));
  const reader = new BulkReader();
  onTestFinished(() => reader.close());
  await reader.scan(paths);
  const factsAt = await reader.scan(paths);
  expect(paths.every((path, i) => factsAt(i).stamp === stampOf(statsAt(path)))).toBe(true);
  const { bytes, complete } = await reader.read(paths.map((path, i) => ({ path, size: factsAt(i).size })));
  expect(bytes.toString()).toBe("abb".repeat(2000));
  expect(complete.join("")).toBe("110".repeat(2000));
});

test("with folders watched, a command starts from what the user last saved", async () => {
  const top = temporaryFolder();
  const root = join(top, "ws");
  writeFiles(root, { "d/e/f": "0", "other/g": "0" });
  const snapshot = new Snapshot(new Boundary([root], join(top, "state")), join(top, "state"), 0);
  onTestFinished(() => snapshot.close());
  const file = join(root, "d/e/f");
  const foundByCommand = () =>
    snapshot.around(
      new AbortController().signal,
      async () => appendFileSync(file, "+"),
      async (_, differences) => differences.map((one) => [one.path, one.before()?.bytes.toString()]),
    );
  const replaceFolder = () => {
    renameSync(join(root, "d"), join(top, `d${statSync(file).ino}`));
    mkdirSync(join(root, "d/e"), { recursive: true });
  };
  for (const [round, before] of [() => {}, () => {}, replaceFolder, () => {}, () => {}].entries()) {
    before();
    writeFiles(root, { "d/e/f": `saved ${round}`, "other/g": `${round}` });
    expect(await foundByCommand()).toEqual([[file, `saved ${round}`]]);
    // Long enough for the stamps to be trusted.
    await setTimeout(30);
    await snapshot.around(
      new AbortController().signal,
      async () => {},
      async () => {},
    );
  }
});
