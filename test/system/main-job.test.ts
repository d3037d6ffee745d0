import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

test("a prompt leads to a read, an edit and an answer", async () => {
  const { agent, model } = await startAll(
    [
      { text: "Let me look.", ...call("read_file", { path: "greet.js" }) },
      call("edit_file", { path: "greet.js", old_string: "Hello", new_string: "Bonjour" }),
      "It says Bonjour now.",
    ],
    { "greet.js": "console.log('Hello');\n" },
  );

  const { code, stdout, stderr } = await agent.run("--allow", "edit_file", "Greet in French");

  expect(stderr.split("\n")).toEqual([
    "[read_file] greet.js (done)",
    "[edit_file] greet.js (done)",
    "Sources: greet.js:1-1",
    "1 file changed: greet.js",
    expect.stringMatching(/^To review: myai-agent --resume[ =]\S+ \/diff \(or \/undo\)$/),
    "",
  ]);
  expect(stdout).toBe("Let me look.\nIt says Bonjour now.\n");
  expect(code).toBe(0);
  expect(await readFile(join(agent.workspace, "greet.js"), "utf8")).toBe("console.log('Bonjour');\n");
  expect(JSON.stringify(model.requests[0])).not.toContain(agent.workspace);
});
