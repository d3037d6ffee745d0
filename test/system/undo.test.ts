// Review, Undo, Redo and Rewind through the host, and their exit codes in myai-agent.

import { existsSync, readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { dist, launch, startAll, startHost } from "../support/programs.ts";

afterEach(cleanUp);

const edit = (path: string, from: string, to: string) =>
  call("edit_file", { path, old_string: from, new_string: to });
const allow = ["--allow", "edit_file,write_file,run_command"];

async function start(steps: Step[]) {
  const all = await startAll(steps, { "a.txt": "a1\n", "b.txt": "b1\n" });
  const path = (name: string) => join(all.agent.workspace, name);
  const read = (...names: string[]) =>
    names.map((name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8").trim() : undefined));
  return { ...all, path, read };
}

/** No file can grow past 4 KiB, and standard output is a file. */
function runWithLittleRoom(agent: { stateDir: string; workspace: string }, ...args: string[]) {
  const script = 'trap "" XFSZ; ulimit -f 8; exec "$@" > out';
  const command = [dist("myai-agent"), "--state-dir", agent.stateDir, ...args];
  return launch("sh", ["-c", script, "-", ...command], { cwd: agent.workspace }).exited;
}

test("the advice to force keeps its scope, Redo brings the user's work back, and the model is told", async () => {
  const { agent, model, path, read } = await start([
    edit("a.txt", "1", "2"),
    edit("b.txt", "1", "2"),
    "Done.",
    "Noted.",
  ]);
  await agent.run(...allow, "Edit both");
  const diff = await agent.run("/diff");
  expect(diff).toMatchObject({ code: 0, stdout: expect.stringContaining("2 files changed") });
  expect(diff.stdout).toContain("--- b.txt\n+++ b.txt\n@@ -1,1 +1,1 @@\n-b1\n+b2\n");
  for (const name of ["a.txt", "b.txt"]) writeFileSync(path(name), `my ${name}`);

  const refused = await agent.run("/undo", "a.txt");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("turn 1 (“Edit both”)") });
  const advice = /use: myai-agent (.+)/.exec(refused.stderr)?.[1]?.split(" ") ?? [];
  expect((await agent.run(...advice)).code).toBe(0);
  expect(read("a.txt", "b.txt")).toEqual(["a1", "my b.txt"]);
  expect((await agent.run("/redo")).code).toBe(0);
  expect(read("a.txt")).toEqual(["my a.txt"]);
  expect((await agent.run("/redo")).code).toBe(1);

  await agent.run("--continue", "And now?");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/undid.+a\.txt.+brought back.+a\.txt/);
});

test("a turn that was killed, or changed nothing, is not passed over for an older one", async () => {
  const { agent, path, read } = await start([
    edit("a.txt", "1", "2"),
    "Done.",
    call("run_command", { command: "true" }),
    "Ran.",
    call("run_command", { command: "rm b.txt; sleep 30" }),
    "Cut off.",
  ]);
  await agent.run(...allow, "Edit");
  await agent.run(...allow, "--continue", "Commit");
  expect(await agent.run("/undo")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/nothing to undo in turn 2.+\/undo --turn 1/s),
  });

  const killed = agent.start(...allow, "--continue", "Remove");
  await eventually(() => existsSync(path("b.txt"))).toBe(false);
  await killed.stop("SIGKILL");
  expect(await agent.run("/undo")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Turn 3 cannot be undone in full, because the client ended.+rm b\.txt/),
  });
  expect(read("a.txt")).toEqual(["a2"]);
  expect((await agent.run("/undo", "--turn", "1")).code).toBe(0);
  expect(read("a.txt")).toEqual(["a1"]);
});

test("a rewound turn that ran a command is not passed over for an older one", async () => {
  const background = call("run_command", { command: "rm b.txt", background: true });
  const { agent, read } = await start([edit("a.txt", "1", "2"), "One.", background, "Two."]);
  await agent.run(...allow, "Edit");
  await agent.run(...allow, "--continue", "Remove");
  await agent.run("/rewind", "2", "conversation");
  expect(await agent.run("/undo")).toMatchObject({ code: 1, stderr: expect.stringContaining("rm b.txt") });
  expect(read("a.txt")).toEqual(["a2"]);
});

test("each of two runs in one folder can be undone, and a rewind takes back files and conversation", async () => {
  const { agent, model, read } = await start([
    ...[edit("a.txt", "1", "2"), "One.", edit("b.txt", "1", "2"), "Two."],
    ...[edit("b.txt", "2", "3"), "Three.", "Afresh."],
  ]);
  const first = /--resume[ =](\S+)/.exec((await agent.run(...allow, "First run")).stderr)?.[1] ?? "";
  await agent.run(...allow, "Second run");
  await agent.run(...allow, "--continue", "Go further");
  expect((await agent.run(`--resume=${first}`, "/undo")).code).toBe(0);
  expect(read("a.txt", "b.txt")).toEqual(["a1", "b3"]);

  expect(await agent.run("/rewind", "1")).toMatchObject({ code: 0, stderr: expect.stringContaining(first) });
  expect(read("b.txt")).toEqual(["b1"]);
  await agent.run("--continue", "Anew");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).not.toMatch(/Second run|Go further|undid/);
  expect((await agent.run("/redo")).code).toBe(0);
  expect(read("b.txt")).toEqual(["b2"]);
});

test("editing a message offers to restore its files first, and a cancelled edit is not lost", async () => {
  const model = await startModel([edit("README.md", "Shop", "Store"), "Renamed.", "Left alone."]);
  const { chat, workspace, folder, notices } = await startLaptop(await (await startHost({ model })).pair());
  const answered = (text: string) =>
    eventually(() => (chat.state.phase === "idle" ? JSON.stringify(chat.items) : "")).toContain(text);
  workspace.setRules({ allow: ["edit_file"] });
  await chat.dispatch({ type: "send", text: "Rename it" });
  await answered("Renamed.");
  const replaces = chat.items.find((item) => item.kind === "user")?.seq;
  const composed: unknown[] = [];
  chat.subscribe((update) => update.type === "compose" && composed.push(update.text));

  await chat.dispatch({ type: "send", text: "Leave it", replaces });
  await chat.dispatch({ type: "cancelRestore" });
  expect(composed).toEqual(["Leave it"]);
  await chat.dispatch({ type: "send", text: "Leave it", replaces });
  expect(chat.state.restorePreview).toMatchObject({ purpose: "edit", files: [{ path: "README.md" }] });
  await chat.dispatch({ type: "confirmRestore", files: true, overwrite: false, conversation: true });
  await answered("Left alone.");
  expect(readFileSync(join(folder, "README.md"), "utf8")).toBe("# Shop\n");
  expect(chat.items[0]).toMatchObject({ withdrawn: true, files: [{ path: "README.md", undone: true }] });
  expect(notices).toEqual([]);
});

test("a real kill in the middle of an undo loses nothing, and the preview says that a commit stays", async () => {
  const names = Array.from({ length: 150 }, (_, i) => `f${i}`);
  const command = "for i in $(seq 0 149); do echo turn > f$i; done; git commit -qam all";
  const files = Object.fromEntries(names.map((name) => [name, "first"]));
  const { agent } = await startAll([call("run_command", { command }), "Done."], files);
  const read = (name: string) => readFileSync(join(agent.workspace, name), "utf8");
  await agent.run(...allow, "Run");
  for (const name of names) writeFileSync(join(agent.workspace, name), `my ${name}`);

  const undoing = agent.start("/undo", "--force");
  const watcher = watch(agent.workspace, (_, name) => name?.startsWith("f") && undoing.child.kill("SIGKILL"));
  const { stderr } = await undoing.exited.finally(() => watcher.close());
  expect(stderr).toContain("Commits, branches and pushes stay");
  expect(names.map(read)).toContain("first");
  expect((await agent.run("/redo")).code).toBe(0);
  expect(names.map(read)).toEqual(names.map((name) => `my ${name}`));
  expect(readdirSync(agent.workspace)).toHaveLength(names.length);
});

test.skipIf(process.platform !== "linux")("a file that the system has no room to keep is left", async () => {
  const { agent, path, read } = await start([edit("a.txt", "1", "2"), edit("b.txt", "1", "2"), "Done."]);
  const mine = "mine".repeat(20_000);
  await agent.run(...allow, "Edit both");
  writeFileSync(path("a.txt"), mine);
  expect(await runWithLittleRoom(agent, "/undo", "--force")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a.txt (the disk is full)"),
  });
  expect(read("a.txt")).toEqual([mine]);
  expect((await agent.run("/undo", "--force")).code).toBe(0);
  expect(read("a.txt", "b.txt")).toEqual(["a1", "b1"]);
  await agent.run("/redo");
  expect(read("a.txt", "b.txt")).toEqual([mine, "b2"]);
});

test.skipIf(process.platform !== "linux")("output that a full disk cuts short is a failure", async () => {
  const { agent } = await start(["word ".repeat(2000)]);
  for (const prompt of ["Talk", "/export"])
    expect(await runWithLittleRoom(agent, prompt)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("could not be written in full"),
    });
});
