// Each way in which a file's text leaves the workspace client. Every secret is a dummy that the test made.
import { writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SecretCalls } from "../access/secret-calls.ts";
import { browse } from "../browse.ts";
import { maxEditBytes } from "../limits.ts";
import { allowChanges, FakeEditor, Fixture } from "../testing/fixture.ts";
import { autoFixture, hasSandbox } from "../testing/sandbox.ts";
import { dummyKey, dummyKeyMaterial, dummyToken } from "../testing/secrets.ts";
import { SecretFiles } from "./files.ts";

const secrets = {
  deploy_key: `zebra\n${dummyKey}`,
  "serviceAccountKey.json": JSON.stringify({ zebra: dummyKey }),
  "my src/réglages.py": `zebra = "${dummyToken}"\r\n`,
  ".env-production": "zebra",
  ".env~": "zebra",
  "terraform.tfstate.backup": "zebra",
  "wp-config.php": "zebra",
  ".vault-token": "zebra",
};
const files = { ...secrets, ".env.dist": "zebra\n" };
const reasons = (ws: Fixture) => ws.asked.map(({ approval }) => approval.reason);
const gather = (ws: Fixture, more: object) =>
  ws.workspace.gatherer.gather({ id: 1, conversation: "chat", turn: 2, ...more });

test.each(Object.keys(secrets))(
  "%s asks before a read, a search or an edit, and is never browsed",
  async (path) => {
    const ws = new Fixture(files, { rules: allowChanges });
    const outcomes = [
      await ws.call("read_file", { path }),
      await ws.call("grep", { pattern: "zebra", path }),
      await ws.edit(path, "zebra", "horse"),
      await ws.edit(path, "zebras", "horse"),
    ];
    expect(outcomes.map(({ status }) => status)).toEqual(Array(4).fill("refused"));
    expect(reasons(ws)).toEqual(Array(4).fill("secret"));
    expect(await ws.workspace.mayRead(path)).toBe(false);
    await expect(browse(ws.workspace, path)).rejects.toMatchObject({ problem: { code: "path_not_shown" } });
  },
);

test.each(["ripgrep", "the walk"])("a search with %s names what it leaves out, match or not", async (way) => {
  if (way === "the walk") vi.stubEnv("PATH", "");
  const ws = new Fixture(files);
  vi.unstubAllEnvs();
  const note = "Left out for holding a secret: deploy_key, my src/réglages.py.]";
  expect(await ws.output("grep", { pattern: "zebra", context: 3 })).toBe(`.env.dist:1:zebra\n[${note}`);
  const right = await ws.output("grep", { pattern: dummyToken.slice(0, 8) });
  expect(right).toBe(await ws.output("grep", { pattern: "ghp_wrong" }));
  expect(ws.asked).toEqual([]);
});

test("no secret is gathered for a message, let through from the index, or taken as instructions", async () => {
  const ws = new Fixture({ ...files, "AGENTS.md": `Push with ${dummyToken}.` });
  const indexed = Object.keys(files);
  const report = await gather(ws, {
    text: indexed.map((path) => `@${path}`).join(" "),
    needles: ["zebra"],
    indexed,
  });
  expect(report.files?.map(({ path }) => path)).toEqual([".env.dist"]);
  expect(report.readable).toEqual([".env.dist"]);
  const description = JSON.stringify(ws.workspace.describe());
  expect(description).toContain("AGENTS.md was not loaded: it holds a secret.");
  expect(description).not.toContain(dummyToken);
});

test("an agent gets nothing from the index or from retrieval that its disallowedTools deny", async () => {
  const agent = "---\nname: scout\ndescription: Looks\ndisallowedTools: Read(./private/**)\n---\nLook.";
  const ws = new Fixture({ ".claude/agents/scout.md": agent, "private/a.txt": "zebra", "b.txt": "zebra" });
  const indexed = ["private/a.txt", "b.txt"];
  expect((await gather(ws, { indexed })).readable).toEqual(indexed);
  expect((await gather(ws, { indexed, agent: "scout" })).readable).toEqual(["b.txt"]);
  const report = await gather(ws, { text: "private/a.txt", needles: ["zebra"], indexed, agent: "scout" });
  expect(report.files?.map(({ path }) => path)).toEqual(["b.txt"]);
});

test("a file is judged as it is now, with the editor's unsaved text", async () => {
  const editor = new FakeEditor();
  const ws = new Fixture({ "a.txt": "x".repeat(dummyToken.length) }, { editor });
  expect(await ws.workspace.mayRead("a.txt")).toBe(true);
  ws.write({ "a.txt": dummyToken });
  expect(await ws.workspace.mayRead("a.txt")).toBe(false);
  ws.write({ "a.txt": "plain" });
  expect(await ws.workspace.mayRead("a.txt")).toBe(true);
  editor.buffers.set(ws.path("a.txt"), dummyToken);
  expect((await ws.call("read_file", { path: "a.txt" })).status).toBe("refused");
  expect(await ws.output("grep", { pattern: "ghp_" })).not.toContain(dummyToken);
});

test("a token far into a very large file asks when its lines are read", async () => {
  const lines = maxEditBytes / 1024 + 100;
  const ws = new Fixture({ "big.log": `${`${"-".repeat(1023)}\n`.repeat(lines)}${dummyToken}\n` });
  expect((await ws.call("read_file", { path: "big.log" })).status).toBe("ok");
  expect((await ws.call("read_file", { path: "big.log", offset: lines })).status).toBe("refused");
  expect(await ws.output("grep", { pattern: "ghp_" })).not.toContain(dummyToken);
});

test("what shows a secret's text is marked, also when a rule spared the question", async () => {
  const ws = new Fixture(files, { rules: { allow: ["read_file(deploy_key)", "write_file"] } });
  const calls = new SecretCalls((path) => ws.workspace.resolve(path));
  const run = async (name: string, args: object) =>
    calls.mark(ws.order(name, args), await ws.call(name, args));
  const line = await run("read_file", { path: "deploy_key", offset: 3, limit: 1 });
  expect(line).toMatchObject({ secret: true, output: expect.stringContaining(dummyKeyMaterial) });
  expect((await run("grep", { pattern: dummyKeyMaterial.slice(0, 12) })).secret).toBe(true);
  expect((await run("write_file", { path: "deploy_key", content: "gone\n" })).status).toBe("error");
  await run("read_file", { path: "deploy_key" });
  expect(await run("write_file", { path: "deploy_key", content: "gone\n" })).toMatchObject({
    status: "ok",
    secret: true,
  });
  expect((await run("read_file", { path: ".env.dist" })).secret).toBeUndefined();
  expect(calls.mark(ws.order("run_command", {}), { status: "ok", output: dummyToken }).secret).toBe(true);
  expect(ws.asked).toEqual([]);
});

test("the output of a command that names a secret is marked, unless the sandbox hid that file", async () => {
  const ws = new Fixture({ "my conf/.env": "PASSWORD=hunter2\n", "a.txt": "" });
  const calls = new SecretCalls((path) => ws.workspace.resolve(path));
  const isMarked = (args: object, confined = false) =>
    calls.mark(ws.order("run_command", args), { status: "ok", output: "hunter2", sandbox: { confined } })
      .secret;
  expect(isMarked({ command: "unconfined: cat 'my conf/.env'" })).toBe(true);
  expect(isMarked({ command: "node --env-file=.env a.js", cwd: "my conf" })).toBe(true);
  expect(isMarked({ command: "cat .env", cwd: "my conf" }, true)).toBeUndefined();
  expect(isMarked({ command: "grep process.env a.txt" })).toBeUndefined();
});

test("a command's changes show no diff of a key that it removed or made", async () => {
  const ws = new Fixture({ deploy_key: dummyKey, "a.txt": "a\n" });
  ws.user = () => ({ choice: "once" });
  const command = "cat deploy_key a.txt > copy; echo none > deploy_key; echo b > a.txt";
  const outcome = await ws.call("run_command", { command, unconfined: true });
  expect(ws.read("copy")).toContain(dummyKeyMaterial);
  expect(JSON.stringify(outcome)).toContain("+b");
  expect(JSON.stringify(outcome)).not.toContain(dummyKeyMaterial);
});

describe.skipIf(!hasSandbox)("a confined command", () => {
  test("reads no secret, not even one that the user pasted into a file since the last command", async () => {
    const ws = autoFixture({ ...files, "notes.txt": "plain\n", "later.txt": "" });
    // The sandbox judges a folder anew for as long as the folder's last change is recent.
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    try {
      const { output } = await ws.run("grep -rl zebra .; cat notes.txt");
      expect(output).toContain("./.env.dist\nplain\n");
      for (const path of Object.keys(secrets)) expect(output).not.toContain(`./${path}`);
      writeFileSync(ws.path("notes.txt"), dummyToken);
      expect((await ws.run("cat notes.txt")).output).toContain("The sandbox blocked reading notes.txt");
      writeFileSync(ws.path("later.txt"), dummyToken);
      const id = await ws.start("cat later.txt");
      expect(await ws.output("read_output", { id, wait_seconds: 10 })).toContain(
        "The sandbox hides this file",
      );
    } finally {
      vi.useRealTimers();
    }
  });

  test("cannot read a key that was pasted into a file which a background command had made", async () => {
    const ws = autoFixture({ "a/plain": "" });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    const job = ws.workspace.terminals.find("chat", await ws.start("mkdir a/b; touch a/new a/b/new"));
    await job.ended;
    await job.request.confinement?.end();
    for (const name of ["a/new", "a/b/new"]) writeFileSync(ws.path(name), dummyToken);
    expect((await ws.run("grep -c 'sandbox hides' a/new a/b/new")).output).toContain("a/new:1\na/b/new:1");
  });

  test("is judged from Undo's copy, and then by what each file holds now", async () => {
    const large = `${"plain\n".repeat(20_000)}${dummyToken}`;
    const ws = autoFixture({ "a/plain": "plain\n", "a/token": dummyToken, "a/large": large, "b/later": "" });
    const judged = vi.spyOn(SecretFiles.prototype, "hasSaved");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    onTestFinished(() => judged.mockRestore());
    const hidden = async () => (await ws.run("grep -rl 'sandbox hides' . | sort")).output.match(/^\.\/.*/gm);

    expect(await hidden()).toEqual(["./a/large", "./a/token"]);
    expect(judged).not.toHaveBeenCalledWith(ws.path("a/plain"));
    // A tool sees the key first, in a file that the sandbox never read itself.
    writeFileSync(ws.path("b/later"), dummyToken);
    expect(await ws.workspace.mayRead("b/later")).toBe(false);
    writeFileSync(ws.path("a/token"), "gone");
    expect(await hidden()).toEqual(["./a/large", "./b/later"]);
  });
});
