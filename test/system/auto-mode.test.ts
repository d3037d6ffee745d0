import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { asUser, hasSandbox } from "../../client/workspace/testing/sandbox.ts";
import { cleanUp } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

const run = (command: string) => call("run_command", { command });

describe.skipIf(!hasSandbox)("myai-agent --mode auto", () => {
  test("edits, builds, tests and commits for 30 steps, with no prompt", async () => {
    const rounds = [1, 2, 3, 4, 5].flatMap((n) => [
      call("write_file", { path: `src/part${n}.sh`, content: `part${n}() { echo wrong; }\n` }),
      run(`sh build.sh && sh check.sh ${n}`),
      call("edit_file", { path: `src/part${n}.sh`, old_string: "wrong", new_string: `right${n}` }),
      run(`sh build.sh part${n}`),
      run(`sh check.sh ${n}`),
      run(`git add -A && git commit -qm "Add part ${n}"`),
    ]);
    const { agent, model } = await startAll([...rounds, "Done."], {
      "build.sh": "mkdir -p out && cat src/*.sh > out/all.sh\n",
      "check.sh": '. ./out/all.sh; test "$(part$1)" = "right$1"\n',
      ".gitignore": "out/\n",
    });
    const setUp =
      "git init -q; git config user.name T; git config user.email t@example.test; git config commit.gpgsign false";
    asUser(agent.workspace, `${setUp}; git add -A; git commit -qm Start; echo KEY=dummy > .env`);

    const { code, stdout } = await agent.run("--mode", "auto", "--json", "Add five parts");

    expect(code).toBe(0);
    const results = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(({ type }) => type === "tool_result");
    const round = ["ok", "error confined", "ok", "ok confined", "ok confined", "ok confined"];
    expect(results.map(({ status, sandbox }) => status + (sandbox?.confined ? " confined" : ""))).toEqual(
      Array(5).fill(round).flat(),
    );
    expect(model.results().join()).not.toContain("blocked");
    expect(asUser(agent.workspace, "git rev-list --count HEAD; git status --short")).toBe("6\n?? .env");
  }, 180_000);

  test("runs a command confined when the model asks for more and nobody can answer", async () => {
    const steps = [
      call("run_command", { command: "touch a", unconfined: "true" }),
      run("unconfined: touch b"),
    ];
    const { agent } = await startAll([...steps, "Done."]);

    const { stderr } = await agent.run("--mode", "auto", "Go");

    expect(stderr.match(/, sandboxed\)/g)).toHaveLength(2);
    expect(["a", "b"].map((name) => existsSync(join(agent.workspace, name)))).toEqual([true, true]);
  });

  test("tells the user and the model what was blocked", async () => {
    const { agent, model } = await startAll([run("touch inside .envrc"), "It is blocked."], { ".envrc": "" });

    const { stderr } = await agent.run("--mode", "auto", "Go");

    expect(stderr).toMatch(/\(error, sandboxed: .*\nThe sandbox blocked a change: touch: .*envrc/);
    expect(model.results()[0]).toContain("The sandbox blocked a write");
    expect(existsSync(join(agent.workspace, "inside"))).toBe(true);
  });
});
