import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Boundary } from "../access/boundary.ts";
import { allowChanges, Fixture, temporaryFolder, writeFiles } from "../testing/fixture.ts";
import { autoFixture, hasSandbox } from "../testing/sandbox.ts";
import { undo } from "../testing/undo.ts";
import type { WorkspaceOptions } from "../types.ts";
import { BulkReader } from "./bulk-reader.ts";
import { Snapshot } from "./snapshot.ts";

/** Another program saves `notes` and `src/mine` while the command runs. */
async function saveDuring(command: string, options: Partial<WorkspaceOptions> = {}) {
  const files = { notes: "old\n", "src/mine": "old\n", "src/a": "1\n", b: "2\n" };
  const ws = new Fixture(files, { rules: allowChanges, ...options });
  symlinkSync("b", ws.path("link"));
  const { terminals } = ws.workspace;
  const start = terminals.startForeground.bind(terminals);
  vi.spyOn(terminals, "startForeground").mockImplementation(async (...args) => {
    const job = await start(...args);
    ws.write({ notes: "mine", "src/mine": "mine" });
    return job;
  });
  await ws.call("run_command", { command });
  const { restored, left } = await undo(ws);
  expect([ws.read("notes"), ws.read("src/mine")]).toEqual(["mine", "mine"]);
  expect(left).toEqual({ notes: "unattributed", "src/mine": "unattributed" });
  return restored;
}

test.each([
  ["cat notes; sed -n p notes", []],
  ["sed -i.bak s/1/3/ src/a", ["src/a", "src/a.bak"]],
  ["echo '<p>' >> 'link' 2>/dev/null && printf z > 'my out'", ["b", "my out"]],
  ["mkdir -p src new && cp b src/ && cp src/a new", ["new/a", "src/b"]],
  ["mv src/a . && chmod +x b", ["a", "b", "src/a"]],
  ["rm b*; echo c | tee src/a", ["b", "src/a"]],
])("however short `%s` is, Undo asks about the other files that changed", async (command, restored) => {
  expect(await saveDuring(command)).toEqual(restored);
});

test.each(["sed -i s/1/2/ *.txt", 'f=a.txt; echo 2 > "$f"', "cd . && echo 'b > c' > a.txt", "cp -r d/. ."])(
  "`%s` does not spell out its files, and Undo does not take them for another's",
  async (command) => {
    const ws = new Fixture({ "a.txt": "1", "d/a.txt": "2" }, { rules: allowChanges });
    await ws.call("run_command", { command });
    expect(await undo(ws)).toMatchObject({ restored: ["a.txt"], left: {} });
  },
);

test("a long command vouches for the files that it writes and for caches, but not for its inputs", async () => {
  const restored = await saveDuring(
    'cp notes src/a; echo > "my out"; cat notes; sleep 1; eval "mkdir __pycache__; touch __pycache__/a.pyc"',
    { longCommandMillis: undefined }, // The product's own threshold.
  );
  expect(restored).toEqual(["__pycache__/a.pyc", "my out", "src/a"]);
});

test("a save while the workspace is being copied is not taken for the command's work", async () => {
  const top = temporaryFolder();
  const root = join(top, "ws");
  writeFiles(root, { mine: "1", made: "1" });
  const snapshot = new Snapshot(new Boundary([root], join(top, "state")), join(top, "state"));
  onTestFinished(() => snapshot.close());
  const { scanAndReadSmall } = BulkReader.prototype;
  const slowRead = vi.spyOn(BulkReader.prototype, "scanAndReadSmall").mockImplementation(async function (
    this: BulkReader,
    files,
  ) {
    const contents = await scanAndReadSmall.call(this, files);
    await setTimeout(30);
    writeFiles(root, { mine: "2" });
    await setTimeout(30);
    return contents;
  });
  onTestFinished(() => slowRead.mockRestore());
  const found = await snapshot.around(
    new AbortController().signal,
    async () => writeFiles(root, { made: "2" }),
    async (_, differences) => differences.map(({ path, outsideJob }) => [path, outsideJob]),
  );
  expect(found).toEqual([
    [join(root, "made"), false],
    [join(root, "mine"), true],
  ]);
});

test.skipIf(!hasSandbox)("Undo does not bring back, unasked, a file that the sandbox set aside", async () => {
  const ws = autoFixture({});
  await ws.start("echo planted > .envrc; sleep 60");
  await expect.poll(() => ws.read(".envrc")).toBe("planted\n");
  ws.turn++;
  await ws.run("touch made");
  expect(ws.read(".envrc.blocked")).toBe("planted\n");
  expect((await undo(ws)).left).toMatchObject({ ".envrc": "runs_later" });
  expect(ws.read(".envrc")).toBeUndefined();
});

test.skipIf(!hasSandbox)("the sandbox does not set aside what Undo restored", async () => {
  const ws = autoFixture({ ".vscode/tasks.json": "{}" });
  await ws.runUnconfined("rm -r .vscode");
  await ws.start("sleep 60");
  await undo(ws);
  await ws.run("true");
  expect(ws.read(".vscode/tasks.json")).toBe("{}");
});
