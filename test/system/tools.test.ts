import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { processesIn } from "../../client/workspace/testing/fixture.ts";
import { cleanUp } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

const files = { "src/app.js": "\uFEFFconst a = 1;\r\nconst b = 2;\r\n", "AGENTS.md": "Prefer const." };
const changes = [
  call("edit_file", { path: "src/app.js", old_string: "1;\nconst b", new_string: "1;\nconst é" }),
  call("write_file", { path: "my docs/notes.md", content: "notes\n" }),
  call("run_command", { command: "echo made > made.txt && cat made.txt" }),
];
const allowChanges = ["--allow", "edit_file,write_file,run_command,send_input"];

const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
const tree = (folder: string) => readdirSync(folder, { recursive: true }).sort();
const untouched = ["AGENTS.md", "src", "src/app.js"];

test("the nine tools run through the host, and a later run undoes the turn", async () => {
  const reads = [
    call("list_dir"),
    call("glob", { pattern: "**/*.js" }),
    call("grep", { pattern: "B =", case_insensitive: true }),
    call("read_file", { path: "src/app.js" }),
    call("get_active_editor"),
    call("open_file", { path: "src/app.js", line: 2 }),
  ];
  const { agent, model } = await startAll([...reads, ...changes, "Done.", "Noted."], files);

  expect((await agent.run(...allowChanges, "Go")).code).toBe(0);

  expect(model.requests[0].messages[0].content).toContain("Prefer const.");
  expect(model.results()).toEqual([
    "AGENTS.md\nsrc/",
    "src/app.js",
    "src/app.js:2:const b = 2;",
    "const a = 1;\nconst b = 2;\n",
    expect.stringContaining("no editor"),
    expect.stringContaining("src/app.js:2"),
    "Edited src/app.js.\n[Lines 1-2 now:]\nconst a = 1;\nconst é = 2;",
    "Created my docs/notes.md.",
    "made\n[Exit code 0.]",
  ]);
  expect(read(agent.workspace, "src/app.js")).toBe("\uFEFFconst a = 1;\r\nconst é = 2;\r\n");

  writeFileSync(join(agent.workspace, "made.txt"), "mine");
  expect((await agent.run("--continue", "/undo")).stderr).toContain("made.txt");
  expect(read(agent.workspace, "src/app.js")).toBe(files["src/app.js"]);
  expect(read(agent.workspace, "made.txt")).toBe("mine");
  expect((await agent.run("--continue", "/undo --force")).code).toBe(0);
  expect(tree(agent.workspace)).toEqual(untouched);

  await agent.run("--continue", "And now?");
  const sinceTheAnswer = JSON.stringify(model.requests.at(-1)?.messages).split("Done.").at(-1);
  expect(sinceTheAnswer).toContain("my docs/notes.md");
});

test("a conversation's tools follow the client, and change only when the client's do", async () => {
  const { agent, model } = await startAll(["One.", "Two.", "Three.", "Four."], files);
  const changes = async (...args: string[]) =>
    (await agent.run("--json", ...args)).stdout.split('"type":"tools_change"').length - 1;

  expect([await changes("Hi"), await changes("--continue", "Hi")]).toEqual([0, 0]);
  expect([await changes("--continue", "--attach", "src", "Hi"), await changes("--continue", "Hi")]).toEqual([
    1, 0,
  ]);

  const searches = model.requests.map(({ tools }) => JSON.stringify(tools).includes("search_codebase"));
  expect(searches).toEqual([false, false, true, true]);
  expect(JSON.stringify(model.requests.at(-1)?.tools)).not.toContain("readOnly");
});

test("the bundled parsers find the syntax error of an edit", async () => {
  const edit = (path: string) => call("edit_file", { path, old_string: ":", new_string: "" });
  const { agent, model } = await startAll([edit("m.py"), edit("m.json"), "Done."], {
    "m.py": "def f():\n    return 1\n",
    "m.json": '{"a": 1}',
  });

  await agent.run(...allowChanges, "Go");

  expect(model.results()).toEqual(Array(2).fill(expect.stringContaining("Syntax error at line 1")));
});

test("without --allow and without a terminal, nothing changes", async () => {
  const background = call("run_command", { command: "touch m", background: true });
  const { agent, model } = await startAll([...changes, background, "I could not."], files);

  expect((await agent.run("Go")).code).toBe(0);

  expect(model.results()).toEqual(Array(4).fill(expect.stringContaining("no user is present")));
  expect(tree(agent.workspace)).toEqual(untouched);
  expect(read(agent.workspace, "src/app.js")).toBe(files["src/app.js"]);
});

test("a rule allows its command and not the rest of a chain", async () => {
  const lines = ["pwd && ls", "ls && touch m", "ls\ntouch m"];
  const { agent, model } = await startAll(
    [...lines.map((command) => call("run_command", { command })), "Done."],
    files,
  );

  await agent.run("--allow", "run_command(ls),run_command(pwd)", "Go");

  expect(model.results().map((result) => result.includes("Refused"))).toEqual([false, true, true]);
  expect(tree(agent.workspace)).toEqual(untouched);
});

test("a background program is typed into and read, and ends with the client", async () => {
  const { agent, model } = await startAll([
    call("run_command", {
      command: "printf 'Name? '; read n; echo hi $n; sleep 60",
      background: true,
    }),
    call("read_output", { id: "1", wait_seconds: 30 }),
    call("send_input", { id: "1", text: "Zoé\n" }),
    call("read_output", { id: "1", wait_seconds: 30 }),
    "Done.",
  ]);

  expect((await agent.run(...allowChanges, "Go")).code).toBe(0);

  expect(model.results()[3]).toBe("Zoé\nhi Zoé\n[Still running.]");
  expect(processesIn(agent.workspace)).toEqual([]);
});

test.each([
  ["SIGINT", false],
  ["SIGKILL", false],
  ["SIGKILL", true],
] as const)("%s to the client ends its command (background: %s)", async (signal, background) => {
  const { agent } = await startAll([
    call("run_command", { command: "mkdir sub; cd sub; sleep 60 & echo $! > ../pid; wait", background }),
    call("read_output", { id: "1", wait_seconds: 60 }),
  ]);
  const running = agent.start(...allowChanges, "Go");
  await vi.waitFor(() => expect(read(agent.workspace, "pid")).toMatch(/\d\n/), { timeout: 30_000 });
  const processes = () => processesIn(join(agent.workspace, "sub"));
  expect(processes()).not.toEqual([]);

  await running.stop(signal);

  await vi.waitFor(() => expect(processes()).toEqual([]), { timeout: 20_000 });
});
