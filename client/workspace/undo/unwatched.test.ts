// Undo where a command reaches into a large ignored folder, or moves something in from outside.

import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { allowChanges, Fixture } from "../testing/fixture.ts";
import { listing, redo, shell, undo } from "../testing/undo.ts";
import { maxIgnoredEntries } from "./limits.ts";

const rows = Array.from({ length: maxIgnoredEntries + 1 }, (_, i) => [`data/raw/${i}.csv`, `row ${i}`]);

/** Runs each command of one turn, after the user's own `setUp`. */
async function afterCommands(setUp: string, ...commands: string[]) {
  const files = {
    ...Object.fromEntries(rows),
    ".gitignore": "data\n",
    config: "mine",
    "../download": "precious",
  };
  const ws = new Fixture(files, { rules: allowChanges, longCommandMillis: Number.POSITIVE_INFINITY });
  shell(ws, setUp);
  const before = listing(ws);
  // Only a file that is older than the command can be told from one that the command made.
  await setTimeout(50);
  for (const command of commands) await ws.runUnconfined(command);
  return { ws, before };
}

beforeEach(({ skip }) =>
  skip(statSync(new Fixture({}).root).birthtimeMs === 0, "this file system keeps no birth times"),
);

describe("in a large ignored folder", () => {
  test.for([
    [":", "rm data/raw/1.csv; cat data/raw/2.csv > data/raw/3.csv; ls data/raw"],
    ["ln -s data/raw raw", "rm raw/1.csv"],
    ["ln -s data/raw/1.csv current", "echo x > current"],
    ["ln -s 1.csv data/raw/latest", "ln -sf 2.csv data/raw/latest"],
    [":", "cd data && cd raw && rm 1.csv"],
    [":", "(cd data && ls); (cd data/raw && rm 1.csv)"],
    ["echo other > 1.csv", "cp 1.csv data/raw/"],
    ["echo z > data/top.csv", "rm data/top.csv"],
    [":", "mv data/raw/1.csv sample.csv; echo n > new.ts"],
    [":", "mv config data/raw/"],
    [":", "echo t > data/raw/a.tmp", "rm data/raw/*.tmp; echo 2 > config"],
    [":", "rm data/raw/1.csv", "echo new > data/raw/1.csv"],
    [":", "mv data/raw/1.csv data/raw/1.bak", "mv data/raw/1.bak data/raw/1.csv"],
    [":", "echo 2 > config; echo 2 >> data/raw/1.csv", "rm data/raw/1.csv"],
    [":", "dd if=config of=data/raw/1.csv"],
    ["echo 'echo 3 >> data/raw/1.csv' > script", "echo 2 > data/raw/1.csv", "sh script"],
  ])("restores what the line names: %s, then %s", async ([setUp = "", ...commands]) => {
    const { ws, before } = await afterCommands(setUp, ...commands);
    const after = listing(ws);
    expect((await undo(ws)).left).toEqual({});
    expect(listing(ws)).toBe(before);
    expect((await redo(ws)).left).toEqual({});
    expect(listing(ws)).toBe(after);
  });

  test.for([
    ["rm -r data/old/runs", "data/old/runs"],
    ["rm data/old/runs/*", "data/old/runs/x"],
    ["rm -r data/old/runs && mkdir data/old/runs", "data/old/runs/x"],
  ])("names what it lost to %s, and keeps what was made from it", async ([command, lost = ""]) => {
    const setUp = "mkdir -p data/old/runs; printf x > data/old/runs/x";
    const { ws } = await afterCommands(setUp, `cat data/old/runs/* > all; ${command}`);
    expect((await undo(ws)).left).toMatchObject({ [lost]: "no_copy", all: "only_copy" });
    expect(ws.read("all")).toBe("x");
  });

  test("leaves a new file, which may be a backup", async () => {
    const { ws } = await afterCommands(
      ":",
      "cp data/raw/1.csv data/raw/backup",
      "sh -c 'echo x | tee data/raw/1.*'",
    );
    await undo(ws, { overwrite: true });
    expect(ws.read("data/raw/backup")).toBe("row 1");
  });

  test.for(["cp -R data/raw data/copy", "gzip data/top.csv"])(
    "claims no success after %s",
    async (command) => {
      const { ws } = await afterCommands("echo z > data/top.csv", command);
      expect((await undo(ws)).left).toEqual({ data: "no_copy" });
    },
  );

  test("restores an edit although a clean build lost files", async () => {
    const { ws } = await afterCommands(":", "rm -r data && mkdir data");
    await ws.edit("config", "mine", "edited");
    expect((await undo(ws)).restored).toEqual(["config"]);
  });

  test("passes over caches and repositories", async () => {
    const { ws } = await afterCommands(
      "cp -R data node_modules; mkdir -p node_modules/raw/.cache data/repo/.git; touch data/repo/.git/index.lock",
      "echo 2 > config; rm -r node_modules/raw/.cache data/repo/.git/index.lock",
    );
    const { restored, left } = await undo(ws);
    expect([restored, left]).toEqual([["config"], {}]);
  });
});

describe("with a file that was moved in from elsewhere", () => {
  test.for([
    ["free", "mv ../download free; echo n > new.ts"],
    ["config", "mv ../download config"],
    ["data/raw/new", "mv ../download data/raw/new"],
    ["free", "mv ../download free", "mv free final"],
    ["free", "mv ../download free", "rm free"],
    ["config", "mv ../download config", "gzip config"],
  ])("goes back to its arrival as %s after %s, and further if forced", async ([path = "", ...commands]) => {
    const { ws, before } = await afterCommands(":", ...commands);
    const after = listing(ws);
    expect((await undo(ws)).left).toEqual({ [path]: "only_copy" });
    expect(ws.read(path)).toBe("precious");
    expect((await undo(ws, { overwrite: true })).left).toEqual({});
    expect(listing(ws)).toBe(before);
    expect((await redo(ws)).left).toEqual({});
    expect(listing(ws)).toBe(after);
  });

  test("asks about it when the line that moved it in also changed it", async () => {
    const { ws } = await afterCommands(":", "mv ../download config && printf ! >> config");
    expect((await undo(ws)).left).toEqual({ config: "only_copy" });
    await undo(ws, { overwrite: true });
    expect(ws.read("config")).toBe("mine");
    await redo(ws);
    expect(ws.read("config")).toBe("precious!");
  });

  test("keeps it when a rewind spans its arrival and its move", async () => {
    const { ws } = await afterCommands(":", "mv ../download free");
    const turns = [ws.turn, ++ws.turn];
    await ws.runUnconfined("mv free final");
    expect((await undo(ws, { turns })).left).toEqual({ free: "only_copy" });
    expect([ws.read("free"), ws.read("final")]).toEqual(["precious", undefined]);
  });

  test("asks before it removes the new name alone", async () => {
    const { ws } = await afterCommands(":", "mv ../download free", "mv free final");
    expect((await undo(ws, { path: "final" })).left).toEqual({ final: "only_copy" });
  });

  test("asks nothing about a file that went out and came back", async () => {
    const { ws } = await afterCommands(":", "mv config ..");
    const turns = [ws.turn, ++ws.turn];
    await ws.runUnconfined("mv ../config .");
    expect((await undo(ws, { turns })).left).toEqual({});
    expect(ws.read("config")).toBe("mine");
  });

  test("brings back a folder that it replaced, if forced", async () => {
    const { ws, before } = await afterCommands("mkdir lib; echo a > lib/a", "rm -r lib; mv ../download lib");
    expect((await undo(ws, { overwrite: true })).left).toEqual({});
    expect(listing(ws)).toBe(before);
  });

  test("removes a hard link to it unasked", async () => {
    const { ws } = await afterCommands(":", "ln ../download linked");
    expect(await undo(ws)).toMatchObject({ restored: ["linked"], left: {} });
  });

  test("no mix of commands lets Undo take the user's content off the disk unasked", {
    timeout: 600_000,
  }, async () => {
    const path = fc.constantFrom("config", "free", "data/raw/1.csv", "data/raw/new", "data/top");
    const verbs = ["mv ../download A", "mv A B", "cp A B", "rm A", "echo x > A"];
    const command = fc
      .tuple(fc.constantFrom(...verbs), path, path)
      .map(([verb, one, two]) => verb.replace("A", one).replace("B", two));
    const property = fc.asyncProperty(fc.array(command, { minLength: 2, maxLength: 6 }), async (commands) => {
      const { ws } = await afterCommands(":", ...commands);
      const onDisk = () =>
        ["mine", "precious", "row 1"].filter((text) => shell(ws, `grep -rlx '${text}' . || :`));
      const held = onDisk();
      await undo(ws);
      expect(onDisk()).toEqual(expect.arrayContaining(held));
      await undo(ws, { overwrite: true });
      expect(["config", "data/raw/1.csv", "free"].map((name) => ws.read(name))).toEqual([
        "mine",
        "row 1",
        undefined,
      ]);
      await ws.workspace.close();
    });
    await fc.assert(property, {
      seed: Number(process.env.UNDO_SEED ?? 16),
      numRuns: Number(process.env.UNDO_RUNS ?? 15),
    });
  });
});
