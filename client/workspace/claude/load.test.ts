import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { maxDefinitionBytes, maxDefinitions } from "../limits.ts";
import { allowChanges } from "../testing/fixture.ts";
import { agent, hook, ProjectFixture, settings, settingsPath } from "../testing/project.ts";

const brief = async (fixture: ProjectFixture, name: string) =>
  (await fixture.call("task", { agent: name, prompt: "Go" })).brief;

describe("agents", () => {
  test("task is offered only where there are agents, and an unknown one lists the known", async () => {
    const fixture = new ProjectFixture({ ".claude/commands/lint.md": "# Lint the code\nRun it on $1." });
    await fixture.state();
    expect(fixture.workspace.describe().tools).not.toContain("task");
    expect(fixture.workspace.describe().agents).toBeUndefined();

    fixture.write(agent("scout", "tools: Read, Grep\nmodel: haiku"));
    expect(await brief(fixture, "scout")).toEqual({
      agent: "scout",
      prompt: "You are the scout.",
      tools: ["read_file", "list_dir", "grep"],
      model: "haiku",
    });
    expect(fixture.workspace.describe().tools).toContain("task");
    expect(fixture.workspace.describe().agents).toEqual([
      { name: "scout", description: "The scout." },
      { name: "/lint", description: "Lint the code" },
    ]);
    expect(await fixture.call("task", { agent: "scot", prompt: "Go" })).toEqual({
      status: "error",
      output: 'There is no agent "scot". Use one of: scout, /lint.',
    });
  });

  test.each([
    ["colons", "Finds things: files. Examples:\\n\\n<example>\\nuser: hi\\n</example>"],
    [
      "examples on their own lines",
      'Finds things: files. Examples:\n\n<example>\nContext: a\nuser: "b"\n</example>',
    ],
    ["a folded block", ">\n  Finds things:\n  files."],
    ["a second line", "Finds things:\n  files."],
    ["quotes", '"Finds things: files."'],
  ])("a description with %s loads, and hides no later key", async (_, description) => {
    const text = `---\nname: scout\ndescription: ${description}\ncolor: red\ntools:\n  - Grep\n---\nLook.`;
    const fixture = new ProjectFixture({ ".claude/agents/deep/er.md": text });
    expect((await brief(fixture, "scout"))?.tools).toEqual(["grep"]);
    expect(fixture.workspace.describe().agents).toEqual([
      { name: "scout", description: "Finds things: files." },
    ]);
    expect(await fixture.problems()).toEqual([expect.stringContaining("“color” has no effect")]);
  });

  test("a byte order mark, any line ending and a blank first line change nothing", async () => {
    const text = "\uFEFF\r\n--- \r\nname: e\u0301claireur\r\ntools: Glob\r---\rUn.\r\nDeux.\r\n";
    const fixture = new ProjectFixture({ ".claude/agents/mon agent.md": text });
    expect(await brief(fixture, "éclaireur")).toMatchObject({
      prompt: "Un.\nDeux.",
      tools: ["glob", "list_dir"],
    });
  });
});

test("a command's hint, folder and inline commands", async () => {
  const fixture = new ProjectFixture({
    ".claude/commands/git/sync.md": "---\nargument-hint: [branch] [remote]\n---\nSync.\nNow: !`touch ran`",
    ".claude/commands/hidden.md": "---\nuser-invocable: false\n---\nFor the model.",
  });
  const { commands } = await fixture.state();
  expect(commands).toMatchObject([{ name: "git:sync", hint: "[branch] [remote]", description: "Sync." }]);
  expect(commands[0]?.template).toContain("have not run");
  expect(await fixture.problems()).toEqual([expect.stringContaining("git/sync.md:5 Commands marked with !")]);
  expect(fixture.read("ran")).toBeUndefined();
});

test.each([
  ["---\nname: bad\ntools: [Read\nmodel: x\n---\n", "4 This is not valid YAML"],
  ["---\nname: bad\ntools: Read\ntools: Write\n---\n", "4 This is not valid YAML"],
  ["---\ndescription: Reads.\n  tools: Read\n---\n", "3 This is not valid YAML"],
  ["---\nname: bad\n", "1 The front matter does not end"],
  ["Only prose.", "1 An agent begins with"],
  ["---\nname: bad\ntools:\n  Read: true\n---\n", "3 “tools” must be text"],
  ["---\nname: bad\nwrite_paths: src/*.{a,b}\n---\n", "3 “write_paths” takes patterns"],
  ["---\nname: bad\nhooks:\n  PreToolUse:\n    - command: x\n---\n", "5 “PreToolUse” needs a list"],
  ["---\nname: good\n---\n", "1 .claude/agents/good.md has the name"],
  [Buffer.from("---\nname: café\n---\n", "latin1"), "1 It is not UTF-8"],
  [Buffer.alloc(maxDefinitionBytes + 1, "a"), "1 It is over the limit of 256 KiB"],
])("broken file %# is reported with its line, and the others load", async (text, problem) => {
  const fixture = new ProjectFixture({ ...agent("good"), ".claude/agents/worse.md": text });
  expect(await fixture.problems()).toEqual([
    expect.stringContaining(`broken .claude/agents/worse.md:${problem}`),
  ]);
  expect(fixture.project.agents.map(({ name }) => name)).toEqual(["good"]);
});

test("what is not honoured is listed", async () => {
  const fixture = new ProjectFixture({
    ...settings({
      sandbox: { enabled: true },
      permissions: { defaultMode: "plan", deny: ["WebSearch"], allow: ["Edit(~/notes)"] },
      hooks: { Stop: hook("true"), PreToolUse: hook("", "", { type: "prompt" }) },
    }),
    ...agent("scout", "tools: Read, WebSearch, Bash(git log:*)\npermissionMode: bypassPermissions"),
    ".claude/rules/a.md": "",
  });
  const problems = await fixture.problems();
  expect(problems[0]).toBe(
    `unhonoured ${settingsPath}:8 The deny rule “WebSearch” has no effect: there is no WebSearch tool.`,
  );
  expect(problems).toContain(`unhonoured ${settingsPath}:2 “sandbox” has no effect here.`);
  for (const word of [
    "defaultMode",
    "~/notes",
    "Stop",
    "prompt",
    "no WebSearch tool here",
    "git log",
    "bypass",
    ".claude/rules",
  ])
    expect(problems.join("\n")).toContain(word);
  expect((await fixture.state()).awaiting).toBeUndefined();
});

test("settings with a syntax error allow nothing, and still deny", async () => {
  const text =
    '{\n\t"permissions": {\n\t\t"deny": ["Bash(touch *)"],\n\t\t"allow": ["Bash(ls)" "Bash"]\n\t}\n}';
  const fixture = new ProjectFixture({ [settingsPath]: text }, { rules: allowChanges });
  expect(await fixture.problems()).toEqual([
    expect.stringContaining(`broken ${settingsPath}:4 This is not valid JSON`),
  ]);
  expect((await fixture.state()).awaiting).toBeUndefined();
  expect(await fixture.verdict("touch m")).toBe("refused");
});

test("nothing is read through a link that leaves the workspace, or that leads to a secret", async () => {
  const fixture = new ProjectFixture({
    ".env": "KEY=1",
    "../outside/a.md": "Mine.",
    "docs/in.md": "Inside.",
  });
  mkdirSync(fixture.path(".claude/commands"), { recursive: true });
  const links = { agents: "../outside", "commands/out.md": "../outside/a.md", "commands/env.md": ".env" };
  for (const [name, target] of Object.entries({
    ...links,
    "commands/in.md": "docs/in.md",
    "commands/loop": ".claude/commands",
  }))
    symlinkSync(fixture.path(target), fixture.path(`.claude/${name}`));
  expect((await fixture.state()).commands.map(({ template }) => template)).toEqual(["Inside."]);
  expect(await fixture.problems()).toEqual([
    expect.stringMatching(/agents:1 .* leaves the workspace/),
    expect.stringMatching(/env.md:1 .* secrets/),
    expect.stringMatching(/out.md:1 .* leaves the workspace/),
  ]);
});

test("files reload when they appear, change and go", async () => {
  const fixture = new ProjectFixture();
  const templates = async () => (await fixture.state()).commands.map(({ template }) => template);
  for (const text of ["One", "Two"]) {
    fixture.write({ ".claude/commands/a.md": text });
    expect(await templates()).toEqual([text]);
  }
  rmSync(fixture.path(".claude"), { recursive: true });
  expect(await templates()).toEqual([]);
});

test("files past the limit are named as not read", async () => {
  const files = Array.from({ length: maxDefinitions + 1 }, (_, i) => [`.claude/commands/c${i}.md`, "Go"]);
  const fixture = new ProjectFixture(Object.fromEntries(files));
  expect((await fixture.state()).commands).toHaveLength(maxDefinitions);
  expect(await fixture.problems()).toEqual([expect.stringContaining(`first ${maxDefinitions} files`)]);
});

test("no damage to a file stops the others, or allows anything unaccepted", async () => {
  const samples = Object.entries({
    ...settings({
      permissions: { allow: ["Bash"], deny: ["Read(/a/**)"] },
      hooks: { PreToolUse: hook("./a.sh", "Bash") },
    }),
    ...agent("worse", "tools: [Read, Bash]\nwrite_paths:\n  - &a docs/\n  - *a"),
    ".claude/commands/a.md": "---\nallowed-tools: Bash(ls *), Edit\nuser-invocable: true\n---\n$1",
  });
  const fixture = new ProjectFixture(agent("good"));
  const noise = fc.string({ unit: fc.constantFrom(..."{}[]()\"':,-*&!|>#\\\n\t\0 a"), maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...samples),
      fc.nat(),
      fc.nat(6),
      noise,
      async ([path, sample], at, cut, text) => {
        const start = at % sample.length;
        const damaged = String(sample).slice(0, start) + text + String(sample).slice(start + cut);
        fixture.write({ [path]: damaged });
        const { problems } = await fixture.state();
        for (const { line } of problems.filter((problem) => problem.path === path))
          expect(line).toBeLessThanOrEqual(damaged.split("\n").length);
        expect(fixture.project.agent("good")).toBeDefined();
        expect([...fixture.project.rules.allow, ...fixture.project.hooks("PreToolUse")]).toEqual([]);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
