// The two programs on a real pseudo-terminal, and the host on a real full disk.

import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { heldStep } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { call, startModel } from "../support/model.ts";
import { dist, launch, makeAgent, startAll } from "../support/programs.ts";

afterEach(cleanUp);

function onTerminal(program: string, args: string[], cwd?: string) {
  const command = [dist(program), ...args].map((word) => `'${word}'`).join(" ");
  const terminal = launch("script", ["-qfec", `exec ${command}`, "/dev/null"], { cwd });
  const answer = async (prompt: RegExp, keys: string) => {
    const shown = await terminal.printed(prompt);
    terminal.stdout = "";
    terminal.child.stdin.write(keys);
    return shown.input;
  };
  return { terminal, answer };
}

test("myai-agent shows what it asks about, and passes on answers and reasons", async () => {
  const { agent, model } = await startAll(
    [
      call("edit_file", { path: "a.txt", old_string: "old", new_string: "new" }),
      call("run_command", { command: "echo safe\r\u001b[2Ktouch m" }),
      call("ask_user", {
        questions: [{ question: "Which?", options: [{ label: "Red" }, { label: "Blue" }] }],
      }),
      "Done.",
    ],
    { "a.txt": "old\n" },
  );
  const { terminal, answer } = onTerminal(
    "myai-agent",
    ["--state-dir", agent.stateDir, "go"],
    agent.workspace,
  );

  expect(await answer(/Allow this change.*Refuse.*> .*$/s, "y\r")).toMatch(/-old\r\n\+new/);
  expect(await answer(/full rights.*Refuse.*> .*$/s, "n not today\r")).toContain(
    "echo safe‹U+000D›‹U+001B›[2Ktouch m",
  );
  await answer(/2 {2}Blue.*answer> .*$/s, "2\r");

  expect((await terminal.exited).code).toBe(0);
  expect(await readFile(join(agent.workspace, "a.txt"), "utf8")).toBe("new\n");
  expect(model.results().slice(1)).toEqual([
    expect.stringContaining("not today"),
    expect.stringContaining("Blue"),
  ]);
});

test("keys typed before a question appears do not answer it, and Ctrl-C there stops the turn", async () => {
  const write = heldStep(call("write_file", { path: "a.txt", content: "x" }));
  const { agent, host } = await startAll([write.step]);
  const { terminal, answer } = onTerminal(
    "myai-agent",
    ["--state-dir", agent.stateDir, "go"],
    agent.workspace,
  );
  terminal.child.stdin.write("y\ry\r");
  await terminal.printed(/y\r\ny\r\n/); // The terminal's echo.
  write.release();
  await answer(/Refuse.*> .*$/s, "\u0003");

  expect((await terminal.exited).code).toBe(130);
  await expect(readFile(join(agent.workspace, "a.txt"))).rejects.toThrow(/ENOENT/);
  await eventually(async () => (await host.json("status")).turnsRunning).toBe(0);
});

test("Ctrl-D at a question stops the turn too", async () => {
  const { agent, host } = await startAll([call("write_file", { path: "a.txt", content: "x" })]);
  const { terminal, answer } = onTerminal(
    "myai-agent",
    ["--state-dir", agent.stateDir, "go"],
    agent.workspace,
  );
  await answer(/Refuse.*> .*$/s, "\u0004");

  expect((await terminal.exited).code).toBe(130);
  await eventually(async () => (await host.json("status")).turnsRunning).toBe(0);
});

test("the host shows a string that works, announces the pairing and replaces the string", async () => {
  const model = await startModel(["Hello."]);
  const args = [
    "--state-dir",
    await tempDir(),
    "--tunnels",
    "none",
    "--listen",
    "127.0.0.1:0",
    "--ollama",
    model.url,
  ];
  const { terminal } = onTerminal("myai-relay", args);
  const [link] = await terminal.printed(/http:\S+#d=[\w-]+(?=\s)/);
  terminal.stdout = "";

  expect((await (await makeAgent()).run("--connect", link, "hi")).stdout).toBe("Hello.\n");
  const [, next] = await terminal.printed(/Paired "myai-agent on .*invited by this host.*?(http:\S+)\s/s);
  expect(next).not.toBe(link);
  await terminal.stop();
});

test("on a full disk nothing acknowledged is lost, and the host goes on once there is room", async () => {
  const model = await startModel(["One."]);
  const mountPoint = await tempDir();
  const serve = `mount -t tmpfs -o size=2m none "$1" && exec "$2" --state-dir "$1" --tunnels none --listen 127.0.0.1:0 --ollama "$3"`;
  const host = launch("unshare", [
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    serve,
    "sh",
    mountPoint,
    dist("myai-relay"),
    model.url,
  ]);
  await host.printed(/listening/);
  const stateDir = `/proc/${host.child.pid}/root${mountPoint}`;
  const fillDisk = () => writeFile(join(stateDir, "filler"), Buffer.alloc(3 << 20)).catch(() => {});
  const link = (await launch(dist("myai-relay"), ["pair", "--state-dir", stateDir]).exited).stdout;
  const agent = await makeAgent();
  await agent.run("--connect", link, "first");

  model.steps.push(() => fillDisk().then(() => ({ text: "Unsaved." })), "Two.");
  for (const prompt of ["second", "refused"]) {
    expect(await agent.run("--continue", prompt)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/disk.*room/),
    });
  }
  await rm(join(stateDir, "filler"));

  expect(await agent.run("/continue")).toMatchObject({ code: 0, stdout: "Two.\n" });
  expect(
    model.requests
      .at(-1)
      ?.messages.slice(1, 4)
      .map(({ content }) => content),
  ).toEqual(["first", "One.", "second"]);
});
