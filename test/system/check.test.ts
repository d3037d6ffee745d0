import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

const check = "test -f sum.py && grep -q 'a + b' *.py";
const brokenSum = "\uFEFFdef add(a, b):\r\n    return a - b\r\n";
const edit = (from, to) => call("edit_file", { path: "sum.py", old_string: from, new_string: to });

test("--check sends a failure back, and the exit code and the last lines tell the facts", async () => {
  const { agent, model } = await startAll([edit("a - b", "a * b"), "All tests pass.", "They do."], {
    "sum.py": brokenSum,
  });
  const failed = await agent.start("--allow", "edit_file", "--check", check, "Look at sum.py").exited;
  expect(failed.code).toBe(1);
  expect(failed.stderr).toContain("1 file changed: sum.py\n");
  expect(failed.stderr).toContain(`Check failed: ${check}\n`);
  expect(model.requests[2].messages.at(-1).content).toContain("Exit code 1");

  model.steps.push(edit("a * b", "a + b"), "Now they do.");
  const { stderr } = await agent.run("--allow", "edit_file", "--check", check, "/continue");
  expect(stderr).toContain(`Check passed: ${check}\n`);
});

test("a model that only describes a change is guided to it, and the file keeps its form", async () => {
  const { agent, model } = await startAll([], { "sum.py": brokenSum });
  model.otherwise = ({ tools }) => ({
    text: tools ? "Use:\n```\na + b\n```" : "```python\ndef add(a, b):\n    return a + b\n```",
  });
  const { stderr } = await agent.run("--allow", "edit_file", "--check", check, "Fix add in sum.py");
  expect(stderr).toMatch(/guided.*Check passed/s);
  expect(await readFile(join(agent.workspace, "sum.py"), "utf8")).toBe(brokenSum.replace("a - b", "a + b"));

  await agent.run("/undo");
  expect(await readFile(join(agent.workspace, "sum.py"), "utf8")).toBe(brokenSum);
});
