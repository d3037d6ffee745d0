import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { call } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

async function* endless() {
  for (let word = 0; ; word++) yield sleep(10, `w${word} `);
}

test("--continue goes on with the conversation, also after the host has restarted", async () => {
  const { agent, host, model } = await startAll(["One.", "Two.", "Three."]);
  await agent.run("first");
  await host.restart();

  expect((await agent.run("--continue", "second")).stdout).toBe("Two.\n");
  await agent.run("third");
  const said = model.requests.map(({ messages }) => messages.slice(1).map(({ content }) => content));
  expect(said).toEqual([["first"], ["first", "One.", "second"], ["third"]]);
});

test("two --continue runs at once take turns, and each prints its own answer", async () => {
  const { agent, model } = await startAll(["Begun."]);
  await agent.run("begin");
  const runs = ["left", "right"].map((prompt) => agent.start("--continue", prompt));
  const met = Promise.any(runs.map((run) => run.printed(/Waiting for the other myai-agent/)));
  model.otherwise = async ({ messages }) => {
    await met;
    return { text: `You said ${messages.at(-1)?.content}.` };
  };
  expect(await Promise.all(runs.map((run) => run.exited))).toMatchObject([
    { code: 0, stdout: "You said left.\n" },
    { code: 0, stdout: "You said right.\n" },
  ]);
});

test("/stop does not wait for the run that it stops, nor --continue for one that was killed", async () => {
  const { agent } = await startAll([{ text: endless() }, { text: endless() }]);
  const first = agent.start("go");
  await first.printed(/w5/);
  await agent.run("/stop");
  expect((await first.exited).code).toBe(1);

  const second = agent.start("--continue", "again");
  await second.printed(/w5/);
  await second.stop("SIGKILL");
  const third = agent.start("--continue", "and again");
  await third.printed(/w\d/);
  expect(third.stderr).toBe("");
});

test("--json prints the turn's events and nothing else", async () => {
  const { agent } = await startAll([call("list_dir", { path: "." }), "Empty."]);
  const { stdout, stderr } = await agent.run("--json", "look");
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(events.slice(-4)).toMatchObject([
    { type: "assistant", calls: [{ name: "list_dir" }] },
    { type: "tool_result", status: "ok" },
    { type: "assistant", text: "Empty." },
    { type: "turn_end", reason: "answered" },
  ]);
  expect(stderr).toBe("");
});

test("2,000 tokens at full speed end whole", async () => {
  const pieces = Array.from({ length: 2000 }, (_, token) => `${token}🙂${token % 9 ? " " : "\n"}`);
  const { agent } = await startAll([{ text: [...pieces, "end"] }]);
  expect((await agent.run("go")).stdout).toBe(`${pieces.join("")}end\n`);
});

test("a model's escape sequences reach no terminal", async () => {
  const hostile = "\u001b]0;title\u0007\u009b2J";
  const step = { text: `a${hostile}b`, ...call("read_file", { path: hostile }) };
  const { agent } = await startAll([step, "Done.", step, "Done."]);
  for (const args of [[], ["--json"]]) {
    const { stdout, stderr } = await agent.run(...args, "go");
    expect(stdout + stderr).toContain("title");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
});

test("Ctrl-C cancels the model's request, and keeps what was written", async () => {
  const { agent, model } = await startAll([{ text: endless() }]);
  const running = agent.start("go");
  await running.printed(/w5/);

  expect(await running.stop("SIGINT")).toMatchObject({ code: 130, stderr: "myai-agent: Stopped.\n" });
  await eventually(() => model.cancelled).toBe(1);
  expect((await agent.run("/export")).stdout).toContain("w0 w1 w2 w3 w4 w5");
});

test("Ctrl-C ends a running command", async () => {
  const { agent, host } = await startAll([
    call("run_command", { command: "touch begun; sleep 60; touch late" }),
  ]);
  const running = agent.start("--allow", "run_command", "go");
  await eventually(() => existsSync(join(agent.workspace, "begun"))).toBe(true);

  expect((await running.stop("SIGINT")).code).toBe(130);
  await eventually(async () => (await host.json("status")).turnsRunning).toBe(0);
  expect(existsSync(join(agent.workspace, "late"))).toBe(false);
});

test.each(["SIGTERM", "SIGKILL"] as const)(
  "a turn that %s of the host interrupts is marked, and can be continued",
  async (signal) => {
    const { agent, host } = await startAll([{ text: endless() }, "Finished."]);
    const running = agent.start("go");
    await running.printed(/w5/);
    await host.restart({}, signal);

    const { code, stderr } = await running.exited;
    expect(stderr).toMatch(/host stopped during this turn.*\/continue/);
    expect(code).toBe(1);
    expect(await agent.run("/continue")).toMatchObject({ code: 0, stdout: "Finished.\n" });
  },
);

test("a file that the window could not hold whole is not overwritten", async () => {
  const source = Array.from({ length: 400 }, (_, line) => `export const value${line} = compute("x");\n`).join(
    "",
  );
  const steps = [
    call("read_file", { path: "a.js" }),
    call("write_file", { path: "a.js", content: "x" }),
    "No.",
  ];
  const { agent, model } = await startAll(steps, { "a.js": source }, { window: 8192 });
  await agent.run("--allow", "write_file", "rewrite it");

  expect(model.results()).toEqual([
    expect.stringMatching(/of 400. For more, use offset/),
    expect.stringContaining("not read"),
  ]);
  expect(await readFile(join(agent.workspace, "a.js"), "utf8")).toBe(source);
});
