/** How the projects of each language are tested. */

import type { Files, Language } from "./task.ts";

interface Toolchain {
  /** The project's test command, which every agent is given. */
  testCommand: string;
  /** Runs the same tests and the hidden one, with less delay at the start. */
  judgeCommand: string;
  /** A Go project's package has the name of the project. */
  hiddenTest(body: string, project?: string): Files;
}

export const TEST_FILE = /(^|\/)test_\w+\.py$|\.test\.js$|_test\.go$/;

export const LANGUAGES: Record<Language, Toolchain> = {
  python: {
    testCommand: "python3 -m unittest",
    judgeCommand: "python3 -m unittest",
    hiddenTest: (body) => ({
      "tests/test_hidden.py": `import unittest
class Hidden(unittest.TestCase):
    def test_hidden(self):
        pass
${body.replace(/^/gm, "        ")}
`,
    }),
  },
  javascript: {
    testCommand: "npm test",
    judgeCommand: `node -e 'for (const file of fs.readdirSync("test")) require("./test/" + file)'`,
    hiddenTest: (body) => ({
      "test/hidden.test.js": `const assert = require("node:assert/strict");
require("node:test").test("hidden", async () => {${body}
});
`,
    }),
  },
  go: {
    testCommand: "go test ./...",
    judgeCommand: "go test -vet=off -ldflags='-s -w' ./...",
    hiddenTest: (body, project) => ({
      "hidden_test.go": `package ${project}
import ("reflect"; "testing")
func TestHidden(t *testing.T) {
want := func(got, expected any) {
t.Helper()
if !reflect.DeepEqual(got, expected) { t.Errorf("got %#v, want %#v", got, expected) }
}${body}
}
`,
    }),
  },
};
