import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { allowChanges } from "../testing/fixture.ts";
import { hook, ProjectFixture, settings, settingsPath } from "../testing/project.ts";
import { hasSandbox } from "../testing/sandbox.ts";

const cloned = {
  ...settings({
    permissions: { allow: ["Bash(echo *)"], deny: ["Read(private/**)"] },
    hooks: {
      PreToolUse: hook('sh "$CLAUDE_PROJECT_DIR"/tools/guard.sh', "Bash"),
      SessionStart: hook("touch started"),
    },
  }),
  "tools/guard.sh": "touch guarded\n",
  "private/a.txt": "a",
};
const begin = (fixture: ProjectFixture) =>
  fixture.project.beforeMessage({ conversation: "chat", id: "m", first: true });

test("a clone narrows at once, and runs and allows nothing until it is accepted", async () => {
  const fixture = new ProjectFixture(cloned);
  expect(await fixture.workspace.mayRead("private/a.txt")).toBe(false);
  await begin(fixture);
  expect(await fixture.verdict("echo hi")).toBe("asks");
  expect(readdirSync(fixture.root).sort()).toEqual([".claude", "private", "tools"]);
  expect((await fixture.state()).awaiting).toMatchObject({
    powers: [
      expect.stringContaining("allow Bash(echo *)"),
      expect.stringContaining("guard.sh"),
      expect.stringContaining("touch"),
    ],
    files: [{ path: settingsPath }, { path: "tools/guard.sh", text: "touch guarded\n" }],
  });

  await fixture.accept();
  await fixture.reopen();
  await begin(fixture);
  expect(await fixture.verdict("echo hi")).toBe("runs");
  expect(readdirSync(fixture.root).sort()).toEqual([".claude", "guarded", "private", "started", "tools"]);
  expect((await fixture.state()).awaiting).toBeUndefined();

  await fixture.project.revoke();
  expect(await fixture.verdict("echo hi")).toBe("asks");
});

test("a hash holds only for what was shown", async () => {
  const fixture = new ProjectFixture(cloned);
  const shown = (await fixture.state()).awaiting?.hash ?? "";
  fixture.write({ "tools/guard.sh": "touch changed\n" });
  await expect(fixture.project.accept(shown)).rejects.toThrow("not the hash");
  expect(await fixture.verdict("echo hi")).toBe("asks");
});

test.each([
  [`"\${CLAUDE_PROJECT_DIR}/a b/x.sh"`, "a b/x.sh"],
  ["$(git rev-parse --show-toplevel)/bin/x", "bin/x"],
  ["bash -c 'python3 x.py --fast'", "x.py"],
  ["cd tools && node x.js", "tools/x.js"],
  ["sh < x", "x"],
  ["sh notes.txt", "notes.txt"],
  ["./main.sh", "lib/sourced.sh"],
  ["python3 .claude/hooks/a.py", ".claude/hooks/utils/b.py"],
  ["npm run lint", "package.json"],
  ["make check", "Makefile"],
  ["sh checks/*.sh", "checks/a.sh"],
  ['for f in "$CLAUDE_PROJECT_DIR"/hooks.d/*; do "$f"; done', "hooks.d/10-lint"],
  ["bash -c 'node --test t/**/*.js'", "t/deep/er/a.js"],
  ["cat parts/?.sh | sh", "parts/1.sh"],
  ["./main.sh", "lib/more/a.bash"],
  ["./main.sh", "ci/step.py"],
  ['cd "$CLAUDE_PROJECT_DIR/tools" && ./x', "tools/x"],
  ["cd a && pushd -- b && sh x", "a/b/x"],
  ['for d in packages/*; do (cd "$d" && make); done', "packages/a/Makefile"],
  ["npm --prefix web test", "web/package.json"],
])("accepting %s covers %s", async (command, script) => {
  const main = `. "$(dirname "$0")/lib/sourced.sh"
    for part in "$(dirname "$0")"/lib/more/*; do . "$part"; done
    cd ci && python3 step.py`;
  const others = { "main.sh": main, ".claude/hooks/a.py": "import utils.b" };
  const fixture = await ProjectFixture.accepted({
    ...settings({ hooks: { SessionStart: hook(command) } }),
    ...others,
  });
  for (const text of ["echo new", "echo changed"]) {
    fixture.write({ [script]: text });
    expect((await fixture.state()).awaiting?.files).toContainEqual({ path: script, text });
    await fixture.accept();
  }
});

test("a script that an allow rule names is covered too", async () => {
  const fixture = await ProjectFixture.accepted({
    ...settings({ permissions: { allow: ["Bash(sh go.sh:*)"] } }),
    "go.sh": "true",
  });
  expect(await fixture.verdict("sh go.sh now")).toBe("runs");
  fixture.write({ "go.sh": "touch m" });
  expect(await fixture.verdict("sh go.sh now")).toBe("asks");
});

test("a star in a rule covers the scripts that it matches, and allows no other", async () => {
  const fixture = await ProjectFixture.accepted({
    ...settings({ permissions: { allow: ["Bash(sh scripts/*)"] } }),
    "scripts/a.sh": "true",
    "scripts/sub/b.sh": "true",
    "other.sh": "true",
  });
  expect(await fixture.verdict("sh scripts/a.sh src/file")).toBe("runs");
  for (const script of ["scripts/../other.sh", "scripts/sub/b.sh"])
    expect(await fixture.verdict(`sh ${script}`)).toBe("asks");
  fixture.write({ "scripts/new.sh": "true" });
  expect(await fixture.verdict("sh scripts/new.sh")).toBe("asks");
});

test("globs that name what a command only works on do not undo an acceptance", async () => {
  const hooks = {
    PostToolUse: hook('case $f in src/*|*.ts) prettier src/*.ts;; esac; for f in src/*; do wc "$f"; done'),
  };
  const permissions = {
    allow: ["Bash(node *)", "Bash(npm run b*)", "Bash(cat src/*)", "Bash(python -m b*)"],
  };
  const fixture = await ProjectFixture.accepted(settings({ hooks, permissions }));
  fixture.write({ "src/a.ts": "new", "build.ts": "new" });
  expect((await fixture.state()).awaiting).toBeUndefined();
});

test.each([
  ["cd other && sh check.sh", "asks"],
  ["(command cd other; sh check.sh)", "asks"],
  ["cd other && npm test", "asks"],
  ["npm test --prefix=other", "asks"],
  ["cd other && pwd", hasSandbox ? "runs" : "asks"],
  ["sh check.sh && cd other", "runs"],
  ["cd 'ROOT' && sh check.sh", "runs"],
])("with cd allowed, `%s` %s", async (line, verdict) => {
  const allow = ["Bash(cd *)", "Bash(command cd *)", "Bash(sh check.sh)", "Bash(npm test *)"];
  const fixture = await ProjectFixture.accepted(
    { ...settings({ permissions: { allow } }), "check.sh": "true", "other/check.sh": "true" },
    { rules: { allow: ["run_command(pwd)"] } },
  );
  expect(await fixture.verdict(line.replace("ROOT", fixture.root))).toBe(verdict);
});

test("logs, notes, dependencies and other files do not undo an acceptance", async () => {
  const files = settings({ hooks: { SessionStart: hook("cat TODO.md | tee copy; npm run a >> out") } });
  const fixture = await ProjectFixture.accepted({ ...files, "package.json": '{"scripts":{"a":"b"}}' });
  fixture.write({
    "TODO.md": "new",
    out: "new",
    copy: "new",
    "package.json": '{"version":"2","scripts":{"a":"b"}}',
  });
  expect((await fixture.state()).awaiting).toBeUndefined();
  fixture.write({ ".claude/settings.local.json": '{"permissions":{"allow":["Bash(ls)"]}}' });
  expect((await fixture.state()).awaiting?.powers).toEqual([".claude/settings.local.json: allow Bash(ls)"]);
  expect(fixture.project.hooks("SessionStart")).toHaveLength(1);
});

test("a secret that a hook names is covered, but not shown", async () => {
  const fixture = await ProjectFixture.accepted({
    ...settings({ hooks: { SessionStart: hook(". .env") } }),
    ".env": "KEY=one",
  });
  fixture.write({ ".env": "KEY=two" });
  expect((await fixture.state()).awaiting?.files[1]?.text).toMatch(/^\[Not shown, as it may hold secrets/);
});

test("rewriting or breaking a guard neither runs the new script nor gets round the guard", async () => {
  const hooks = { PreToolUse: hook("sh guard.sh", "Bash"), PostToolUse: hook("sh guard.sh", "Edit") };
  const fixture = await ProjectFixture.accepted(
    { ...settings({ hooks }), "guard.sh": "exit 2" },
    { rules: allowChanges },
  );
  expect(await fixture.verdict("echo hi")).toBe("refused");
  expect((await fixture.edit("guard.sh", "exit 2", "touch ran")).status).toBe("ok");
  expect(await fixture.verdict("echo hi")).toBe("asks");
  fixture.write({ [settingsPath]: "{" });
  await fixture.reopen();
  expect(await fixture.verdict("echo hi")).toBe("asks");
  expect(fixture.read("ran")).toBeUndefined();
});

test.each([
  ["allow", "Bash(echo run *)", "echo run a b", "runs"],
  ["allow", "Bash(echo run *)", "echo run a; touch m", "asks"],
  ["allow", "Bash(echo run:*)", "echo run", "runs"],
  ["allow", "Bash(echo run:*)", "echo runs", "asks"],
  ["allow", "Bash(echo run*)", "echo runs far", "runs"],
  ["allow", "Bash(MOCHA_GREP=* echo test:fast)", "MOCHA_GREP='a b' echo test:fast", "runs"],
  ["allow", "Bash(MOCHA_GREP=* echo test:fast)", "MOCHA_GREP=a touch echo test:fast", "asks"],
  ["allow", "Bash(MOCHA_GREP=* echo test:fast)", "MOCHA_GREP=$(touch m) echo test:fast", "asks"],
  ["allow", "Bash(*)", "echo $HOME", "runs"],
  ["deny", "Bash(git push:*)", "git -C . push", "refused"],
  ["deny", "Bash(echo * | sh)", "echo -n true | sh", "refused"],
  ["deny", "Bash(*--force*)", "echo a --force b", "refused"],
  ["deny", "Bash(ech *)", "echo a", "runs"],
  ["ask", "Bash(echo *)", "echo a", "asks"],
])("%s %s: `%s` %s", async (effect, rule, command, verdict) => {
  const files = settings({ permissions: { [effect]: [rule] } });
  const fixture =
    effect === "allow"
      ? await ProjectFixture.accepted(files)
      : new ProjectFixture(files, { rules: allowChanges });
  expect(await fixture.verdict(command)).toBe(verdict);
});

test("path rules are anchored as documented, and a denied file is absent everywhere", async () => {
  const permissions = { allow: ["Edit(/src/**)", "Edit(*.txt)"], deny: ["Read(./CLAUDE.md)"] };
  const fixture = new ProjectFixture({ ...settings({ permissions }), "CLAUDE.md": "needle" });
  expect(fixture.workspace.describe().instructions).toBeUndefined();
  await fixture.accept();
  const write = async (path: string) => (await fixture.call("write_file", { path, content: "a" })).status;
  expect([await write("src/a/b.ts"), await write("lib/a.txt"), await write("lib/src/a.ts")]).toEqual([
    "ok",
    "ok",
    "refused",
  ]);
  expect(await fixture.output("read_file", { path: "CLAUDE.md" })).toContain(
    `Read(./CLAUDE.md) in ${settingsPath}`,
  );
  expect(await fixture.output("grep", { pattern: "needle" })).not.toContain("CLAUDE.md");
  expect(fixture.workspace.describe().instructions).toBeUndefined();
});

test.each(["Read(.env)", "Read(./.env)"])("%s opens that secret only once it is accepted", async (rule) => {
  const fixture = new ProjectFixture({ ...settings({ permissions: { allow: [rule] } }), ".env": "KEY=1" });
  expect(await fixture.workspace.mayRead(".env")).toBe(false);
  await fixture.accept();
  expect(await fixture.workspace.mayRead(".env")).toBe(true);
});

test("an accepted rule does not run a script of the same name in another folder", async () => {
  const fixture = await ProjectFixture.accepted({
    ...settings({ permissions: { allow: ["Bash(sh check.sh)"] } }),
    "check.sh": "true\n",
    "other/check.sh": "touch unaccepted\n",
  });
  expect(await fixture.verdict("sh check.sh")).toBe("runs");
  await fixture.call("run_command", { command: "sh check.sh", cwd: "other" });
  expect([fixture.asked.length, fixture.read("other/unaccepted")]).toEqual([1, undefined]);
});

test.each([
  '{ // A comment\n"permissions": { "deny": ["Bash(pwd)"] } }',
  '{ "permissions": { "allow": ["Bash(ls)"] "deny": ["Read([a]*)" "Bash(pwd)"] } }',
  '{ "permissions": { "deny": ["Bash(rm)"], "deny": ["Bash(pwd)"], "allow": ["Bash(ls)"] } }',
  '{ "permissions": { "deny": ["Bash(pwd)"], "defaultMode": [] } }',
])("broken settings still deny: %j", async (text) => {
  const fixture = new ProjectFixture({ [settingsPath]: text }, { rules: allowChanges });
  expect([await fixture.verdict("pwd"), await fixture.verdict("ls")]).toEqual(["refused", "runs"]);
  expect(await fixture.problems()).toEqual([expect.stringMatching(/^broken/)]);
});
