import { createCipheriv } from "node:crypto";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { FakeEditor, type Files, Fixture } from "../workspace/testing/fixture.ts";
import { commitAll, git } from "../workspace/testing/git.ts";
import { dummyKey, dummyKeyMaterial, dummyToken } from "../workspace/testing/secrets.ts";
import { maxSentFileBytes } from "../workspace/transfer/limits.ts";
import type { WorkspaceOptions } from "../workspace/types.ts";
import { Home } from "./testing.ts";

function repository(files: Files, options: Partial<WorkspaceOptions> = {}) {
  const ws = new Fixture(files, options);
  commitAll(ws.root, "Add the first files");
  return { ws, home: new Home(ws) };
}

const noise = (bytes: number) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(bytes));
const atHome = (home: Home, name: string) => readFileSync(join(home.worktree, name), "utf8");

test("the worker gets the folder as it is now, and the user's index, files and refs stay as they were", async () => {
  const editor = new FakeEditor();
  const { ws, home } = repository(
    {
      "kept é.txt": "\uFEFFa\r\n",
      "edited.txt": "1",
      "staged.txt": "1",
      "gone.txt": "1",
      "typed.txt": "1",
      "quiet.txt": "1",
      ".gitignore": "build/\n",
    },
    { editor },
  );
  ws.write({ "staged.txt": "2" });
  git(ws.root, "add", "staged.txt");
  git(ws.root, "update-index", "--assume-unchanged", "quiet.txt");
  ws.write({ "edited.txt": "2", "quiet.txt": "2", "new dir/a\nb.sh": "2", "build/out": "x" });
  writeFileSync(Buffer.concat([Buffer.from(ws.path("latin")), Buffer.of(0xe9)]), "2");
  chmodSync(ws.path("new dir/a\nb.sh"), 0o755);
  symlinkSync("edited.txt", ws.path("link"));
  rmSync(ws.path("gone.txt"));
  editor.buffers.set(ws.path("typed.txt"), "unsaved");
  const state = () => [
    readFileSync(ws.path(".git/index")),
    git(ws.root, "for-each-ref"),
    git(ws.root, "reflog"),
  ];
  const before = state();

  expect(await home.start()).toEqual([]);
  expect(state()).toEqual(before);
  expect(ws.read("typed.txt")).toBe("1");
  expect(home.files).toEqual([
    ".gitignore",
    "edited.txt",
    "kept é.txt",
    "latin\uFFFD",
    "link",
    "new dir/a\nb.sh",
    "quiet.txt",
    "staged.txt",
    "typed.txt",
  ]);
  const contents = ["edited.txt", "staged.txt", "quiet.txt", "typed.txt", "kept é.txt"].map((name) =>
    atHome(home, name),
  );
  expect(contents).toEqual(["2", "2", "2", "unsaved", "\uFEFFa\r\n"]);
  expect(readlinkSync(join(home.worktree, "link"))).toBe("edited.txt");
  expect(git(home.worktree, "ls-files", "--stage", "new dir")).toMatch(/^100755/);
  expect(git(home.worktree, "log", "--format=%s")).toMatch(/^Uncommitted work.*\nAdd the first files$/);
});

test("no secret, denied file, setting or hook travels, whether it is tracked, untracked, unsaved or in history", async () => {
  const editor = new FakeEditor();
  const { ws, home } = repository(
    { "old.txt": dummyToken },
    { editor, rules: { deny: ["read_file(hr/**)"], allow: ["read_file(.env)"] } },
  );
  ws.write({
    "old.txt": "clean",
    ".env": "TRACKED=hunter2",
    "key.txt": dummyKey,
    "mended.txt": dummyToken,
    "hr/pay.csv": "salaries",
    "typed.txt": "",
    "real.conf": "LINKED=1",
  });
  commitAll(ws.root, `Rotate ${dummyToken}`);
  ws.write({
    "mended.txt": "clean",
    "notes.txt": `${dummyToken} untracked`,
    "vendor/x/a": "a",
    ".git/hooks/fsmonitor": "#!/bin/sh\ntouch ran\n",
  });
  symlinkSync("real.conf", ws.path(".env.local"));
  chmodSync(ws.path(".git/hooks/fsmonitor"), 0o755);
  commitAll(ws.path("vendor/x"));
  git(ws.root, "config", "core.fsmonitor", ".git/hooks/fsmonitor");
  git(ws.root, "config", "remote.origin.url", "https://example.com/private");
  editor.buffers.set(ws.path("typed.txt"), dummyToken);
  await ws.reopen();

  const leftOut = await home.start();
  expect(Object.fromEntries(leftOut.map(({ path, reason }) => [path, reason]))).toEqual({
    ".env": "secret",
    ".env.local": "secret",
    "hr/pay.csv": "denied",
    "key.txt": "secret",
    "notes.txt": "secret",
    "real.conf": "secret",
    "typed.txt": "secret",
    "vendor/x/": "repository",
  });
  expect(home.files).toEqual(["mended.txt", "old.txt"]);
  for (const text of [
    dummyToken,
    dummyKeyMaterial,
    "hunter2",
    "salaries",
    "LINKED",
    "example.com",
    "touch ran",
  ])
    expect(home.everything).not.toContain(text);
  expect(ws.read("ran")).toBeUndefined();
  expect(git(ws.root, "cat-file", "--batch-all-objects", "--batch")).not.toContain("untracked");
});

test("a second send carries only what is new, and everything again to a worker that has lost the first", async () => {
  const { ws, home } = repository({ "tracked.bin": noise(300_000), "a.txt": "1" });
  ws.write({ "untracked.bin": noise(600_000).subarray(300_000) });
  await home.send();
  expect(home.bytes.sent).toBeGreaterThan(600_000);

  for (const change of [() => ws.write({ "a.txt": "2" }), () => commitAll(ws.root), () => {}]) {
    home.bytes.sent = 0;
    change();
    await home.send();
    expect(home.bytes.sent).toBeLessThan(2000);
  }
  rmSync(home.gitDir, { recursive: true });
  home.restart();
  await home.start();
  expect(home.files).toEqual(["a.txt", "tracked.bin", "untracked.bin"]);
});

test("a transfer goes on after each cut, and starts again after the worker's restart", async () => {
  const content = noise(3_000_000);
  const { ws, home } = repository({ "large.bin": content });
  let steps = 0;
  home.fault = () => ++steps % 11 === 0;
  await home.start();
  expect(steps).toBeGreaterThan(22);
  expect(home.bytes.sent).toBeLessThan(2 * content.length);
  expect(readFileSync(join(home.worktree, "large.bin")).equals(content)).toBe(true);

  const other = noise(6_000_000).subarray(3_000_000);
  home.work({ "other.bin": other });
  await home.bringBack();
  expect(readFileSync(ws.path("other.bin")).equals(other)).toBe(true);
  expect(home.bytes.fetched).toBeLessThan(2 * other.length);

  steps = 0;
  home.fault = () => {
    if (++steps !== 12) return false;
    home.restart();
    return true;
  };
  const { sent } = await home.send();
  expect(git(home.gitDir, "ls-tree", "--name-only", sent.commit)).toBe("large.bin\nother.bin");
  await expect.poll(() => readdirSync(ws.path("../state/transfers"))).toEqual([`${ws.workspace.id}.json`]);
});

test("a shallow clone, a repository with no commit, a merge in conflict and a folder without git all travel", async () => {
  const { ws: origin } = repository({ "a.txt": "1" });
  origin.write({ "a.txt": "2" });
  commitAll(origin.root);
  const kinds: Record<string, (ws: Fixture) => void> = {
    shallow: (ws) => git(ws.root, "clone", "--quiet", "--depth=1", `file://${origin.root}`, "."),
    unborn: (ws) => git(ws.root, "init", "--quiet"),
    conflict: (ws) => {
      git(ws.root, "clone", "--quiet", origin.root, ".");
      git(ws.root, "checkout", "--quiet", "HEAD~");
      ws.write({ "a.txt": "3" });
      commitAll(ws.root);
      expect(() => git(ws.root, "merge", "main")).toThrow();
    },
    plain: () => {},
  };
  for (const [kind, make] of Object.entries(kinds)) {
    const ws = new Fixture();
    make(ws);
    ws.write({ "a.txt": kind, ".gitignore": "*.log", "x.log": "", ".env": "A=1" });
    const home = new Home(ws);
    await home.start();
    expect([home.files, atHome(home, "a.txt")]).toEqual([[".gitignore", "a.txt"], kind]);
    home.work({ "a.txt": "done" });
    expect(await home.bringBack()).toEqual({ "a.txt": "changed" });
    expect(ws.read("a.txt")).toBe("done");
    expect(readdirSync(ws.root).includes(".git")).toBe(kind !== "plain");
  }
});

test("of a subfolder only the subfolder travels, and its branch fits the whole repository", async () => {
  const ws = new Fixture({
    "a.txt": "1",
    "../other/b.txt": "not in the workspace",
    "../.gitignore": "state/",
  });
  const head = commitAll(ws.path(".."));
  const home = new Home(ws);
  await home.start();
  expect(home.files).toEqual([".gitignore", "ws/a.txt"]);
  expect(home.everything).not.toContain("not in the workspace");
  home.work({ "ws/a.txt": "2", "beside.txt": "x" });
  expect(await home.bringBack()).toEqual({ "a.txt": "changed", [ws.path("../beside.txt")]: "outside" });
  expect(ws.read("../beside.txt")).toBeUndefined();
  expect(git(ws.root, "diff", "--name-only", head, "myai/task")).toBe("beside.txt\nws/a.txt");
});

test.each<[string, (ws: Fixture) => void, RegExp]>([
  [
    "a submodule",
    (ws) => {
      mkdirSync(ws.path("lib"));
      git(ws.root, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
    },
    /^lib is a git submodule/,
  ],
  [
    "LFS",
    (ws) => ws.write({ ".gitattributes": "*.psd filter=lfs", "logo.psd": "x" }),
    /^logo.psd is stored with Git LFS/,
  ],
  [
    "a committed LFS file",
    (ws) => {
      ws.write({ "é/logo.psd": "x" });
      utimesSync(ws.path("é/logo.psd"), 1, 1); // Git then trusts that the file is unchanged.
      commitAll(ws.root);
      ws.write({ "é/.gitattributes": "*.psd filter=lfs" });
    },
    /^é.logo.psd is stored with Git LFS/,
  ],
  [
    "a huge file",
    (ws) => {
      ws.write({ huge: "" });
      truncateSync(ws.path("huge"), maxSentFileBytes + 1);
    },
    /^huge is larger than the limit of 100 MiB/,
  ],
  [
    "too much in all",
    (ws) => {
      for (const name of "abcdef") {
        ws.write({ [name]: "" });
        truncateSync(ws.path(name), maxSentFileBytes);
      }
    },
    /take 600 MiB, which is over the limit of 512 MiB/,
  ],
  [
    "SHA-256",
    (ws) => {
      rmSync(ws.path(".git"), { recursive: true });
      git(ws.root, "init", "--quiet", "--object-format=sha256");
      commitAll(ws.root);
    },
    /names its objects with SHA-256/,
  ],
  [
    "a partial clone that lacks a file",
    (ws) => {
      renameSync(ws.root, ws.path("../origin"));
      git(ws.path("../origin"), "config", "uploadpack.allowFilter", "true");
      git(
        dirname(ws.root),
        "clone",
        "--quiet",
        "--filter=blob:none",
        "--no-checkout",
        `file://${ws.path("../origin")}`,
        "ws",
      );
    },
    /lacks the content of a.txt/,
  ],
  [
    "unreadable rules",
    (ws) => ws.write({ ".claude/settings.json": "{permissions: {deny: ['Read(a.txt)']}}" }),
    /rules in .claude\/ cannot be read/,
  ],
])("%s is refused by name before anything travels", async (_, prepare, message) => {
  const { ws, home } = repository({ "a.txt": "1" });
  prepare(ws);
  await expect(home.send()).rejects.toThrow(message);
  expect(home.bytes.sent).toBe(0);
});
