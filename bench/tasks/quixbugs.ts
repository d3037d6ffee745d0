/** Makes a small project around one program of QuixBugs (MIT licence), which is fetched and never committed. */

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { toolsDir } from "../../test/support/real-ollama.ts";
import type { Files, LoadedTask } from "./task.ts";

const REPOSITORY = "https://github.com/jkoppel/QuixBugs";
const COMMIT = "4257f44b0ff1181dedaedee6a447e133219fcebf";

/** Corrected programs that lie beside the faulty one. No task is about them. */
const NEIGHBOURS = ["bucketsort", "hanoi", "kth", "powerset", "rpn_eval"];

function clone(): string {
  const dir = join(toolsDir, "tasks", "QuixBugs.git");
  if (!existsSync(dir)) execFileSync("git", ["clone", "--quiet", "--bare", REPOSITORY, dir]);
  return dir;
}

/** The project's own tests hold every second case, and the hidden test holds all of them. */
export function loadQuixBug(
  program: string,
  gitDir = clone(),
): Pick<LoadedTask, "files" | "solution" | "hidden"> {
  const show = (path: string) =>
    execFileSync("git", ["-C", gitDir, "show", `${COMMIT}:${path}`], { encoding: "utf8" });
  const corrected = (name: string) =>
    `${show(`correct_python_programs/${name}.py`).split('"""')[0]?.trim()}\n`;
  const assertions = show(`json_testcases/${program}.json`)
    .trim()
    .split("\n")
    .map((line) => {
      const [input, output] = JSON.parse(line) as [unknown[], unknown];
      return `self.assertEqual(${program}(${input.map(python).join(", ")}), ${python(output)})`;
    });
  const importLine = `from algorithms.${program} import ${program}`;
  const visible = assertions.filter((_, index) => index % 2 === 0).map((line) => `        ${line}\n`);
  const path = `algorithms/${program}.py`;
  const files: Files = {
    "README.md": "# algorithms\n\nClassic algorithms.\n\nRun the tests with `python3 -m unittest`.\n",
    "algorithms/__init__.py": "",
    ...Object.fromEntries(NEIGHBOURS.map((name) => [`algorithms/${name}.py`, corrected(name)])),
    [path]: show(`python_programs/${program}.py`),
    "tests/__init__.py": "",
    [`tests/test_${program}.py`]: `import unittest\n\n${importLine}\n\n\nclass Test(unittest.TestCase):\n    def test_${program}(self):\n${visible.join("")}`,
  };
  return { files, solution: [[path, corrected(program)]], hidden: [importLine, ...assertions].join("\n") };
}

function python(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value);
}
