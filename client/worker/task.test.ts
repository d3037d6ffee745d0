import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statfsSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import type { Conversation } from "../link/protocol.gen.ts";
import { attempt } from "../workspace/errors.ts";
import { dummyToken } from "../workspace/testing/secrets.ts";
import { checkRoom } from "./disk.ts";
import { closedTaskMillis, idleWorktreeMillis, maxTaskDiskBytes } from "./limits.ts";
import { merge } from "./merge.ts";
import { Places, taskName } from "./places.ts";
import { TaskRecords } from "./records.ts";
import { Task } from "./task.ts";
import type { Worktree } from "./worktree.ts";

const git = (cwd: string, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  }).trim();

function put(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

async function makeTask(inside = "") {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "myai-test-")));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const shop = join(top, "la boutique");
  for (const [name, text] of Object.entries({
    a: "one\r\n",
    "d/a": "two\n",
    ".gitignore": "*.log\nnode_modules\n",
  }))
    put(join(shop, name), text);
  git(shop, "init", "--initial-branch=main");
  git(shop, "add", ".");
  git(shop, "commit", "-m", "First");
  const order = { id: 1, device: "phone", conversation: "conversation", title: "Fix it" };
  const place = await new Places(join(top, "state")).inFolder(join(shop, inside), "id", order);
  const records = new TaskRecords(join(top, "state"));
  const task = new Task(
    { conversation: order.conversation, served: "id", usedAt: 0, begun: true, ...place },
    records,
    () => {},
  );
  const worktree = task.worktree as Worktree;
  await worktree.checkOut(true);
  return { shop, task, worktree, records, root: place.root };
}

const ready = { running: false, task: { state: "ready" } } as Conversation;

test("any title gives a name that git and every disk take", () => {
  expect(taskName({ title: "Réécris l’été / ../x.lock", conversation: "c" })).toMatch(
    /^reecris-l-ete-x-lock-\w{6}$/,
  );
  const title = fc.string({ unit: "grapheme", maxLength: 100 });
  fc.assert(
    fc.property(title, (title) => /^[a-z0-9][a-z0-9-]{6,39}$/.test(taskName({ title, conversation: "c" }))),
    { seed: 1 },
  );
});

test("whatever a task does to its files, the commit holds them as they are", async () => {
  const { worktree, root } = await makeTask();
  const path = fc.constantFrom("a", "a/b", "d", "d/a", "é t", "-x", "*");
  const step = fc.record({ kind: fc.constantFrom("write", "delete", "link"), path, text: fc.string() });
  for (const steps of fc.sample(fc.array(step, { minLength: 1, maxLength: 4 }), { seed: 1, numRuns: 12 })) {
    for (const { kind, path, text } of steps) {
      attempt(() => rmSync(join(root, path), { recursive: true, force: true }));
      if (kind === "write") attempt(() => put(join(root, path), text));
      if (kind === "link") attempt(() => symlinkSync("nowhere", join(root, path)));
    }
    await worktree.commit("Step");
    expect(git(root, "status", "--porcelain"), JSON.stringify(steps)).toBe("");
  }
});

test("work is committed to the task's branch after a switch of branch, and beside a stale lock", async () => {
  const { shop, worktree, root } = await makeTask();
  git(root, "switch", "--detach");
  put(join(root, "b"), "new");
  await worktree.commit("Step");
  expect(git(root, "branch", "--show-current")).toBe(worktree.record.branch);
  put(join(worktree.record.ownGitDir as string, "index.lock"), "");
  put(join(root, "c"), "new");
  await worktree.commit("Step");
  expect(git(shop, "diff", "--name-only", "main", worktree.ref)).toBe("b\nc");
});

test("an idle worktree goes only once its branch holds all of its work, and comes back", async () => {
  const { task, worktree, root } = await makeTask("d");
  for (const name of ["b", "report.log", "node_modules/x"]) put(join(root, name), name);
  await task.tidy(ready, undefined, idleWorktreeMillis + 1);
  expect(readdirSync(root)).toEqual(["a", "b", "node_modules", "report.log"]);
  rmSync(join(root, "report.log"));
  await task.tidy(ready, undefined, idleWorktreeMillis);
  expect(existsSync(root)).toBe(true);
  await task.tidy(ready, undefined, idleWorktreeMillis + 1);
  expect(existsSync(root)).toBe(false);
  await worktree.checkOut(false);
  expect(readdirSync(root)).toEqual(["a", "b"]);
});

test("a closed task is forgotten in time", async () => {
  const { shop, task, worktree, records } = await makeTask();
  task.save({ end: { outcome: "discarded", commit: await worktree.tip() } });
  expect(await task.tidy(ready, undefined, closedTaskMillis - 1)).toBe(false);
  expect(await task.tidy(ready, undefined, closedTaskMillis)).toBe(true);
  expect([records.all(), git(shop, "for-each-ref", "--format=%(refname)")]).toEqual([[], "refs/heads/main"]);
});

test("a merge replaces no ignored file, and leaves a checkout on another branch alone", async () => {
  const { shop, worktree, root } = await makeTask();
  put(join(root, ".gitignore"), "");
  put(join(root, "notes.log"), "the task's");
  await worktree.commit("Step");
  const commit = await worktree.tip();
  put(join(shop, "notes.log"), "the user's");
  await expect(merge(worktree.record, commit)).rejects.toThrow("notes.log");

  git(shop, "switch", "--create", "other");
  put(join(shop, "a"), "unfinished");
  git(root, "switch", "main");
  await expect(merge(worktree.record, commit)).rejects.toThrow(root);
  git(root, "switch", worktree.record.branch);
  expect(await merge(worktree.record, commit)).toBe("main");
  expect([git(shop, "rev-parse", "main"), git(shop, "status", "--porcelain")]).toEqual([commit, "M a"]);
  expect(readFileSync(join(shop, "notes.log"), "utf8")).toBe("the user's");
});

const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();

test("no secret is committed, whether it is new, staged or put into a tracked file, and none is lost", async () => {
  const { shop, task, worktree, root } = await makeTask();
  const secrets = { ".env": "A=b", a: key, "staged é": key, "vendor/key": key };
  for (const [name, text] of Object.entries({ ...secrets, b: "work" })) put(join(root, name), text);
  git(root, "add", ".env", "staged é");
  expect((await worktree.commit("Step")).leftOut.sort()).toEqual(Object.keys(secrets));
  expect(git(shop, "diff", "--name-only", "main", worktree.ref)).toBe("b");

  await task.abandon(undefined);
  const [kept = ""] = readdirSync(dirname(root));
  for (const [name, text] of Object.entries(secrets))
    expect(readFileSync(join(dirname(root), kept, name), "utf8")).toBe(text);
});

test("a merge that the task began keeps the secrets that the user committed", async () => {
  const { shop, worktree, root } = await makeTask();
  put(join(shop, ".env"), "A=b");
  git(shop, "add", ".env");
  git(shop, "commit", "-m", "Second");
  git(root, "merge", "--no-ff", "--no-commit", "main");
  expect((await worktree.commit("Step")).leftOut).toEqual([]);
  expect(git(shop, "diff", "--name-only", "main", worktree.ref)).toBe("");
  utimesSync(join(root, ".env"), 1, 1);
  expect((await worktree.commit("Step")).leftOut).toEqual([]);
  expect(await merge(worktree.record, await worktree.tip())).toBe("main");
});

test("the secrets that a task committed itself leave its branch, and its other work and its files stay", async () => {
  const { shop, worktree, root } = await makeTask();
  const commit = (message: string, files: Record<string, string>) => {
    for (const [name, text] of Object.entries(files)) put(join(root, name), text);
    git(root, "add", "--all");
    git(root, "commit", "-m", message);
    return git(root, "rev-parse", "HEAD");
  };
  const clean = commit("Clean", { b: "1" });
  commit("Été", { a: key, b: "2", "d/é 1.env": "A=b", gone: key });
  put(join(shop, ".env"), "MINE=1");
  git(shop, "add", ".env");
  git(shop, "commit", "-m", "Second");
  git(root, "merge", "--no-edit", "main");
  rmSync(join(root, "gone"));
  commit(`Use ${dummyToken}`, { b: "3" });

  expect((await worktree.commit("Step")).leftOut.sort()).toEqual(["a", "d/é 1.env", "gone"]);
  const history = git(shop, "log", "-p", "--first-parent", "--format=%s", worktree.ref);
  expect(history).not.toMatch(/PRIVATE KEY|A=b|ghp_/);
  expect(history).toMatch(/held a secret.*Merge branch 'main'.*Été.*Clean/s);
  expect(git(shop, "rev-parse", `${worktree.ref}~3`)).toBe(clean);
  expect([readFileSync(join(root, "a"), "utf8"), await worktree.leftovers()]).toEqual([
    key,
    ["d/é 1.env", "a"],
  ]);
  await merge(worktree.record, await worktree.tip());
  expect(["a", "b", ".env"].map((name) => readFileSync(join(shop, name), "utf8"))).toEqual([
    "one\r\n",
    "3",
    "MINE=1",
  ]);
});

test("a secret of the user's that the task's commit only moved stays on the branch, and is merged", async () => {
  const { shop, worktree, root } = await makeTask();
  put(join(shop, "fixtures/key.pem"), key);
  git(shop, "add", "fixtures");
  git(shop, "commit", "-m", "Fixture");
  git(root, "merge", "main");
  git(root, "mv", "fixtures", "testdata");
  git(root, "commit", "-m", "Move");

  expect((await worktree.commit("Step")).leftOut).toEqual([]);
  await merge(worktree.record, await worktree.tip());
  expect(readFileSync(join(shop, "testdata/key.pem"), "utf8")).toBe(key);
});

test("a secret that the task took from another branch of the user's is not merged", async () => {
  const { shop, worktree, root } = await makeTask();
  git(shop, "switch", "-c", "other");
  put(join(shop, "a"), key);
  git(shop, "commit", "--all", "-m", "Other");
  git(shop, "switch", "main");
  git(root, "merge", "other");
  await worktree.commit("Step");
  await expect(merge(worktree.record, await worktree.tip())).rejects.toThrow("holds a secret, in a,");
  expect(git(shop, "rev-parse", "main")).toBe(worktree.record.base);
});

test("files in a submodule's folder are named as left out", async () => {
  const { worktree, root } = await makeTask();
  put(join(root, ".gitmodules"), "");
  mkdirSync(join(root, "lib"));
  git(root, "update-index", "--add", "--cacheinfo", `160000,${worktree.record.base},lib`);
  expect((await worktree.commit("Step")).leftOut).toEqual([]);
  put(join(root, "lib/new"), "work");
  expect((await worktree.commit("Step")).leftOut).toEqual(["lib"]);
  expect(await worktree.leftovers()).toEqual(["lib"]);
});

test("while its repository is away a task says so, and its files stay where they are", async () => {
  const { shop, worktree, root } = await makeTask();
  put(join(root, "b"), "work");
  renameSync(shop, `${shop} 2`);
  await expect(worktree.checkOut(false)).rejects.toThrow(`cannot find this task's repository at ${shop}`);
  renameSync(`${shop} 2`, shop);
  await worktree.checkOut(false);
  await worktree.commit("Step");
  expect(git(shop, "show", `${worktree.ref}:b`)).toBe("work");
});

test("a branch with a new pointer of Git LFS is not given out", async () => {
  const { task, root } = await makeTask();
  put(
    join(root, "b.bin"),
    `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 4\n`,
  );
  await expect(task.branch(undefined)).rejects.toThrow("b.bin, which Git LFS stores");
});

test("each limit of the disk refuses by name", async () => {
  const { bavail, bsize } = statfsSync(tmpdir());
  await expect(checkRoom(tmpdir(), maxTaskDiskBytes, 1)).rejects.toThrow("limit of 50 GiB");
  const all = 2 * bavail * bsize;
  await expect(checkRoom(tmpdir(), -all, all)).rejects.toThrow("less than 512 MiB free");
});
