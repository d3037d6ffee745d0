import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { attempt } from "../errors.ts";
import { Fixture, temporaryFolder } from "../testing/fixture.ts";
import { allTools } from "../tools/registry.ts";
import type { Rules } from "../types.ts";
import { Boundary } from "./boundary.ts";
import { Policy, type Setting } from "./policy.ts";
import { compileRules, splitRules } from "./rules.ts";
import { SavedRules } from "./saved-rules.ts";

const boundary = new Boundary([tmpdir()], "/nonexistent");
const commands = (...patterns: string[]) => patterns.map((pattern) => `run_command(${pattern})`);

function ask(rules: Rules, line: string, posixShell = true, setting: Setting = "no_sandbox") {
  const policy = new Policy(
    boundary,
    compileRules(rules, allTools),
    new SavedRules("/nonexistent", allTools),
    posixShell,
  );
  return policy.command("run_command", line, boundary.resolve("."), setting);
}

const judge = (rules: Rules, line: string, posixShell = true) =>
  ask(rules, line, posixShell).then(
    (question) => (question ? "ask" : "allow"),
    () => "deny",
  );

describe("command rules, without a sandbox", () => {
  const allow = commands(
    ...[
      "git status",
      "git diff *",
      "ls *",
      "pwd",
      "echo *",
      "find *",
      "env *",
      "bash *",
      "xargs *",
      "export *",
    ],
    ...["timeout 60 npm test *", "GREP=* npm run test:fast", "make > log", "cat src/*.ts"],
  );

  test.each([
    "git status",
    "  git   'status' # why",
    "git diff",
    "git diff HEAD~1 -- 'a b'",
    "pwd && ls",
    '(pwd; ls a.ts) | echo "a;b" 2>&1 >/dev/null',
    "echo '$(touch m)'",
    "find . -name '*.ts'",
    "timeout 60 npm test -- a",
    "GREP='a b' npm run test:fast",
    "make > log",
    "cat src/a.ts",
  ])("allows %j", async (line) => expect(await judge({ allow }, line)).toBe("allow"));

  test.each([
    ...[
      "git status && touch m",
      "git status; touch m",
      "git status\ntouch m",
      "git status | sh",
      "ls & touch m",
    ],
    ...["git status -s", "git difftool", "'git diff' x", "./git status", "cat src/a.ts b.ts"],
    ...["echo $(touch m)", "echo `touch m`", 'echo "$(pwd)"', "ls <(touch m)", "echo $((a))", "git diff $X"],
    ...[
      "echo x > m",
      "echo x >> m",
      "echo x >& m",
      "{ ls; } > m",
      "ls &>/dev/null touch m",
      "echo <<E\nx\nE",
    ],
    ...["PATH=. git status", "PATH=.; git status", "export PATH=.; ls", "GREP=a B=b npm run test:fast"],
    ...["GREP=a touch m npm run test:fast", "ls() { touch m; }; ls", "echo 'open", "ls )", "ls\rtouch m"],
    ...[
      "git diff --output=m",
      "git diff -pOm",
      "git diff {--output=m,}",
      "git diff *",
      "ls *.ts",
      "find . -delete",
      "find . -exec touch m ';'",
    ],
    ...["env touch m", "bash -c 'touch m'", "bash script", "ls | xargs rm", "# nothing"],
  ])("asks about %j", async (line) => expect(await judge({ allow }, line)).toBe("ask"));

  test.each([
    ...[
      "rm -rf x",
      "/bin/rm x",
      "\\rm x",
      "A=1 rm x",
      "ls && rm x",
      "echo $(rm x)",
      "if true; then rm x; fi",
    ],
    ...["sudo -u me rm x", "sh -c 'ls; rm x'", "find . -exec rm {} +", "git -C . push origin"],
  ])("deny wins for %j", async (line) => {
    expect(await judge({ allow: ["run_command"], deny: commands("rm *", "git push") }, line)).toBe("deny");
  });

  test("with a restriction in place, a command that cannot be told asks", async () => {
    expect(await judge({ allow: ["run_command"] }, "$X y > z")).toBe("allow");
    expect(await judge({ allow: ["run_command"], deny: commands("rm *") }, "$X y")).toBe("ask");
    expect(await judge({ allow: ["run_command"], deny: commands("rm *") }, "echo rm > f")).toBe("allow");
    expect(await judge({ allow: ["run_command"], ask: commands("git push *") }, "git push")).toBe("ask");
  });

  test("without a parser only a simple command matches", async () => {
    expect(await judge({ allow }, "git diff src\\a.ts", false)).toBe("allow");
    for (const line of ["pwd && ls", "echo %X%", "echo ^a", 'echo "a"', "echo a>b", "echo (touch m)"]) {
      expect(await judge({ allow }, line, false)).toBe("ask");
    }
  });

  test.each([
    ["git.exe push", true],
    ["GIT push", true],
    ["'C:\\Program Files\\Git\\cmd\\Git.EXE' push", true],
    ["cmd //c 'git push'", true],
    ["Env.exe git push", true],
    ["C:\\Git\\cmd\\git.exe push", false],
    ["cmd /c git push", false],
    ["Start-Process git push", false],
    ["Remove-Item a", false],
    ["iex del a", false],
    ["curl example.org", true],
  ])("a deny rule knows a program by each name that Windows has for it: %s", async (line, posixShell) => {
    const deny = commands("git push *", "rm *", "curl.exe *");
    expect(await judge({ allow: ["run_command"], deny }, line, posixShell)).toBe("deny");
  });

  test.each([
    ["ls env:", false],
    ["ls -Path:HKCU:\\Software", false],
    ["ls .env.", false],
    ["cat src/a\\b.ts", false],
    ["./gradlew.bat test 'a&calc'", true],
    ["FIND.exe . -delete", true],
    ["cmd /c calc", false],
  ])("a star does not reach further on Windows: %s", async (line, posixShell) => {
    const rules = { allow: [...allow, ...commands("./gradlew.bat *", "FIND.exe *", "cmd /c *")] };
    expect(await judge(rules, line, posixShell)).toBe("ask");
    expect(await judge(rules, "./gradlew.bat test", posixShell)).toBe("allow");
  });

  test.each([
    ["git diff HEAD && pwd", ["git diff *"]],
    ["npm run build -- --watch", ["npm run build *"]],
    ["A='b c' rm -r '*'", ["A='b c' rm -r '*'"]],
    ["python -m pytest -q a.py b.py", ["python -m pytest *"]],
    ["git add -u", ["git add *"]],
    ["git diff --output=m", ["git diff --output=m"]],
  ])("suggests a rule that then allows %j", async (line, patterns) => {
    const rules = (await ask({ allow: commands("pwd") }, line))?.rules ?? [];
    expect(rules).toEqual(commands(...patterns));
    expect(await judge({ allow: [...rules, ...commands("pwd")] }, line)).toBe("allow");
  });

  test("in a real shell, a line that `echo *` allows runs and writes nothing else", async () => {
    const cwd = temporaryFolder();
    const piece = fc.constantFrom(
      ...[
        "echo",
        "echo ",
        " ",
        " ",
        "touch m",
        " touch m",
        "m",
        ";",
        "\n",
        "&",
        "|",
        ">",
        "<",
        "2>&1",
        ">/dev/null",
      ],
      ...["'", '"', "\\", "`", "$", "(", ")", "{", "}", "#", "!", "=", "*", "[", "]", "\\\n"],
    );
    const lines = fc
      .array(piece, { minLength: 1, maxLength: 7 })
      .map((pieces) => `echo ${pieces.join("")}touch m`);
    let allowed = 0;
    const property = fc.asyncProperty(lines, async (line) => {
      if ((await judge({ allow: commands("echo *") }, line)) !== "allow") return;
      allowed++;
      for (const shell of ["bash", "sh"])
        attempt(() => execFileSync(shell, ["-c", line], { cwd, stdio: "pipe" }));
      expect(readdirSync(cwd)).toEqual([]);
    });
    await fc.assert(property, { seed: 7, numRuns: 600 });
    expect(allowed).toBeGreaterThan(50);
  });
});

test("in the sandbox a star stands for any words, but each command of a line needs a rule", async () => {
  const rules = { allow: commands("git diff *", "ls *", "cd *") };
  for (const line of ["git diff --output=m .env", "ls *.ts /etc", "cd sub && git diff"])
    expect(await ask(rules, line, true, "confined")).toBeUndefined();
  for (const line of ["ls; touch m", "ls $(touch m)", "ls > m"])
    expect(await ask(rules, line, true, "confined")).toMatchObject({ reason: "command" });
});

test("an exact line is allowed with its star, which matches nothing else", async () => {
  const rules = { lines: ["node --test test/*.js > log"] };
  expect(await judge(rules, "node --test test/*.js > log")).toBe("allow");
  expect(await judge({ lines: ["node test/*.js"] }, "node test/a.js")).toBe("ask");
});

describe("path rules", () => {
  test("allow what they name, and no more", async () => {
    const ws = new Fixture({ "src/d/a": "a", "lib/a": "a" }, { rules: { allow: ["edit_file(src/**)"] } });
    symlinkSync("../lib", ws.path("src/link"));
    expect((await ws.edit("src/d/a", "a", "b")).status).toBe("ok");
    for (const path of ["lib/a", "src/../lib/a", "src/link/a"])
      expect((await ws.edit(path, "a", "b")).status).toBe("refused");
  });

  test.each(["secrets/**", "./secrets/", "secrets", "/secrets/**", "**", "*.txt", "ABSOLUTE/secrets/*"])(
    "deny %s wins everywhere",
    async (pattern) => {
      const ws = new Fixture({ "secrets/a.txt": "needle" });
      symlinkSync("secrets", ws.path("link"));
      const deny = [`read_file(${pattern.replace("ABSOLUTE", ws.root)})`];
      ws.workspace.setRules({ allow: ["read_file", "edit_file"], deny });
      for (const path of ["secrets/a.txt", "link/a.txt", "SECRETS/A.TXT"]) {
        expect((await ws.call("read_file", { path })).output).toContain(deny[0]);
      }
      expect((await ws.edit("secrets/a.txt", "needle", "x")).status).toBe("refused");
      expect(await ws.output("grep", { pattern: "needle" })).toBe("[No matches.]");
      expect(await ws.output("glob", { pattern: "**" })).not.toContain("a.txt");
      expect(await ws.workspace.isListed("secrets/a.txt")).toBe(false);
      expect(ws.asked).toEqual([]);
    },
  );

  test("a restriction on edit_file binds write_file too", async () => {
    const ws = new Fixture(
      {},
      { rules: { allow: ["write_file"], deny: ["edit_file(gen/**)"], ask: ["edit_file(*.md)"] } },
    );
    expect((await ws.call("write_file", { path: "gen/a", content: "" })).status).toBe("refused");
    await ws.call("write_file", { path: "docs/a.md", content: "" });
    expect(ws.asked).toMatchObject([{ approval: { path: "docs/a.md" }, choices: ["once"] }]);
  });
});

test("rules are split at commas outside parentheses, and a bad one is named", () => {
  expect(splitRules("edit_file, run_command(echo a,b),edit_file(*.{a,b}),")).toEqual([
    "edit_file",
    "run_command(echo a,b)",
    "edit_file(*.{a,b})",
  ]);
  expect(() => compileRules({ deny: ["Bash(rm *)"] }, allTools)).toThrow("“Bash(rm *)” names no tool");
  expect(() => compileRules({ deny: ["read_file(../keys)"] }, allTools)).toThrow("absolute path");
  expect(() => compileRules({ ask: ["search_codebase"] }, allTools)).toThrow("never asks");
  expect(() => compileRules({ deny: ["run_command(rm"] }, allTools)).toThrow("cannot be read");
});
