// For / Against, and an agent's work, as myai-agent prints them.

import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask, pairPhone } from "../support/devices.ts";
import { call, startModel } from "../support/model.ts";
import { startAll, startHost } from "../support/programs.ts";

afterEach(cleanUp);

test("a debate prints each side once, under its model's name, and is part of the export", async () => {
  const { agent } = await startAll(["**Tabs.**\n- Short\n", "**Spaces.**\n- Even", "NO_SIDES"]);
  const sides =
    "## For (scripted:latest)\n\n**Tabs.**\n- Short\n\n## Against (scripted:latest)\n\n**Spaces.**\n- Even\n";
  expect(await agent.run("/debate Tabs or spaces?")).toEqual({ code: 0, stdout: sides, stderr: "" });
  expect((await agent.run("--continue", "/export")).stdout).toContain(`Tabs or spaces?\n\n${sides}`);
  expect(await agent.run("/debate What is 2 + 2?")).toEqual({
    code: 0,
    stdout: "",
    stderr: expect.stringMatching(/^This question has no sides.*\n$/),
  });
});

test("a failed side fails the run, and /continue argues only that side", async () => {
  const { agent, model } = await startAll([
    { error: { status: 400, message: "out of memory" } },
    "No.",
    "Yes.",
  ]);
  const failed = await agent.run("/debate Rewrite it?");
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("out of memory") });
  expect(failed.stdout).toContain("No.");
  expect(await agent.run("--continue", "/continue")).toMatchObject({
    code: 0,
    stdout: "## For (scripted:latest)\n\nYes.\n",
  });
  expect(model.requests).toHaveLength(3);
});

test("an agent's work is activity, and only the conversation's own answer is output", async () => {
  const { agent } = await startAll(
    [
      call("task", { agent: "reviewer", prompt: "Read a.txt" }),
      call("read_file", { path: "a.txt" }),
      "Fine.",
      "Done.",
    ],
    {
      "a.txt": "a\n",
      ".claude/agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews\n---\nReview.\n",
    },
  );
  expect(await agent.run("Review it")).toEqual({
    code: 0,
    stdout: "Done.\n",
    stderr: "[task] reviewer (running)\n  [read_file] a.txt (done)\n  Fine.\n[task] reviewer (done)\n",
  });
  expect((await agent.run("--continue", "/export")).stdout).toContain("> Fine.");
});

test.each([
  ["a long file of its question", 1000, false],
  ["a long file of the message before", 1000, true],
  ["a short file of the message before", 3, true],
])("both sides of a debate get excerpts of %s", async (_, clauses, before) => {
  const model = await startModel([], { window: 8192 });
  model.otherwise = "Seen.";
  const { chat } = await pairPhone(await startHost({ model }));
  const text = Array.from(
    { length: clauses },
    (_, n) => `Clause ${n}: the tenant waters the quokka fern daily.\n`,
  ).join("");
  await chat.dispatch({ type: "attachFile", name: "lease.txt", bytes: Buffer.from(text) });
  if (before) await ask(chat, "Here is a file");
  await ask(chat, "/debate Sign it?");
  const quotes = expect.stringContaining("Clause 1: the tenant waters");
  expect(model.requests.slice(-2).map(({ messages }) => messages.at(-1)?.content)).toEqual([quotes, quotes]);
});
