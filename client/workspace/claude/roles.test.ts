import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { allowChanges } from "../testing/fixture.ts";
import { agent, ProjectFixture, settings } from "../testing/project.ts";

const writeAs = async (fixture: ProjectFixture, name: string, path: string) =>
  (await fixture.callWith({ agent: name }, "write_file", { path, content: "x" })).status;

describe("a role", () => {
  test.each(["tools: Read, Grep", "tools: []", "disallowedTools: Write, Edit, Bash", "permissionMode: plan"])(
    "with `%s` changes nothing, though the user allows everything",
    async (head) => {
      const fixture = new ProjectFixture({ ...agent("reader", head), "a.txt": "a" }, { rules: allowChanges });
      const calls = {
        write_file: { path: "b.txt", content: "b" },
        edit_file: { path: "a.txt", old_string: "a", new_string: "b" },
        run_command: { command: "touch b.txt" },
        send_input: { id: "1", text: "touch b.txt\n" },
        task: { agent: "reader", prompt: "Go" },
      };
      for (const [name, args] of Object.entries(calls))
        expect((await fixture.callWith({ agent: "reader" }, name, args)).status).toBe("refused");
      expect([fixture.read("a.txt"), fixture.read("b.txt"), fixture.asked]).toEqual(["a", undefined, []]);
    },
  );

  test("that is gone can do nothing, and one that is denied cannot start", async () => {
    const files = { ...agent("dev"), ...settings({ permissions: { deny: ["Agent(dev)"] } }) };
    const fixture = new ProjectFixture(files, { rules: allowChanges });
    expect(await fixture.call("task", { agent: "dev", prompt: "Go" })).toMatchObject({ status: "refused" });
    rmSync(fixture.path(".claude/agents/dev.md"));
    expect(await writeAs(fixture, "dev", "a.txt")).toBe("refused");
  });

  test("writes within its paths, however a path is spelled", async () => {
    const files = { ...agent("tester", "write_paths: ./test/"), "src/a": "a", "test/a": "a" };
    const fixture = new ProjectFixture(files, { rules: allowChanges });
    fixture.user = () => ({ choice: "once" });
    symlinkSync(fixture.path("src"), fixture.path("test/link"));
    const segment = fc.constantFrom("test", "src", "link", "..", ".", "ws", "TEST", "test2");
    await fc.assert(
      fc.asyncProperty(fc.array(segment, { maxLength: 4 }), async (segments) => {
        const path = [...segments, "new"].join("/");
        const inside = fixture.workspace.resolve(path).real.startsWith(fixture.path("test/"));
        expect(await writeAs(fixture, "tester", path)).toBe(inside ? "ok" : "refused");
      }),
      { seed: 1, numRuns: 200 },
    );
    expect(readdirSync(fixture.path("src"))).toEqual(["a"]);
  });

  test.each([
    [".claude", "../common", "agents/writer.md"],
    [".claude/agents", "../../common/agents", "agents/earlier.md"],
    [".claude/agents/writer.md", "../../../common/agents/writer.md", "agents/writer.md"],
  ])("cannot lift its limits unasked where %s is a link", async (link, to, file) => {
    const text = '---\nname: writer\nwrite_paths: ["*.md"]\n---\nWrite.';
    const fixture = new ProjectFixture({ "common/agents/writer.md": text }, { rules: allowChanges });
    mkdirSync(dirname(fixture.path(link)), { recursive: true });
    symlinkSync(to.slice("../".length), fixture.path(link));
    await fixture.callWith({ agent: "writer" }, "read_file", { path: `common/${file}` });
    expect(await writeAs(fixture, "writer", `common/${file}`)).toBe("refused");
    expect(fixture.asked.map(({ choices }) => choices)).toEqual([["once"]]);
    expect(await writeAs(fixture, "writer", "notes.md")).toBe("ok");
  });

  test("overwrites only what it has read itself, in this task", async () => {
    const fixture = new ProjectFixture({ ...agent("dev"), a: "a", b: "b" }, { rules: allowChanges });
    const delegate = () => fixture.call("task", { agent: "dev", prompt: "Go" });
    await fixture.call("read_file", { path: "a" });
    await delegate();
    await fixture.callWith({ agent: "dev" }, "read_file", { path: "b" });
    expect(await writeAs(fixture, "dev", "a")).toBe("error");
    expect((await fixture.call("write_file", { path: "b", content: "x" })).status).toBe("error");
    await delegate();
    expect(await writeAs(fixture, "dev", "b")).toBe("error");
    await fixture.callWith({ agent: "dev" }, "read_file", { path: "b" });
    expect(await writeAs(fixture, "dev", "b")).toBe("ok");
  });

  test("with write_paths runs only the commands that an accepted rule names", async () => {
    const files = {
      ...agent("tester", "write_paths:"),
      ...settings({ permissions: { allow: ["Bash(echo *)", "Bash"] } }),
    };
    const fixture = new ProjectFixture(files);
    fixture.user = () => ({ choice: "tool" });
    await fixture.run("true");
    fixture.user = () => ({ choice: "refuse" });
    expect(await fixture.verdict("echo a", { agent: "tester" })).toBe("asks");
    await fixture.accept();
    expect(await fixture.verdict("echo a", { agent: "tester" })).toBe("runs");
    expect(await fixture.verdict("echo a > m", { agent: "tester" })).toBe("asks");
    expect(fixture.asked.at(-1)?.choices).toEqual(["once"]);
  });
});

describe("a command", () => {
  const files = {
    ...agent("dev"),
    ".claude/commands/ship.md":
      "---\nallowed-tools: Bash(echo a:*) Read\ndisallowed-tools: Bash(pwd)\n---\nShip $1.",
    ".claude/commands/mine.md": "---\ndisable-model-invocation: true\n---\nMine.",
  };
  const start = async ({ project, turn }: ProjectFixture) => {
    await project.beforeMessage({ conversation: "chat", id: `m${turn}`, first: false, command: "ship" });
    return () =>
      project.noteEvent("chat", { type: "user", seq: turn, at: 0, id: `m${turn}`, device: "", text: "" });
  };

  test("allows its tools once accepted, in its own turn only", async () => {
    const fixture = new ProjectFixture(files);
    (await start(fixture))();
    expect(await fixture.verdict("echo a")).toBe("asks");
    await fixture.accept();
    expect(await fixture.verdict("echo a")).toBe("runs");
    expect(await fixture.verdict("echo a", { agent: "dev" })).toBe("runs");
    expect(await fixture.verdict("echo a", { turn: 9 })).toBe("asks");
    expect(await fixture.verdict("echo a", { conversation: "other" })).toBe("asks");
    fixture.project.noteEvent("chat", { type: "turn_end", seq: 8, at: 0, reason: "answered" });
    expect(await fixture.verdict("echo a")).toBe("asks");
  });

  test("allows a call that overtakes its message's event", async () => {
    const fixture = await ProjectFixture.accepted(files);
    setTimeout(await start(fixture), 20);
    expect(await fixture.verdict("echo a")).toBe("runs");
  });

  test("narrows a turn that it joins", async () => {
    const fixture = await ProjectFixture.accepted(files);
    (await start(fixture))();
    expect(await fixture.verdict("pwd", { turn: 1 })).toBe("refused");
    expect(await fixture.verdict("echo a", { turn: 1 })).toBe("asks");
  });

  test("only narrows on the word of the host or the model", async () => {
    const fixture = await ProjectFixture.accepted(files);
    expect(await fixture.verdict("echo a", { typed: "/ship it" })).toBe("asks");
    expect(await fixture.verdict("pwd", { typed: "/project:ship it" })).toBe("refused");
    expect(await fixture.call("task", { agent: "/ship", prompt: "it" })).toEqual({
      status: "ok",
      output: "Ship it.",
    });
    expect(await fixture.verdict("echo a")).toBe("asks");
    expect(await fixture.verdict("pwd")).toBe("refused");
    expect(await fixture.verdict("pwd", { turn: 9 })).toBe("asks");
    expect((await fixture.call("task", { agent: "/mine", prompt: "" })).status).toBe("refused");
  });
});

describe("the pipeline", () => {
  test("has six agents and seven commands that load cleanly, and overwrites nothing", async () => {
    const fixture = new ProjectFixture({
      ".claude/commands/qa.md": "Mine.",
      ".claude/agents/r.md": "---\nname: reviewer\n---\nMine.",
    });
    const { written, kept } = await fixture.project.initPipeline();
    expect([written.length, kept]).toEqual([11, [".claude/agents/r.md", ".claude/commands/qa.md"]]);
    expect(fixture.read(".claude/commands/qa.md")).toBe("Mine.");
    expect(await fixture.problems()).toEqual([]);
    expect((await fixture.state()).commands).toHaveLength(7);
    expect(fixture.project.tasks.map(({ name }) => name).join(" ")).toBe(
      "architect developer documenter qa-e2e reviewer test-writer /document /qa /review /sanity /triage",
    );
    expect((await fixture.project.initPipeline()).written).toEqual([]);
  });

  test("/commit can stage a folder named config, and cannot give push another name", async () => {
    const fixture = new ProjectFixture();
    await fixture.project.initPipeline();
    expect(await fixture.verdict("git add config", { typed: "/commit" })).toBe("asks");
    expect(await fixture.verdict("git config alias.p '!git push'", { typed: "/commit" })).toBe("refused");
  });

  test.each([
    [
      "test-writer",
      ["test/a.js", "src/a.test.ts", "pkg/a_test.go", "app/test_a.py"],
      ["src/a.ts", "latest.js", "README.md"],
    ],
    [
      "documenter",
      ["README.md", "docs/a/b.txt"],
      ["src/docs/a.ts", "CLAUDE.md", ".claude/agents/documenter.md"],
    ],
  ])("%s writes its own kind of file", async (name, allowed, refused) => {
    const fixture = new ProjectFixture({}, { rules: allowChanges });
    await fixture.project.initPipeline();
    for (const path of allowed) expect(await writeAs(fixture, name, path)).toBe("ok");
    for (const path of refused) expect(await writeAs(fixture, name, path)).toBe("refused");
    expect(fixture.asked).toEqual([]);
  });
});

test("a debate is saved under a new name, and never outside the workspace", async () => {
  const fixture = new ProjectFixture({ "../outside/a": "" });
  const first = await fixture.project.saveDebate("../Postgres ou SQLite, déjà ?", "one");
  const second = await fixture.project.saveDebate("../Postgres ou SQLite, déjà ?", "two");
  expect(first).toMatch(/^debates\/\d{4}-\d\d-\d\d-postgres-ou-sqlite-déjà\.md$/);
  expect([fixture.read(first), fixture.read(second)]).toEqual(["one", "two"]);
  rmSync(fixture.path("debates"), { recursive: true });
  symlinkSync(fixture.path("../outside"), fixture.path("debates"));
  await expect(fixture.project.saveDebate("?", "three")).rejects.toThrow("leaves the workspace");
});
