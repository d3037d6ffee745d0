import { expect, test } from "vitest";
import type { FileChange, LogEvent } from "../link/protocol.gen.ts";
import { type ChangeList, changedFile, countChanges, mergeChanges } from "./changes.ts";
import { Turns } from "./turns.ts";

const net = (...changes: FileChange[]) =>
  changes
    .map((change) => ({ files: [changedFile(change)] }))
    .reduce<ChangeList>(mergeChanges, { files: [] })
    .files.map(({ kind, from, path }) => [kind, from, path].filter(Boolean).join(" "));

test("a turn's list shows the net effect of its calls", () => {
  const created: FileChange = { path: "a", diff: "--- /dev/null\n+++ a\n" };
  const moved: FileChange = { path: "b", from: "a", kind: "moved" };
  expect(net(created, { path: "a" })).toEqual(["created a"]);
  expect(net(created, { path: "a", kind: "deleted" })).toEqual([]);
  expect(net({ path: "a", kind: "deleted" }, created)).toEqual(["changed a"]);
  expect(net(created, moved)).toEqual(["created b"]);
  expect(net({ path: "a" }, moved, { path: "b" })).toEqual(["moved a b"]);
  expect(net(moved, { path: "b", kind: "deleted" })).toEqual(["deleted a"]);
});

test("counts include the files that no list had room for", () => {
  const list = {
    files: [changedFile({ path: "a" })],
    unlisted: { created: 2, changed: 0, moved: 0, deleted: 3 },
  };
  expect(countChanges(mergeChanges(list, list))).toEqual({ created: 4, changed: 1, moved: 0, deleted: 6 });
});

test("turns are numbered as the host numbers them, through steering, retries and edits", () => {
  const turns = new Turns();
  let seq = 1;
  const log = (event: object) => {
    turns.add({ ...event, seq: ++seq } as LogEvent);
    return turns.current?.seq;
  };
  const [user, end] = [{ type: "user", text: "" }, { type: "turn_end" }];
  expect([log(user), log(user), log({ type: "assistant", saw: 2 }), log(end)]).toEqual([2, 2, 2, 2]);
  // The second message came too late for that turn, and begins the next.
  expect([log({ type: "assistant", saw: 5 }), log(end), log(user), log(end)]).toEqual([3, 3, 8, 8]);
  expect([log({ type: "rewind", from: 9 }), log({ type: "assistant", saw: 10 })]).toEqual([8, 8]);
  log({ type: "rewind", from: 8 });
  expect(log(user)).toBe(13);
  expect(turns.all.map(({ number }) => number)).toEqual([1, 2, 3, 4]);
});
