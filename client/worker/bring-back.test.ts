import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { attempt } from "../workspace/errors.ts";
import {
  FakeEditor,
  type Files,
  Fixture,
  temporaryFolder,
  writeFiles,
} from "../workspace/testing/fixture.ts";
import { commitAll, git } from "../workspace/testing/git.ts";
import { dummyToken } from "../workspace/testing/secrets.ts";
import { redo, undo } from "../workspace/testing/undo.ts";
import type { WorkspaceOptions } from "../workspace/types.ts";
import { Home } from "./testing.ts";

async function sent(files: Files, uncommitted: Files = {}, options: Partial<WorkspaceOptions> = {}) {
  const ws = new Fixture(files, options);
  const head = commitAll(ws.root);
  ws.write(uncommitted);
  const home = new Home(ws);
  await home.start();
  const applied = async () => ({ turns: (await home.transfers.appliedTurns("chat")).slice(-1) });
  return { ws, home, head, applied };
}

const lines = (...words: string[]) => words.map((word) => `${word}\n`).join("");
const poem = (first = "one", last = "five") => lines(first, "two", "three", "four", last);

test("a fetch changes no working file, and gives a branch on the real history that keeps what did not travel", async () => {
  const { ws, home, head } = await sent({ "a.txt": "1", ".env": "A=1" }, { "b.txt": "mine" });
  home.work({ "a.txt": "2" });
  const status = git(ws.root, "status", "--porcelain");
  expect(await home.transfers.fetch("chat")).toBe("myai/task");
  expect(git(ws.root, "status", "--porcelain")).toBe(status);
  expect(git(ws.root, "rev-parse", "myai/task~2")).toBe(head);
  expect(git(ws.root, "diff", "--name-status", head, "myai/task")).toBe("M\ta.txt\nA\tb.txt");
  const { files } = await home.transfers.apply({ conversation: "chat" });
  expect(files).toMatchObject([{ path: "a.txt", diff: expect.stringContaining("+2") }]);
  expect(ws.read("a.txt")).toBe("1");

  const first = git(ws.root, "rev-parse", "myai/task");
  home.work({ "a.txt": "3" });
  await home.transfers.fetch("chat");
  expect(git(ws.root, "rev-parse", "myai/task~")).toBe(first);
  git(ws.root, "fsck", "--strict");
});

test("a branch that is checked out, or that has the user's commits, is never moved", async () => {
  const { ws, home } = await sent({ "a.txt": "1" });
  home.work({ "a.txt": "2" });
  await home.transfers.fetch("chat");
  git(ws.root, "checkout", "--quiet", "myai/task");
  home.work({ "a.txt": "3" });
  expect(await home.transfers.fetch("chat")).toBe("myai/task-2");
  const mine = commitAll(ws.root);
  git(ws.root, "checkout", "--quiet", "main");
  expect(await home.transfers.fetch("chat")).toBe("myai/task-2");
  expect(git(ws.root, "rev-parse", "myai/task")).toBe(mine);
});

test("every kind of change is applied, and Undo and Redo cover it", async () => {
  const { ws, home, applied } = await sent({
    "a.txt": "1",
    "old/gone.txt": "x",
    "run.sh": "echo",
    file: "f",
    "dir/in": "i",
  });
  chmodSync(join(home.worktree, "run.sh"), 0o755);
  symlinkSync("a.txt", join(home.worktree, "link"));
  home.work({ "a.txt": "2", "new/deep/é b.txt": "n", "file/in": "now a folder", dir: "now a file" }, [
    "old",
    "file",
    "dir",
  ]);
  await home.bringBack();
  const differences = () => {
    git(ws.root, "add", "--all");
    return git(ws.root, "diff", "--cached", "--name-only", "myai/task");
  };
  expect(differences()).toBe("");
  expect(existsSync(ws.path("old"))).toBe(false);

  expect((await undo(ws, await applied())).left).toEqual({});
  git(ws.root, "reset", "--quiet");
  expect(git(ws.root, "status", "--porcelain")).toBe("");
  expect(existsSync(ws.path("new"))).toBe(false);
  expect((await redo(ws, await applied())).left).toEqual({});
  expect(differences()).toBe("");
});

test("a file whose name changes only in case is renamed", async () => {
  const { ws, home } = await sent({ "readme.md": "text" });
  home.work({ "README.md": "text" }, ["readme.md"]);
  expect(await home.bringBack()).toEqual({ "README.md": "moved" });
  expect(readdirSync(ws.root).sort()).toEqual([".git", "README.md"]);
});

test("what the user changed meanwhile is merged, and a conflict loses neither side", async () => {
  const editor = new FakeEditor();
  const files = {
    merged: poem(),
    typed: poem(),
    clash: poem(),
    same: "1",
    binary: "\0a",
    deleted: "1",
    edited: "1",
  };
  const { ws, home, applied } = await sent(files, {}, { editor });
  const theirs = poem("one", "FIVE");
  home.work(
    { merged: theirs, typed: theirs, clash: theirs, same: "2", binary: "\0b", deleted: "2", both: "task\n" },
    ["edited"],
  );
  ws.write({
    merged: poem("ONE"),
    clash: poem("one", "5"),
    same: "2",
    binary: "\0c",
    edited: "mine",
    both: "mine\n",
  });
  rmSync(ws.path("deleted"));
  editor.buffers.set(ws.path("typed"), poem("typed"));

  expect(await home.bringBack()).toEqual({
    merged: "merged",
    typed: "merged",
    clash: "conflict",
    both: "conflict",
    binary: "diverged",
    deleted: "diverged",
    edited: "diverged",
  });
  expect(["merged", "typed", "binary", "deleted", "edited"].map((name) => ws.read(name))).toEqual([
    poem("ONE", "FIVE"),
    poem("typed", "FIVE"),
    "\0c",
    undefined,
    "mine",
  ]);
  expect(ws.read("clash")).toContain(lines("<<<<<<< yours", "5", "=======", "FIVE", ">>>>>>> myai/task"));
  expect(git(ws.root, "show", "myai/task:binary")).toBe("\0b");
  await undo(ws, await applied());
  expect(["clash", "typed", "both"].map((name) => ws.read(name))).toEqual([
    poem("one", "5"),
    poem("typed"),
    "mine\n",
  ]);
});

test("a later turn applies on top of an earlier one, and after Undo everything applies again", async () => {
  const { ws, home, applied } = await sent({ a: "1\n", b: "1\n" });
  home.work({ a: "2\n", b: "2\n" });
  await home.bringBack();
  expect(await home.bringBack()).toEqual({});
  await undo(ws, { ...(await applied()), path: "b" });
  home.work({ a: "3\n" });
  expect(await home.bringBack()).toEqual({ a: "changed", b: "changed" });
  expect([ws.read("a"), ws.read("b")]).toEqual(["3\n", "2\n"]);
});

test("nothing is applied if a file has changed since the preview", async () => {
  const { ws, home } = await sent({ a: poem() });
  home.work({ a: poem("ONE") });
  await home.transfers.fetch("chat");
  const { hash } = await home.transfers.apply({ conversation: "chat" });
  ws.write({ a: poem("mine") });
  expect((await home.transfers.apply({ conversation: "chat", confirm: hash })).done).toBe(false);
  expect(ws.read("a")).toBe(poem("mine"));
});

test.each(["true", "input", "false"])(
  "files keep their line endings and permissions with autocrlf=%s",
  async (autocrlf) => {
    const crlf = (text: string) => text.replaceAll("\n", "\r\n");
    const ws = new Fixture({ windows: crlf(poem()), unix: poem() });
    git(ws.root, "init", "--quiet");
    git(ws.root, "config", "core.autocrlf", autocrlf);
    chmodSync(ws.path("unix"), 0o600);
    commitAll(ws.root);
    const home = new Home(ws);
    await home.start();
    home.work({
      windows: autocrlf === "false" ? crlf(poem("ONE")) : poem("ONE"),
      unix: poem("ONE"),
      new: "a\n",
    });
    ws.write({ windows: crlf(poem("one", "FIVE")) });
    expect(await home.bringBack()).toEqual({ windows: "merged", unix: "changed", new: "created" });
    expect(["windows", "unix", "new"].map((name) => ws.read(name))).toEqual([
      crlf(poem("ONE", "FIVE")),
      poem("ONE"),
      autocrlf === "true" ? "a\r\n" : "a\n",
    ]);
    expect(statSync(ws.path("unix")).mode & 0o777).toBe(0o600);
  },
);

test("a task cannot replace a secret, write through a link, or add what runs later without consent", async () => {
  const { ws, home } = await sent(
    { token: dummyToken, a: "1" },
    {},
    { rules: { deny: ["edit_file(locked/**)"] } },
  );
  const outside = temporaryFolder();
  symlinkSync(outside, ws.path("out"));
  symlinkSync(outside, join(home.worktree, "away"));
  symlinkSync(".git/hooks", join(home.worktree, "hooks"));
  symlinkSync(".", join(home.worktree, "here"));
  symlinkSync("here/..", join(home.worktree, "up"));
  home.work({ token: "THEIRS=1\n", "out/x": "x", "locked/x": "x", ".vscode/tasks.json": "{}", a: "2" });
  const links = { away: "link", hooks: "link", up: "link" };
  const left = {
    token: "protected",
    "locked/x": "protected",
    "out/x": "blocked",
    ".vscode/tasks.json": "runs_later",
    ...links,
  };
  expect(await home.bringBack()).toEqual({ ...left, a: "changed", here: "created" });
  expect(readdirSync(ws.root).sort()).toEqual([".git", "a", "here", "out", "token"]);

  expect(await home.bringBack(true)).toEqual(left);
  expect([ws.read("token"), ws.read(".vscode/tasks.json"), readdirSync(outside)]).toEqual([
    dummyToken,
    "{}",
    [],
  ]);
});

test.each(["..", ".git", ".GIT", "git~1"])("a tree with the name %s is refused", async (name) => {
  const { ws, home } = await sent({ a: "1" });
  const store = (type: string, input: string | Buffer) =>
    execFileSync("git", ["hash-object", "-w", "--literally", "-t", type, "--stdin"], {
      cwd: home.worktree,
      input,
      encoding: "utf8",
    }).trim();
  const tree = (entry: string, id: string) =>
    store("tree", Buffer.concat([Buffer.from(`${entry}\0`), Buffer.from(id, "hex")]));
  const top = tree(`40000 ${name}`, tree("100644 planted", store("blob", "x")));
  git(home.worktree, "update-ref", "HEAD", git(home.worktree, "commit-tree", "-p", "HEAD", "-m", "Odd", top));
  await expect(home.transfers.fetch("chat")).rejects.toThrow(/damaged or unsafe/);
  expect(git(ws.root, "branch", "--list", "myai/*")).toBe("");
  await expect(home.transfers.apply({ conversation: "chat" })).rejects.toThrow(/has not been fetched/);
});

test("a task that was sent does not come back into another repository", async () => {
  const { ws, home } = await sent({ a: "1" });
  home.work({ a: "2" });
  rmSync(ws.path(".git"), { recursive: true });
  commitAll(ws.root, "Another project");
  await expect(home.transfers.fetch("chat")).rejects.toThrow(/which this repository lacks/);
  expect(git(ws.root, "branch", "--list", "myai/*")).toBe("");
});

test("a worker cannot name one of the user's own branches", async () => {
  const { ws, home, head } = await sent({ a: "1" });
  home.work({ a: "2" });
  for (home.branch of ["main", "myai/../main"])
    await expect(home.transfers.fetch("chat")).rejects.toThrow(/unsafe/);
  expect(git(ws.root, "for-each-ref", "--format=%(objectname)")).toBe(head);
});

test.each([
  ["token.txt", dummyToken],
  [".env", "A=1"],
])("a sent task's commit of %s is not fetched", async (name, text) => {
  const { home } = await sent({ a: "1" });
  home.work({ [name]: text });
  home.work({ a: "2" }, [name]);
  await expect(home.transfers.fetch("chat")).rejects.toThrow(`holds a secret, in ${name},`);
  expect(home.bytes.fetched).toBe(0);
});

test("a task of the worker's own clone comes with the commits that are missing here, unless one holds a secret", async () => {
  const ws = new Fixture({ a: "1", ".env": "A=1" });
  commitAll(ws.root);
  const home = new Home(ws);
  git(home.folder, "clone", "--quiet", ws.root, "clone");
  home.gitDir = join(home.folder, "clone");
  writeFiles(home.gitDir, { b: "only at home" });
  home.begin(commitAll(home.gitDir));
  home.work({ a: "2" });
  expect(await home.bringBack()).toEqual({ a: "changed" });
  expect(git(ws.root, "rev-parse", "myai/task")).toBe(git(home.worktree, "rev-parse", "HEAD"));

  home.work({ "token.txt": dummyToken });
  home.work({}, ["token.txt"]);
  await expect(home.transfers.fetch("chat")).rejects.toThrow(/holds token.txt in a commit/);
});

test("whatever each side does, no line is lost, and Undo gives the user's files back", async () => {
  // A name may be a file in one version, and a folder in another.
  const version = (side: string) =>
    fc
      .uniqueArray(fc.constantFrom("a", "a/b", "a/c", "d", "d/e/f", "é g"), { maxLength: 4 })
      .map((names) => names.filter((name) => !names.some((other) => name.startsWith(`${other}/`))))
      .chain((names) =>
        fc.tuple(
          ...names.map((name) =>
            fc.tuple(fc.constant(name), fc.constantFrom(poem(), poem(side), poem("one", side))),
          ),
        ),
      )
      .map((files): Record<string, string> => Object.fromEntries(files));
  const samples = fc.sample(fc.tuple(version("one"), version("mine"), version("task")), {
    seed: 1,
    numRuns: Number(process.env.RUNS ?? 6),
  });
  for (const [base, mine, task] of samples) {
    const { ws, home, applied } = await sent(base);
    const topNames = (files: Files) => [
      ...new Set(Object.keys(files).map((name) => name.split("/")[0] ?? "")),
    ];
    home.work({ ...task, mark: "" }, topNames(base));
    for (const name of topNames(base)) rmSync(ws.path(name), { recursive: true });
    ws.write(mine);
    const remarks = await home.bringBack();
    const onDisk = () =>
      Object.fromEntries(
        git(ws.root, "ls-files", "-co")
          .split("\n")
          .flatMap((name) => (attempt(() => ws.read(name)) === undefined ? [] : [[name, ws.read(name)]])),
      );
    const merged = onDisk();
    for (const [name, text] of Object.entries(mine))
      if (text.includes("mine")) expect(merged[name]).toContain("mine");
    for (const [name, text] of Object.entries(task))
      if (text.includes("task") && !merged[name]?.includes("task"))
        expect(remarks[name]).toMatch(/diverged|blocked/);
    await undo(ws, await applied());
    expect(onDisk()).toEqual(mine);
  }
}, 300_000);
