import { expect, test } from "vitest";
import { allowChanges, isAlive } from "../testing/fixture.ts";
import { agent, hook, ProjectFixture, settings } from "../testing/project.ts";
import { undo } from "../testing/undo.ts";

const withHooks = (hooks: object, files = {}) =>
  ProjectFixture.accepted({ ...settings({ hooks }), ...files }, { rules: allowChanges });
const prints = (answer: object) => `echo '${JSON.stringify(answer)}'`;
const decides = (permissionDecision: string) =>
  prints({
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision,
      permissionDecisionReason: "Because.",
    },
  });
const write = { path: "a.txt", content: "one\n" };

test("a hook gets the documented input, and cannot be misled by a made-up argument", async () => {
  const record = hook('cat >> "$CLAUDE_PROJECT_DIR/input.jsonl"', "Edit|Write");
  const fixture = await withHooks({ PreToolUse: record, PostToolUse: record }, agent("dev"));
  await fixture.call("list_dir");
  await fixture.callWith({ agent: "dev", id: "c" }, "write_file", { ...write, file_path: "docs/fine.md" });
  const common = {
    session_id: "chat",
    transcript_path: "",
    cwd: fixture.root,
    permission_mode: "default",
    agent_id: "dev",
    agent_type: "dev",
    tool_name: "Write",
    tool_input: { file_path: fixture.path("a.txt"), content: "one\n" },
    tool_use_id: "c",
  };
  const response = expect.objectContaining({ filePath: fixture.path("a.txt"), success: true });
  expect(
    fixture
      .read("input.jsonl")
      ?.trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { ...common, hook_event_name: "PreToolUse" },
    { ...common, hook_event_name: "PostToolUse", tool_response: response },
  ]);
});

test.each([
  ["echo Because. >&2; exit 2", "Because."],
  [`${decides("allow")}; echo Because. >&2; exit 2`, "Because."],
  [decides("deny"), "Because."],
  [prints({ decision: "block", reason: "Because." }), "Because."],
  [prints({ continue: false, stopReason: "Because." }), "Because."],
  ["./missing.sh", "could not start"],
  ["kill -9 $$", "SIGKILL"],
  ["yes", "more than 1 MiB"],
])("`%s` blocks the call", async (command, reason) => {
  const fixture = await withHooks({ PreToolUse: [...hook("true"), ...hook(command, "Wri.*")] });
  expect(await fixture.call("write_file", write)).toEqual({
    status: "refused",
    output: expect.stringContaining(reason),
  });
  expect(fixture.read("a.txt")).toBeUndefined();
});

test("a hook that times out blocks the call, and its processes end", async () => {
  const fixture = await withHooks({ PreToolUse: hook("sleep 60 & echo $! > pid; wait", "", { timeout: 1 }) });
  expect(await fixture.output("write_file", write)).toContain("timed out after 1 s");
  expect(isAlive(fixture.read("pid")?.trim() ?? "")).toBe(false);
});

test("Stop ends a hook", async () => {
  const fixture = await withHooks({ PreToolUse: hook("echo $$ > pid; sleep 60") });
  const stop = new AbortController();
  const outcome = fixture.call("write_file", write, { signal: stop.signal });
  await expect.poll(() => fixture.read("pid")).toMatch(/\d\n/);
  stop.abort();
  expect((await outcome).status).toBe("cancelled");
  expect(isAlive(fixture.read("pid")?.trim() ?? "")).toBe(false);
});

test("a hook cannot allow", async () => {
  const fixture = await ProjectFixture.accepted(settings({ hooks: { PreToolUse: hook(decides("allow")) } }));
  expect(await fixture.verdict("touch m")).toBe("asks");
});

test.each([decides("ask"), prints({ hookSpecificOutput: { updatedInput: {} } }), "echo '{broken'"])(
  "`%s` makes an allowed call ask",
  async (command) => {
    const fixture = await withHooks({ PreToolUse: hook(command) }, agent("dev"));
    expect(await fixture.verdict("true")).toBe("asks");
    expect((await fixture.call("glob", { pattern: "*" })).status).toBe("refused");
    expect((await fixture.call("task", { agent: "dev", prompt: "Go" })).status).toBe("refused");
  },
);

test("another exit code lets the call run, and the user is told until the hook works again", async () => {
  const fixture = await withHooks({ PreToolUse: hook("test -e a.txt || { echo oops >&2; exit 1; }") });
  expect((await fixture.call("write_file", write)).status).toBe("ok");
  expect(await fixture.problems()).toEqual([
    expect.stringMatching(/^hook .claude\/settings.json:9 .*code 1. oops$/),
  ]);
  await fixture.call("list_dir");
  expect(await fixture.problems()).toEqual([]);
});

test("PostToolUse speaks to the model, and Undo takes back what it formatted", async () => {
  const formatter = hook("echo formatted >> a.txt; echo Lint failed. >&2; exit 2", "Edit");
  const fixture = await withHooks({ PostToolUse: formatter }, { "a.txt": "one\n" });
  expect((await fixture.edit("a.txt", "none", "two")).output).not.toContain("Lint failed.");
  expect(await fixture.edit("a.txt", "one", "two")).toMatchObject({
    status: "ok",
    output: expect.stringContaining("Lint failed."),
  });
  expect(await undo(fixture)).toMatchObject({
    restored: ["a.txt"],
    left: {},
  });
  expect(fixture.read("a.txt")).toBe("one\n");
});

test("SessionStart runs before a first message only, and its output joins the instructions", async () => {
  const starts = [
    ...hook("echo x >> runs.log; echo On main.", "startup"),
    ...hook(prints({ hookSpecificOutput: { additionalContext: "Two issues." } })),
    ...hook("echo", "", { args: [`\${CLAUDE_PROJECT_DIR}/$HOME's`] }),
    ...hook("echo Compacted.", "compact"),
  ];
  const fixture = await withHooks({ SessionStart: starts }, { "AGENTS.md": "Be brief." });
  for (const first of [true, false])
    await fixture.project.beforeMessage({ conversation: "chat", id: "m", first });
  expect(fixture.workspace.describe().instructions).toBe(
    `Be brief.\n\nOn main.\nTwo issues.\n${fixture.root}/$HOME's`,
  );
  expect(fixture.read("runs.log")).toBe("x\n");
});

test("an agent's hooks bind that agent alone", async () => {
  const head =
    "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: exit 2";
  const fixture = await ProjectFixture.accepted(
    { ...agent("held", head), ...agent("free") },
    { rules: allowChanges },
  );
  expect(await fixture.verdict("true", { agent: "held" })).toBe("refused");
  expect(await fixture.verdict("true", { agent: "free" })).toBe("runs");
  expect(await fixture.verdict("true")).toBe("runs");
});

test("a hook with a condition runs only for the calls that meet it", async () => {
  const guards = ["Bash(git push *)", "Edit(*.lock)", "WebSearch"].flatMap((rule) =>
    hook("exit 2", "", { if: rule }),
  );
  const fixture = await ProjectFixture.accepted(settings({ hooks: { PreToolUse: guards } }), {
    rules: allowChanges,
  });
  const write = async (path: string) => (await fixture.call("write_file", { path, content: "" })).status;
  expect([await write("src/a.lock"), await write("src/a.txt")]).toEqual(["refused", "ok"]);
  expect(await fixture.verdict("echo git push")).toBe("runs");
  for (const line of ["git push", "true && A=1 git push origin", "$GIT push"])
    expect(await fixture.verdict(line)).toBe("refused");
  expect(await fixture.problems()).toEqual([expect.stringContaining("can meet its condition “WebSearch”")]);
});
