import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { maxCheckpointTurns, maxCopiedFileBytes, maxIgnoredEntries } from "../limits.ts";
import { allowChanges, FakeEditor, type Files, Fixture, writeFiles } from "../testing/fixture.ts";
import type { UndoRequest } from "../types.ts";
import { StampReader, stampOf } from "./stamps.ts";
import { statsAt } from "./version.ts";

const allowed = (files: Files, editor?: FakeEditor) => new Fixture(files, { rules: allowChanges, editor });
const undo = (ws: Fixture, request: Partial<UndoRequest> = {}) =>
  ws.workspace.undo({ conversation: "chat", ...request });
const shell = (ws: Fixture, line: string) =>
  execFileSync("sh", ["-c", line], { cwd: ws.root, encoding: "utf8" });

/** Every path with its kind, mode, link target and content. */
const listing = (ws: Fixture) =>
  shell(
    ws,
    "ls -AR; find . -type f -exec cksum {} + | sort; find . -perm -100 -type f | sort; find . -type l -exec readlink {} + | sort",
  );

describe("undoing edits", () => {
  test("restores a turn after a reload, and touches neither git nor ignored files", async () => {
    const ws = allowed({ "a.txt": "a\r\n", ".gitignore": "data/\n", "data/x": "x" });
    shell(ws, "git init -q && git add a.txt");
    const before = listing(ws);
    await ws.edit("a.txt", "a", "b");
    await ws.edit("a.txt", "b", "c");
    await ws.call("write_file", { path: "new/deep/f", content: "f" });
    await ws.reopen();
    expect(await undo(ws)).toEqual({
      turn: 2,
      restored: ["a.txt", "new/deep/f"],
      conflicts: [],
      permanent: [],
      unwatched: [],
    });
    expect(listing(ws)).toBe(before);
    await expect(undo(ws)).rejects.toThrow("nothing to undo");
  });

  test("goes back turn by turn, or takes one file", async () => {
    const ws = allowed({ a: "1", b: "1" });
    await ws.edit("a", "1", "2");
    await ws.edit("b", "1", "2");
    ws.turn = 10;
    await ws.edit("a", "2", "3");
    expect((await undo(ws, { turn: 2, path: "a" })).conflicts).toEqual(["a"]);
    expect((await undo(ws)).turn).toBe(10);
    await undo(ws, { path: "b" });
    expect([ws.read("a"), ws.read("b")]).toEqual(["2", "1"]);
    await undo(ws);
    expect(ws.read("a")).toBe("1");
  });

  test("asks before it discards what the user changed, on disk, in a buffer or between two edits", async () => {
    const editor = new FakeEditor();
    const ws = allowed({ after: "a", between: "a", buffer: "a", untouched: "a" }, editor);
    for (const path of ["after", "between", "buffer", "untouched"]) await ws.edit(path, "a", "b");
    ws.write({ after: "b mine", between: "b mine" });
    await ws.edit("between", "b", "c");
    editor.buffers.set(ws.path("buffer"), "b mine");
    expect(await undo(ws)).toMatchObject({
      restored: ["untouched"],
      conflicts: ["after", "between", "buffer"],
    });
    expect(ws.read("after")).toBe("b mine");
    expect((await undo(ws, { turn: 2, overwrite: true })).restored).toEqual(["after", "between", "buffer"]);
    expect(editor.buffers.size).toBe(0);
    expect(["after", "between", "buffer"].map((path) => ws.read(path))).toEqual(["a", "a", "a"]);
  });

  test("brings back the unsaved text that an edit started from", async () => {
    const editor = new FakeEditor();
    const ws = allowed({ f: "a\n" }, editor);
    editor.buffers.set(ws.path("f"), "a\nmine\n");
    await ws.edit("f", "a", "b");
    await undo(ws);
    expect(ws.read("f")).toBe("a\nmine\n");
  });

  test("keeps the user's file in a folder that the turn made, and writes through no new link", async () => {
    const ws = allowed({ "d/f": "a", "../outside/f": "b" });
    await ws.call("write_file", { path: "new/f", content: "" });
    await ws.edit("d/f", "a", "b");
    ws.write({ "new/mine": "mine" });
    rmSync(ws.path("d"), { recursive: true });
    symlinkSync("../outside", ws.path("d"));
    expect(await undo(ws, { overwrite: true })).toMatchObject({ restored: ["new/f"], permanent: ["d/f"] });
    expect([ws.read("new/mine"), ws.read("../outside/f")]).toEqual(["mine", "b"]);
  });

  test("keeps a bounded number of turns", async () => {
    const ws = allowed({});
    const folder = ws.path("../state/checkpoints");
    for (let turn = 0; turn < maxCheckpointTurns + 10; turn++) {
      writeFiles(folder, { [`old-${turn}.jsonl`]: "" });
      utimesSync(join(folder, `old-${turn}.jsonl`), turn, turn);
    }
    await ws.call("write_file", { path: "f", content: "" });
    await ws.reopen();
    expect(readdirSync(folder)).toHaveLength(maxCheckpointTurns);
    expect(readdirSync(folder)).not.toContain("old-10.jsonl");
    expect((await undo(ws)).restored).toEqual(["f"]);
  });
});

describe("undoing commands", () => {
  test("lists what changed, with no diff of a secret or an ignored file", async () => {
    const ws = allowed({ "a.txt": "old\n", ".env": "A=1\n", ".gitignore": "data/\n", "data/x": "x" });
    const { changes } = await ws.runUnconfined(
      "echo new > a.txt; echo A=2 > .env; rm -r data .gitignore; touch .gitignore",
    );
    expect(changes?.map(({ path }) => path).sort()).toEqual([".env", ".gitignore", "a.txt", "data/x"]);
    expect(changes).toContainEqual({
      path: "a.txt",
      diff: "--- a.txt\n+++ a.txt\n@@ -1,1 +1,1 @@\n-old\n+new\n",
    });
    expect(changes).toContainEqual({ path: ".env" });
    await undo(ws);
    expect(["a.txt", ".env", "data/x"].map((path) => ws.read(path))).toEqual(["old\n", "A=1\n", "x"]);
  });

  test("leaves alone what the user changed between two commands, and asks about a save during one", async () => {
    const editor = new FakeEditor();
    const ws = allowed({ mine: "1", saved: "1" }, editor);
    await ws.run("touch made");
    ws.write({ mine: "2", also: "" });
    editor.saves.set(ws.path("saved"), Number.POSITIVE_INFINITY);
    await ws.run("echo 2 > saved");
    expect(await undo(ws)).toMatchObject({ restored: ["made"], conflicts: ["saved"] });
    expect([ws.read("mine"), ws.read("also")]).toEqual(["2", ""]);
  });

  test("names what it cannot restore, and what it did not watch", async () => {
    const many = Array.from({ length: maxIgnoredEntries + 1 }, (_, i) => [
      [`deps/${i}`, ""],
      [`cache/${i}`, ""],
    ]);
    const ws = allowed({
      ...Object.fromEntries(many.flat()),
      ".gitignore": "deps\ncache\n",
      big: Buffer.alloc(maxCopiedFileBytes + 1),
    });
    await ws.call("run_command", { command: "sleep 60", background: true });
    const { changes } = await ws.run("echo > big; rm -r cache");
    expect(changes).toEqual([
      { path: "big", permanent: true },
      { path: "cache", permanent: true },
    ]);
    expect(await undo(ws)).toMatchObject({
      restored: [],
      permanent: ["big", "cache"],
      unwatched: ["$ sleep 60", "deps/"],
    });
  });

  test("does not remove a file that was moved in from elsewhere", async (context) => {
    const ws = allowed({ "../only-copy": "precious" });
    context.skip(statSync(ws.root).birthtimeMs === 0, "this file system keeps no birth times");
    await setTimeout(50);
    await ws.runUnconfined("mv ../only-copy .");
    expect((await undo(ws)).permanent).toEqual(["only-copy"]);
    expect(ws.read("only-copy")).toBe("precious");
  });

  test("asks before it removes what may be left of a file that it has no copy of", async () => {
    const ws = allowed({ "huge.log": Buffer.alloc(maxCopiedFileBytes + 1) });
    await ws.run("gzip huge.log");
    expect(await undo(ws)).toMatchObject({
      restored: [],
      conflicts: ["huge.log.gz"],
      permanent: ["huge.log"],
    });
    expect((await undo(ws)).conflicts).toEqual(["huge.log.gz"]);
  });

  test("asks before it removes the backup of a file that it cannot restore", async () => {
    const ws = allowed({ "app.db": Buffer.alloc(maxCopiedFileBytes + 1), schema: "1" });
    await ws.run("cp app.db app.db.bak && echo migrated > app.db && echo 2 > schema");
    expect(await undo(ws)).toMatchObject({
      restored: ["schema"],
      conflicts: ["app.db.bak"],
      permanent: ["app.db"],
    });
  });

  test("asks before it removes a moved file whose old name the user has taken", async () => {
    const ws = allowed({ old: "precious" });
    await ws.run("mv old new");
    ws.write({ old: "mine" });
    expect(await undo(ws)).toMatchObject({ restored: [], conflicts: ["new", "old"] });
    expect([ws.read("new"), ws.read("old")]).toEqual(["precious", "mine"]);
  });

  test("splits a hard link that the turn made, and keeps one that it wrote through", async () => {
    const ws = allowed({ a: "a", b: "b", c: "c" });
    shell(ws, "ln c ../twin");
    await ws.run("ln -f a b; echo more >> c");
    await undo(ws);
    expect(["a", "b", "c", "../twin"].map((path) => ws.read(path))).toEqual(["a", "b", "c", "c"]);
  });

  test("names a repository that was moved or removed, and nothing that happens within one", async () => {
    const ws = allowed({ ".git/HEAD": "", "sub/.git/HEAD": "", "sub/f": "f" });
    expect((await ws.run("touch .git/index")).changes).toBeUndefined();
    await ws.runUnconfined("mv sub moved; rm -r .git");
    expect(await undo(ws)).toMatchObject({
      conflicts: ["moved/f"],
      permanent: [".git", "moved/.git", "sub/.git"],
      unwatched: [],
    });
  });

  test("restores a folder that was moved and replaced by a link to it", async () => {
    const ws = allowed({ "d/e/f": "f" });
    const before = listing(ws);
    await setTimeout(50);
    await ws.run("mv d moved && ln -s moved d");
    await undo(ws);
    expect(listing(ws)).toBe(before);
  });

  test("two threads stamp a large workspace as one does", async () => {
    const ws = allowed({ a: "a", b: "bb" });
    const paths = Array.from({ length: 12_000 }, (_, i) => ws.path(["a", "b", "none"][i % 3] ?? ""));
    const reader = new StampReader();
    await reader.read(paths);
    const stamps = await reader.read(paths);
    await reader.close();
    expect(paths.every((path, i) => stamps[i] === stampOf(statsAt(path)))).toBe(true);
  });

  test("restores the tree after any mix of commands", async () => {
    const path = fc.constantFrom("a", "b", "d", "d/f", "d/e", "d/e/g", "l", "n", "n/m");
    const verbs = [
      "echo x >> 1",
      "echo y > 1",
      "rm -rf 1",
      "mv 1 2",
      "cp -R 1 2",
      "mkdir -p 1",
      "chmod +x 1",
      "ln -s 1 2",
    ];
    const step = fc
      .tuple(fc.constantFrom(...verbs), path, path)
      .map(([verb, one, two]) => verb.replace("1", one).replace("2", two));
    const turn = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 2 });
    const ws = allowed({ a: "a\n", b: "b\n", "d/f": "f\n", "d/e/g": "g\n" });
    symlinkSync("a", ws.path("l"));
    const before = listing(ws);
    const property = fc.asyncProperty(turn, async (lines) => {
      ws.turn++;
      for (const steps of lines) await ws.run(steps.join("; "));
      const result = await undo(ws, { turn: ws.turn }).catch(() => undefined);
      expect([...(result?.conflicts ?? []), ...(result?.permanent ?? [])]).toEqual([]);
      expect(listing(ws)).toBe(before);
    });
    await fc.assert(property, { seed: 7, numRuns: 40, endOnFailure: true });
  });
});
