import {
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { changedFile, mergeChanges } from "../../chat/changes.ts";
import { mebibyte } from "../limits.ts";
import { allowChanges, FakeEditor, type Files, Fixture, writeFiles } from "../testing/fixture.ts";
import { ask, listing, redo, shell, undo } from "../testing/undo.ts";
import { maxCheckpointTurns, maxCopiedFileBytes, maxIgnoredEntries } from "./limits.ts";

const allowed = (files: Files, editor?: FakeEditor) => new Fixture(files, { rules: allowChanges, editor });
/** Sparse, so it costs nothing until it is read. */
const tooLarge = (ws: Fixture, name: string) => {
  ws.write({ [name]: "" });
  truncateSync(ws.path(name), maxCopiedFileBytes + 1);
};

describe("undoing edits", () => {
  test("restores a turn after a reload, and touches neither git nor ignored files", async () => {
    const ws = allowed({ "a.txt": "a\r\n", ".gitignore": "data/\n", "data/x": "x" });
    shell(ws, "git init -q && git add a.txt");
    const before = listing(ws);
    await ws.edit("a.txt", "a", "b");
    await ws.edit("a.txt", "b", "c");
    await ws.call("write_file", { path: "new/deep/f", content: "f" });
    await ws.reopen();
    const after = listing(ws);
    expect(await undo(ws)).toEqual({
      turns: [2],
      restored: ["a.txt", "new/deep/f"],
      left: {},
      gaps: [],
      unwatched: [],
    });
    expect(listing(ws)).toBe(before);
    expect((await ask(ws, "undo")).files).toEqual([]);
    await ws.reopen();
    await redo(ws);
    expect(listing(ws)).toBe(after);
  });

  test("goes back turn by turn, or takes one file", async () => {
    const ws = allowed({ a: "1", b: "1" });
    await ws.edit("a", "1", "2");
    await ws.edit("b", "1", "2");
    ws.turn = 10;
    await ws.edit("a", "2", "3");
    const latest = { turns: [2, 10], latest: true };
    expect((await undo(ws, { turns: [2], path: "a" })).left).toEqual({ a: "changed_since" });
    expect(await undo(ws, { ...latest, path: "b" })).toMatchObject({ turns: [10], restored: [] });
    expect((await undo(ws, latest)).turns).toEqual([10]);
    await undo(ws, { ...latest, path: "b" });
    expect([ws.read("a"), ws.read("b")]).toEqual(["2", "1"]);
    await undo(ws, latest);
    expect(ws.read("a")).toBe("1");
    expect((await redo(ws, latest)).turns).toEqual([2]);
    expect((await redo(ws, latest)).turns).toEqual([10]);
    expect([ws.read("a"), ws.read("b")]).toEqual(["3", "2"]);
    expect((await undo(ws, { turns: [2, 10] })).restored).toEqual(["a", "b"]);
    expect([ws.read("a"), ws.read("b")]).toEqual(["1", "1"]);
  });

  test("a preview changes nothing, and an agreement to an outdated one changes nothing either", async () => {
    const ws = allowed({ a: "1" });
    await ws.edit("a", "1", "2");
    await ws.call("write_file", { path: "b", content: "b" });
    const { hash, files } = await ask(ws, "undo");
    expect(files).toEqual([
      { path: "a", kind: "changed" },
      { path: "b", kind: "deleted" },
    ]);
    ws.write({ b: "mine" });
    expect((await ask(ws, "undo", { confirm: hash, overwrite: true })).done).toBeUndefined();
    expect([ws.read("a"), ws.read("b")]).toEqual(["2", "mine"]);
  });

  test("another device restores nothing outside the workspace", async () => {
    const ws = allowed({ "../outside": "1" });
    ws.user = () => ({ choice: "once" });
    await ws.edit("../outside", "1", "2");
    expect(Object.values((await undo(ws, { remote: true, overwrite: true })).left)).toEqual(["outside"]);
    await undo(ws);
    expect(ws.read("../outside")).toBe("1");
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
      left: { after: "changed_since", between: "saved_during", buffer: "unsaved" },
    });
    expect([ws.read("after"), ws.read("between")]).toEqual(["b mine", "b mine"]);
    expect((await undo(ws, { overwrite: true })).restored).toEqual(["after", "between", "buffer"]);
    expect(editor.buffers.size).toBe(0);
    expect(["after", "between", "buffer"].map((path) => ws.read(path))).toEqual(["a", "a", "a"]);
    await redo(ws);
    expect(["after", "between", "buffer"].map((path) => ws.read(path))).toEqual([
      "b mine",
      "c mine",
      "b mine",
    ]);
    expect((await ask(ws, "undo", { path: "after" })).files[0]?.obstacle).toBe("changed_since");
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
    expect(await undo(ws, { overwrite: true })).toMatchObject({
      restored: ["new/f"],
      left: { "d/f": "blocked" },
    });
    expect([ws.read("new/mine"), ws.read("../outside/f")]).toEqual(["mine", "b"]);
  });

  test("keeps a bounded number of turns, whatever their dates", async () => {
    const ws = allowed({});
    const folder = ws.path("../state/checkpoints");
    for (let turn = 0; turn < maxCheckpointTurns + 10; turn++) {
      writeFiles(folder, { [`old-${turn}.jsonl`]: "" });
      const ahead = Date.now() / 1000 + 7200 + turn;
      utimesSync(join(folder, `old-${turn}.jsonl`), ahead, ahead);
    }
    await ws.call("write_file", { path: "f", content: "" });
    await ws.reopen();
    expect(readdirSync(folder).filter((name) => name.endsWith(".jsonl"))).toHaveLength(maxCheckpointTurns);
    expect(readdirSync(folder)).not.toContain("old-10.jsonl");
    expect((await undo(ws)).restored).toEqual(["f"]);
  });

  test("new turns never push out what an undo overwrote", async () => {
    const ws = allowed({});
    await ws.run("echo perhaps mine > f");
    await undo(ws);
    for (let turn = 0; turn < maxCheckpointTurns + 10; turn++)
      writeFiles(ws.path("../state/checkpoints"), { [`new-${turn}.${10 + turn}.undone`]: "" });
    ws.turn = 3;
    await ws.call("write_file", { path: "g", content: "" });
    await ws.reopen();
    await redo(ws, { turns: [2] });
    expect(ws.read("f")).toBe("perhaps mine\n");
  });

  test.each([
    ["latin1", ""],
    ["utf16le", "\ufeff"],
  ] as const)("Redo brings back unsaved text in the file's encoding, %s", async (encoding, mark) => {
    const editor = new FakeEditor();
    const f = Buffer.from(`${mark}é 1`, encoding);
    const ws = allowed({ f, ".editorconfig": "[f]\ncharset = latin1\n" }, editor);
    await ws.edit("f", "1", "2");
    editor.buffers.set(ws.path("f"), "é mine");
    await undo(ws, { overwrite: true });
    expect(readFileSync(ws.path("f"))).toEqual(f);
    await redo(ws);
    expect(readFileSync(ws.path("f"), encoding)).toBe(`${mark}é mine`);
  });

  test("a file that a turn changed and changed back leaves the turn's list", async () => {
    const ws = allowed({ a: "1", b: "1", c: "1" });
    const outcomes = [];
    for (const path of ["a", "b", "c"]) outcomes.push(await ws.edit(path, "1", "2"));
    outcomes.push(await ws.edit("b", "2", "1"), await ws.run("printf 1 > c"));
    const lists = outcomes.map(({ changes = [] }) => ({ files: changes.map(changedFile) }));
    expect(lists.reduce(mergeChanges).files).toMatchObject([{ path: "a" }]);
    expect((await undo(ws)).restored).toEqual(["a"]);
  });

  test("a review has no diff of a secret, even one that a rule lets the model read", async () => {
    const rules = { allow: ["edit_file", "read_file(.env)"] };
    const ws = new Fixture({ ".env": "A=1\n" }, { rules });
    await ws.edit(".env", "1", "2");
    expect((await ask(ws, "review", { remote: true })).files).toEqual([{ path: ".env", kind: "changed" }]);
  });

  test("sweeps the temporary file of a killed client, and not that of a live one", async () => {
    const ws = allowed({ "d/f": "a" });
    await ws.edit("d/f", "a", "b");
    const live = `.myai-${process.pid}-0123abcd.tmp`;
    ws.write({ [`d/.myai-${shell(ws, "echo $$").trim()}-0123abcd.tmp`]: "", [`d/${live}`]: "" });
    await ws.reopen();
    await ws.reopen();
    expect(readdirSync(ws.path("d")).sort()).toEqual([live, "f"]);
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
      kind: "changed",
      diff: "--- a.txt\n+++ a.txt\n@@ -1,1 +1,1 @@\n-old\n+new\n",
    });
    expect(changes).toContainEqual({ path: ".env", kind: "changed" });
    expect(changes).toContainEqual({ path: "data/x", kind: "deleted" });
    expect((await ask(ws, "review", { path: "data" })).files).toEqual([{ path: "data/x", kind: "deleted" }]);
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
    expect(await undo(ws)).toMatchObject({ restored: ["made"], left: { saved: "saved_during" } });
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
    });
    tooLarge(ws, "big");
    await ws.call("run_command", { command: "sleep 60", background: true });
    const { changes } = await ws.run("echo > big; rm -r cache");
    expect(changes).toEqual([
      { path: "big", kind: "changed", permanent: true },
      { path: "cache", kind: "deleted", permanent: true },
    ]);
    expect(await undo(ws)).toMatchObject({
      restored: [],
      left: { big: "no_copy", cache: "no_copy" },
      gaps: [{ turn: 2, cause: "background", command: "sleep 60" }],
      unwatched: ["deps/"],
    });
  });

  test("asks before it removes what may be left of a file that it has no copy of", async () => {
    const ws = allowed({});
    tooLarge(ws, "huge.log");
    await ws.run("head -c 9 huge.log > huge.log.gz; rm huge.log");
    expect(await undo(ws)).toMatchObject({
      restored: [],
      left: { "huge.log.gz": "only_copy", "huge.log": "no_copy" },
    });
    expect((await undo(ws)).left["huge.log.gz"]).toBe("only_copy");
  });

  test("asks before it removes the backup of a file that it cannot restore", async () => {
    const ws = allowed({ schema: "1" });
    tooLarge(ws, "app.db");
    await ws.run("head -c 9 app.db > app.db.bak && echo migrated > app.db && echo 2 > schema");
    expect(await undo(ws)).toMatchObject({
      restored: ["schema"],
      left: { "app.db.bak": "only_copy", "app.db": "no_copy" },
    });
  });

  test("asks before it removes a moved file whose old name the user has taken", async () => {
    const ws = allowed({ old: "precious" });
    await ws.run("mv old new");
    ws.write({ old: "mine" });
    expect(await undo(ws)).toMatchObject({ restored: [], left: { new: "only_copy", old: "changed_since" } });
    expect([ws.read("new"), ws.read("old")]).toEqual(["precious", "mine"]);
  });

  test("asks before it removes a backup whose original it asks about", async () => {
    const ws = new Fixture({ config: "mine", base: "base" }, { rules: allowChanges, longCommandMillis: 0 });
    await ws.run("mv config base");
    await ws.run("sh -c 'printf new >config'");
    expect((await undo(ws)).left).toEqual({ config: "unattributed", base: "only_copy" });
    expect(ws.read("base")).toBe("mine");
    await undo(ws, { overwrite: true });
    expect([ws.read("config"), ws.read("base")]).toEqual(["mine", "base"]);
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
      left: { "moved/f": "only_copy", ".git": "no_copy", "moved/.git": "no_copy", "sub/.git": "no_copy" },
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

  test("asks about what another program saved during a long command, and Redo brings it back", async () => {
    const ws = new Fixture({ notes: "old", gone: "x" }, { rules: allowChanges, longCommandMillis: 0 });
    const running = ws.runUnconfined(
      "touch ../started; until [ -e draft ]; do sleep 0.01; done; echo made > out; rm g*",
    );
    await expect.poll(() => ws.read("../started")).toBe("");
    ws.write({ notes: "mine", draft: "mine too" });
    await running;
    expect(await undo(ws)).toMatchObject({
      restored: ["gone", "out"],
      left: { notes: "unattributed", draft: "unattributed" },
    });
    await undo(ws, { overwrite: true });
    expect([ws.read("notes"), ws.read("draft")]).toEqual(["old", undefined]);
    await redo(ws);
    expect([ws.read("notes"), ws.read("draft"), ws.read("out")]).toEqual(["mine", "mine too", "made\n"]);
  });

  test("a turn that changed nothing, or left no checkpoint, is still the latest", async () => {
    const ws = allowed({ a: "1" });
    await ws.edit("a", "1", "2");
    ws.turn = 5;
    await ws.run("true");
    expect(await undo(ws, { turns: [2, 5], latest: true })).toMatchObject({
      turns: [5],
      restored: [],
      gaps: [],
    });
    expect((await undo(ws, { turns: [2, 5, 9], latest: true })).gaps).toEqual([
      { turn: 9, cause: "no_record" },
    ]);
    expect(ws.read("a")).toBe("2");
  });

  test("counts every change, lists each kind, and restores a move by either name", async () => {
    const old = Array.from({ length: 102 }, (_, i) => [`old/${i}`, `old ${i}`]);
    const ws = allowed({ ...Object.fromEntries(old), from: "moving" });
    const { changes = [], unlisted } = await ws.run(
      "rm -r old; mv from to; mkdir new; for i in $(seq 260); do echo $i > new/$i; done",
    );
    const count = (kind: "created" | "deleted") =>
      changes.filter((change) => change.kind === kind).length + (unlisted?.[kind] ?? 0);
    expect([count("created"), count("deleted")]).toEqual([260, 102]);
    expect(changes.some(({ kind }) => kind === "deleted")).toBe(true);
    expect(changes).toContainEqual({ path: "to", from: "from", kind: "moved" });
    expect((await undo(ws, { path: "to" })).restored).toEqual(["from", "to"]);
    const { files } = await ask(ws, "review");
    expect(files).toHaveLength(363);
    expect(files.filter(({ undone }) => undone)).toMatchObject([{ path: "to", kind: "moved" }]);
  });

  test("files that are restored one by one take their folders with them", async () => {
    const ws = allowed({ "old/deep/f": "f" });
    const before = listing(ws);
    await ws.run("rm -r old; mkdir new; echo a > new/a; echo b > new/b");
    for (const path of ["old/deep/f", "new/a", "new/b"])
      expect(await undo(ws, { path })).toMatchObject({ restored: [path], left: {} });
    expect(listing(ws)).toBe(before);
    expect((await ask(ws, "undo")).files).toEqual([]);
  });

  test("a review shows what each turn did, whatever came later", async () => {
    const ws = allowed({ a: "1\n" });
    await ws.edit("a", "1", "2");
    await ws.run("touch scratch");
    await ws.run("rm scratch");
    ws.turn = 9;
    await ws.edit("a", "2", "3");
    const lines = async (turns: number[]) =>
      (await ask(ws, "review", { turns })).files.map(({ diff }) => diff?.split("\n").slice(3, 5));
    expect(await lines([2])).toEqual([["-1", "+2"]]);
    expect(await lines([2, 9])).toEqual([["-1", "+3"]]);
    await undo(ws);
    expect(await lines([9])).toEqual([["-2", "+3"]]);
    expect(await lines([2, 9])).toEqual([["-1", "+2"]]);
  });

  test.skipIf(process.platform !== "linux")(
    "restores names that are not UTF-8, and a file of 3 MiB",
    async () => {
      const ws = allowed({ "docs/large": Buffer.alloc(3 * mebibyte, 1) });
      writeFileSync(Buffer.concat([Buffer.from(ws.path("docs/")), Buffer.from("café.txt", "latin1")]), "x");
      const before = listing(ws);
      await ws.run("rm -rf docs");
      expect((await undo(ws)).restored).toEqual(["docs/café.txt", "docs/large"]);
      expect(listing(ws)).toBe(before);
    },
  );

  test("never reads, copies or restores a host's state, wherever it lies", async () => {
    const ws = allowed({ "srv/host.key": "key", "srv/host.lock": "", "srv/relay.db-wal": "1" });
    const { changes } = await ws.runUnconfined("echo 2 > srv/relay.db-wal; touch srv/new made");
    expect(changes?.map(({ path }) => path)).toEqual(["made"]);
    await undo(ws, { overwrite: true });
    expect(ws.read("srv/relay.db-wal")).toBe("2\n");
    expect((await ws.call("read_file", { path: "srv/relay.db-wal" })).status).toBe("refused");
  });

  test("undoes and redoes any mix of commands", async () => {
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
      for (const steps of lines) await ws.runUnconfined(steps.join("; "));
      const after = listing(ws);
      expect((await undo(ws)).left).toEqual({});
      expect(listing(ws)).toBe(before);
      expect((await redo(ws)).left).toEqual({});
      expect(listing(ws)).toBe(after);
      expect((await undo(ws)).left).toEqual({});
    });
    await fc.assert(property, { seed: 7, numRuns: 30, endOnFailure: true });
  });
});
