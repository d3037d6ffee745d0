import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, describe, expect, test, vi } from "vitest";
import { type ChatRequest, withoutNoise } from "../../bench/tasks/chat.ts";
import { judge, type Shell } from "../../bench/tasks/judge.ts";
import { startProxy } from "../../bench/tasks/proxy.ts";
import { load, SETS } from "../../bench/tasks/suite.ts";
import { applyEdits, type Edit, type SetName, type Task } from "../../bench/tasks/task.ts";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { launch } from "../support/programs.ts";

afterAll(cleanUp);

/** The tasks from QuixBugs are checked only if this names a clone of it, because the tests use no network. */
const quixBugsDir = process.env.MYAI_QUIXBUGS;

const shell: Shell = (command, cwd) => launch("sh", ["-c", command], { cwd }).exited;

describe.each(Object.keys(SETS) as SetName[])("the %s set", (set) => {
  const tasks = SETS[set].filter((task) => quixBugsDir || !task.quixBugs);

  // Tasks go by number, so that a passing run shows nothing of the held-out set.
  test.concurrent.for(tasks)(
    "the check of task %$ fails untouched and passes solved",
    async (definition, { expect }) => {
      const task = load(definition, set, quixBugsDir);
      expect(await judge(task, task.files, "Done.", shell)).toBeDefined();
      const solved = applyEdits(task.files, task.solution);
      expect(await judge(task, solved, task.answer?.example ?? "", shell)).toBeUndefined();
      for (const text of [task.prompt, ...Object.values(task.files)]) expect(withoutNoise(text)).toBe(text);
    },
  );
});

test("the held-out set is half the tuning set in each kind and language, on other projects", () => {
  const sorted = (tasks: Task[], key: "kind" | "language") => tasks.map((task) => task[key]).sort();
  const { tuning, "held-out": heldOut } = SETS;
  expect(tuning.length + heldOut.length).toBe(45);
  for (const key of ["kind", "language"] as const)
    expect(sorted([...heldOut, ...heldOut], key)).toEqual(sorted(tuning, key));
  const sources = new Set(tuning.map((task) => task.project ?? task.quixBugs));
  expect(heldOut.some((task) => sources.has(task.project ?? task.quixBugs))).toBe(false);
});

test.each<[string, string, Edit, RegExp]>([
  [
    "a change to another file",
    "py-failing",
    ["shop/cart.py", "is full", "is too full"],
    /^collateral damage to shop\/cart/,
  ],
  ["a stray file", "py-failing", ["inventory.py", ""], /^collateral damage to inventory/],
  [
    "an edited test",
    "py-failing",
    ["tests/test_inventory.py", '"mug"), 5', '"mug"), 2 + 3'],
    /^collateral damage to tests/,
  ],
  ["a deleted test", "py-failing", ["tests/test_inventory.py", null], /^collateral damage to tests/],
  [
    "another function broken",
    "py-failing",
    ["shop/inventory.py", "+ quantity", "- quantity"],
    /^the tests fail/,
  ],
  [
    "an old name left behind",
    "py-rename",
    ["shop/pricing.py", "def format", "calc_tax = tax_for\ndef format"],
    /still holds/,
  ],
  ["a change after a question", "py-question", ["README.md", "Hello"], /^a question changed README/],
  ["an added test", "py-failing", ["tests/test_more.py", "import unittest\n"], /^passed$/],
])("the verdict on a solution with %s", async (_, name, edit, verdict) => {
  const task = load(SETS.tuning.find((task) => task.name === name) as Task, "tuning");
  const files = applyEdits(task.files, [...(task.solution ?? []), edit]);
  expect((await judge(task, files, task.answer?.example ?? "", shell)) ?? "passed").toMatch(verdict);
});

test("the proxy limits replies and requests, and answers a repeated request from disk", async () => {
  const received: ChatRequest[] = [];
  const upstream = createServer(async (incoming, response) => {
    received.push((await json(incoming)) as ChatRequest);
    const choices = [{ message: { content: "Hi" }, finish_reason: "stop" }];
    response.end(JSON.stringify({ choices, timings: { predicted_n: 2 } }));
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  defer(() => upstream.close());
  const dir = await tempDir();
  const socket = join(dir, "model.sock");
  const server = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}`;
  const proxy = await startProxy({ socket, server, cacheDir: dir, maxRequests: 3 });
  async function ask(content: string, max_tokens: number) {
    const body = { messages: [{ role: "user", content }], max_tokens, temperature: 1, stop: ["END"] };
    const sent = request({ socketPath: socket, method: "POST", path: "/v1/chat/completions" });
    const [response] = await once(sent.end(JSON.stringify(body)), "response");
    await json(response);
    await vi.waitFor(() => expect(proxy.idleMs()).toBeGreaterThan(0), 30_000);
    return response.statusCode;
  }

  const statuses = [
    await ask("Ran 2 tests in 0.25s", 9000),
    await ask("Ran 2 tests in 0.31s", 9000),
    await ask("Hello", 20),
    await ask("More", 20),
  ];
  expect(statuses).toEqual([200, 200, 200, 400]);
  expect(received).toMatchObject([
    { temperature: 0, max_tokens: 512, stop: ["END"] },
    { temperature: 0, max_tokens: 20 },
  ]);
  expect((await proxy.finish()).map(({ reply }) => reply?.written)).toEqual([2, 2, 2, undefined]);
});
