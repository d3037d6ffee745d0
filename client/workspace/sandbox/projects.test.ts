// Ordinary work with real toolchains. A test is skipped where its toolchain is missing.
import { describe, expect, test } from "vitest";
import { attempt } from "../errors.ts";
import type { Files } from "../testing/fixture.ts";
import { asUser, autoFixture, hasSandbox } from "../testing/sandbox.ts";

interface Project {
  /** Succeeds outside the sandbox if the toolchain is there. */
  setUp: string;
  files: Files;
  command: string;
  prints: string;
}

const projects: Record<string, Project> = {
  "npm test": {
    setUp: "command -v npm",
    files: {
      "package.json": '{ "scripts": { "test": "node own-server.mjs" } }',
      "own-server.mjs": `import { createServer } from "node:http";
        const server = createServer((_, reply) => reply.end("served")).listen(0, async () => {
          console.log(await (await fetch("http://localhost:" + server.address().port)).text());
          process.exit();
        });`,
    },
    command: "npm test",
    prints: "served",
  },
  "pytest in a venv": {
    setUp:
      "python3 -m venv --without-pip --system-site-packages .venv && .venv/bin/python -c 'import pytest'",
    files: { "test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n" },
    command: ". .venv/bin/activate && PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q",
    prints: "1 passed",
  },
  "go test": {
    setUp: "command -v go",
    files: {
      "go.mod": "module a\n\ngo 1.21\n",
      "a_test.go": 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) { t.TempDir() }\n',
    },
    command: "CGO_ENABLED=0 go test -vet=off ./...",
    prints: "ok",
  },
  "cargo test": {
    setUp: "cargo --version && command -v cc",
    files: {
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": "#[test]\nfn a() {}\n",
    },
    command: "cargo test --lib",
    prints: "1 passed",
  },
  make: {
    setUp: "command -v make && command -v cc",
    files: { Makefile: "check: a\n\t./a\n", "a.c": '#include <stdio.h>\nint main() { puts("built"); }\n' },
    command: "make check",
    prints: "built",
  },
};

describe.skipIf(!hasSandbox)("in the sandbox", () => {
  test.for(Object.entries(projects))("$0 works", { timeout: 180_000 }, async ([, project], { skip }) => {
    const ws = autoFixture(project.files);
    skip(attempt(() => asUser(ws.root, project.setUp)) === undefined, "its toolchain is not installed");
    const outcome = await ws.call("run_command", { command: project.command, timeout_seconds: 170 });
    expect(outcome).toMatchObject({ status: "ok", output: expect.stringContaining(project.prints) });
    expect([outcome.sandbox, ws.asked]).toEqual([{ confined: true }, []]);
  });
});
