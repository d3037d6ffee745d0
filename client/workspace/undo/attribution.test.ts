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

/** Another program saves `notes` as soon as the command has printed something. */
async function saveDuring(command: string, options: Partial<WorkspaceOptions> = {}) {
  const ws = new Fixture({ notes: "old\n", "src/a": "1" }, { rules: allowChanges, ...options });
  await ws.call("run_command", { command }, { onOutput: () => ws.write({ notes: "mine" }) });
  const result = await undo(ws);
  expect(ws.read("notes")).toBe("mine");
  return result;
}

test("a change during a command that only reads is asked about, however short the command", async () => {
  expect((await saveDuring("cat notes; sleep 0.2")).left).toEqual({ notes: "unattributed" });
});

test("a long command vouches for the files that it writes and for caches, but not for its inputs", async () => {
  const { restored, left } = await saveDuring(
    'cp notes src/a; echo > "my out"; cat notes; sleep 1; eval "mkdir __pycache__; touch __pycache__/a.pyc"',
    { longCommandMillis: undefined }, // The product's own threshold.
  );
  expect(restored).toEqual(["__pycache__/a.pyc", "my out", "src/a"]);
  expect(left).toEqual({ notes: "unattributed" });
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
