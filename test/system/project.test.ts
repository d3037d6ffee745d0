import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { Chat } from "../../client/chat/chat.ts";
import { memoryStorage } from "../../client/chat/platform.ts";
import { agent as definedAgent, hook, settings } from "../../client/workspace/testing/project.ts";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { makeLink } from "../support/link.ts";
import { call, type Reply, type Step, startModel } from "../support/model.ts";
import { startAll, startHost } from "../support/programs.ts";

afterEach(cleanUp);

type Agent = Awaited<ReturnType<typeof startAll>>["agent"];

const allowAll = ["--allow", "edit_file,write_file,run_command,send_input"];
const run = (command: string) => call("run_command", { command });
const write = (path: string, content = "broken") => call("write_file", { path, content });
const edit = (path: string, from: string, to: string) =>
  call("edit_file", { path, old_string: from, new_string: to });
const read = ({ workspace }: Agent, name: string) => readFileSync(join(workspace, name), "utf8");
const has = ({ workspace }: Agent, name: string) => existsSync(join(workspace, name));
const git = (folder: string, ...args: string[]) =>
  execFileSync("git", args, { cwd: folder, encoding: "utf8", stdio: "pipe" });

function commitAll({ workspace }: Agent): void {
  git(workspace, "init", "-b", "main");
  git(workspace, "config", "user.name", "Test");
  git(workspace, "config", "user.email", "test@example.com");
  git(workspace, "add", ".");
  git(workspace, "commit", "-m", "Start");
}

/** Reads what awaits acceptance, accepts it, and returns what was shown. */
async function trust(agent: Agent): Promise<string> {
  const { stdout } = await agent.run("/trust");
  expect((await agent.run(/\/trust [0-9a-f]+/.exec(stdout)?.[0] ?? "/no-hash")).code).toBe(0);
  return stdout;
}

test("/pipeline runs six roles, and each one's limits hold though the user allows everything", async () => {
  const reports = new Map<string, string[]>();
  const role = (agent: string, ...calls: Reply[]): Step[] => [
    call("task", { agent, prompt: `Work for ${agent}.` }),
    ...calls,
    ({ messages }) => {
      expect(JSON.stringify(messages)).not.toContain("You lead");
      reports.set(
        agent,
        messages.filter((message) => message.role === "tool").map(({ content }) => content),
      );
      return { text: `${agent} is done.` };
    },
  ];
  const breakSource = [write("src/new.js"), edit("src/add.js", "exports", "broken")];
  const readOnly = [
    call("read_file", { path: "src/add.js" }),
    ...breakSource,
    run("echo broken > src/add.js"),
  ];
  const check = 'require("assert").equal(require("../src/add.js").add(1, 2), 3);\n';
  const { agent, model } = await startAll(
    [
      ...role("architect", ...readOnly, call("task", { agent: "developer", prompt: "Break it." })),
      ...role(
        "test-writer",
        write("test/add.test.js", check),
        run("node test/add.test.js"),
        ...breakSource,
        write("test/../src/other.js"),
        write(".claude/agents/test-writer.md"),
        run("echo broken > src/add.js"),
      ),
      ...role("developer", edit("src/add.js", "a - b", "a + b")),
      ...role("qa-e2e", run("node test/add.test.js"), ...breakSource),
      ...role("reviewer", ...readOnly),
      ...role(
        "documenter",
        edit("README.md", "Subtracts", "Adds"),
        ...breakSource,
        write("CLAUDE.md"),
        run("touch m"),
      ),
      call("task", { agent: "/commit", prompt: "Now." }),
      "All done.",
    ],
    { "src/add.js": "exports.add = (a, b) => a - b;\n", "README.md": "Subtracts.\n" },
  );
  expect((await agent.run("/init-pipeline")).code).toBe(0);
  commitAll(agent);

  const { code, stdout } = await agent.run(
    ...allowAll,
    "--allow",
    "run_command(node test/*)",
    "/pipeline Fix add",
  );

  expect([code, stdout.trim()]).toEqual([0, "All done."]);
  expect(model.requests[0].messages.at(-1)?.content).toContain("The change: Fix add");
  expect(git(agent.workspace, "status", "--porcelain", "-uall")).toBe(
    " M README.md\n M src/add.js\n?? test/add.test.js\n",
  );
  expect([read(agent, "src/add.js"), read(agent, "README.md")]).toEqual([
    "exports.add = (a, b) => a + b;\n",
    "Adds.\n",
  ]);
  expect(reports.get("test-writer")?.slice(1)).toEqual([
    expect.stringContaining("Exit code 1"),
    ...Array(4).fill(expect.stringContaining("test-writer cannot write")),
    expect.stringContaining("needs approval"),
  ]);
  expect(reports.get("qa-e2e")?.[0]).toContain("Exit code 0");
  expect(reports.size).toBe(6);
  expect(model.results()).toEqual([
    ...[...reports.keys()].map((name) => expect.stringContaining(`${name} is done.`)),
    expect.stringContaining("only the user can start /commit"),
  ]);
});

test("/commit commits once accepted, cannot push, and allows nothing in the next turn", async () => {
  const commit = run('git add a.txt && git commit -m "Change a" -m "It was wrong."');
  const pushes = [
    "git push origin main",
    "sh -c 'git push origin main'",
    "git -c alias.p=push p origin main",
  ].map(run);
  const { agent, model } = await startAll([], { "a.txt": "a" });
  const remote = await tempDir();
  git(remote, "init", "--bare");
  await agent.run("/init-pipeline");
  commitAll(agent);
  git(agent.workspace, "remote", "add", "origin", remote);
  writeFileSync(join(agent.workspace, "a.txt"), "b");
  const turn = async (steps: Step[], ...args: string[]) => {
    model.steps.push(...steps, "Done.");
    await agent.run(...args);
    return model.results().slice(-steps.length);
  };

  expect(await turn([commit], "/commit")).toEqual([expect.stringContaining("needs approval")]);
  await trust(agent);
  expect(await turn([commit], "/commit")).toEqual([expect.stringContaining("Change a")]);
  expect(await turn([commit], "--continue", "Again")).toEqual([expect.stringContaining("needs approval")]);
  expect(await turn(pushes, ...allowAll, "/commit")).toEqual(
    Array(3).fill(expect.stringContaining("Refused by the rule")),
  );
  expect(git(remote, "for-each-ref")).toBe("");
});

test("a fresh clone runs nothing until it is accepted, nor after a script changes", async () => {
  const { agent, model } = await startAll([], {
    ...settings({
      sandbox: { enabled: true },
      permissions: { allow: ["Bash(touch *)"] },
      hooks: {
        SessionStart: hook("touch started; echo The build is red."),
        PreToolUse: hook('sh "$CLAUDE_PROJECT_DIR/.claude/hooks/guard.sh"', "Bash"),
        PostToolUse: hook("touch after"),
      },
    }),
    ".claude/hooks/guard.sh": "touch before\nif grep -q forbidden; then echo Not that one. >&2; exit 2; fi\n",
  });
  const marks = ["started", "before", "after", "made"];
  const turn = (name: string) => {
    model.steps.push(call("list_dir"), run(`touch ${name}`), run("touch forbidden"), "Done.");
    return agent.run("Go");
  };

  const { stderr } = await turn("made");
  expect(marks.filter((name) => has(agent, name))).toEqual([]);
  expect(stderr).toContain("/trust");
  expect(stderr).toContain("sandbox");
  expect((await agent.run("/trust 0123456789abcdef")).code).not.toBe(0);

  expect(await trust(agent)).toContain("echo Not that one.");
  await turn("made");
  expect(marks.filter((name) => has(agent, name))).toEqual(marks);
  expect(model.requests.at(-1)?.messages[0].content).toContain("The build is red.");
  expect(model.results().at(-1)).toContain("Not that one.");

  writeFileSync(join(agent.workspace, ".claude/hooks/guard.sh"), "touch changed\n");
  await turn("again");
  expect(["changed", "again", "forbidden"].filter((name) => has(agent, name))).toEqual([]);
});

test("PostToolUse runs once an agent has reported, and speaks to the model that gave the task", async () => {
  const { agent, model } = await startAll(
    [call("task", { agent: "dev", prompt: "Go" }), "All done.", "Fine."],
    {
      ...settings({ hooks: { PostToolUse: hook("cat >> input.json; echo Check it. >&2; exit 2", "Task") } }),
      ...definedAgent("dev"),
    },
  );
  await trust(agent);
  expect((await agent.run("Delegate")).code).toBe(0);
  expect(JSON.parse(read(agent, "input.json"))).toMatchObject({
    tool_name: "Task",
    tool_input: { subagent_type: "dev", prompt: "Go" },
    tool_response: { content: [{ text: "All done." }] },
  });
  expect(model.results()).toEqual(["All done.\n[From the project's hooks:]\nCheck it."]);
});

test("SessionStart runs once for each conversation that a phone begins, before its first message", async () => {
  const model = await startModel(["One.", "Two.", "Three."]);
  const host = await startHost({ model });
  const files = settings({
    hooks: { SessionStart: hook("cat >> starts.log; echo Start $(wc -l < starts.log).") },
  });
  const { workspace, server } = await startLaptop(await host.pair(), files as Record<string, string>);
  await workspace.project.reload();
  await workspace.project.accept(workspace.project.state.value.awaiting?.hash ?? "");
  const link = makeLink("Phone");
  const phone = new Chat({ link, language: "en", storage: memoryStorage(), platform: {} });
  defer(() => phone.dispose());
  await link.pair(await host.pair());
  server.shareWith([phone.state.link.device ?? ""]);
  await eventually(() => phone.state.sharedWorkspaces).toHaveLength(1);

  for (const texts of [["a", "b"], ["c"]]) {
    await phone.dispatch({ type: "new", instance: server.instance });
    for (const text of texts) await phone.dispatch({ type: "send", text }).then(() => phone.settled());
  }
  const starts = model.requests.map(({ messages }) => /Start +(\d)/.exec(messages[0].content)?.[1]);
  expect(starts).toEqual(["1", "1", "2"]);
});
