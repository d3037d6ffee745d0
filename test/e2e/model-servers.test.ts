/** myai-agent and the host against real Ollama and real llama-server, with generated models that always say the same. */

import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { LogEvent } from "@myai-relay/client/link/protocol.gen.ts";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { startLlamaServer } from "../support/llama-server.ts";
import { createLookupModel, JINJA_TEMPLATE } from "../support/lookup-model.ts";
import { type HostOptions, makeAgent, startHost } from "../support/programs.ts";
import { type RealOllama, startRealOllama } from "../support/real-ollama.ts";

const WRITE = '{"name": "write_file", "arguments": {"path": "a.txt", "content": "hello"}}';
const writer = {
  afterUser: ["Writing it.", "<tool_call>", WRITE, "</tool_call>"],
  afterTool: ["The file ", "is written."],
  window: 8192,
};
/** It names a file only under a format, writes code only after a prefill, and ends that code only at a stop. */
const guidedWriter = {
  afterUser: ["I would rather chat."],
  afterTool: [],
  underGrammar: '{"files": [{"action": "edit", "path": "sum.py"}]}',
  afterPrefill: ["def add(a, b):\n    return a + b", "\n```\n"],
  window: 8192,
};

let home: string;
let ollama: RealOllama;

beforeAll(async () => {
  home = await mkdtemp(join(tmpdir(), "myai-ollama-"));
  ollama = await startRealOllama(home);
  await createLookupModel(ollama.url, { ...writer, name: "native", tools: true });
  await createLookupModel(ollama.url, { ...writer, name: "plain", tools: false, window: 65536 });
  await createLookupModel(ollama.url, { ...guidedWriter, name: "guided", tools: false });
});

afterEach(cleanUp);

afterAll(async () => {
  await ollama?.stop();
  await rm(home, { recursive: true, force: true });
});

async function start(options: HostOptions) {
  const host = await startHost(options);
  const agent = await makeAgent();
  await agent.run("--connect", await host.pair());
  async function ask(...args: string[]) {
    const { code, stdout, stderr } = await agent.run("--allow", "write_file", "--json", ...args);
    const events: LogEvent[] = stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
    return { code, stderr, events, steps: events.filter((event) => event.type === "assistant") };
  }
  return { host, agent, ask };
}

async function expectTheFileToBeWritten(options: HostOptions, model: string, window: number) {
  const { agent, ask } = await start(options);
  const { code, stderr, steps } = await ask("Write the file");

  expect(code, stderr).toBe(0);
  expect(await readFile(join(agent.workspace, "a.txt"), "utf8")).toBe("hello");
  expect(steps.map(({ text }) => text)).toEqual(["Writing it.", "The file is written."]);
  expect(steps[1]).toMatchObject({ model: expect.stringContaining(model), usage: { window } });
  expect(steps[1]?.usage.promptTokens).toBeGreaterThan(steps[0]?.usage.promptTokens ?? 0);
}

test("the host picks Ollama's model that calls tools, and a call lands", async () => {
  await expectTheFileToBeWritten({ env: { OLLAMA_HOST: ollama.url } }, "native", 8192);
});

test("a model without tool support is prompted, and is loaded once", async () => {
  const loads = () => ollama.log().split("Operation:commit").length;
  const before = loads();
  await expectTheFileToBeWritten({ model: ollama, args: ["--model", "plain"] }, "plain", 32768);
  expect(loads() - before).toBe(1);
});

test("Ollama refuses a prompt that overflows, instead of cutting it", async () => {
  // This model spends a token on each byte, so the message looks as if it fits.
  const { ask } = await start({ model: ollama });
  const { code, stderr, steps } = await ask("word ".repeat(2000));
  expect(stderr).toContain("too long for the window");
  expect([code, steps]).toEqual([1, []]);
});

test("a conversation that outgrows the window is compacted, and goes on", async () => {
  const { ask } = await start({ model: ollama });
  const compactions: LogEvent[] = [];
  for (let turn = 0; turn < 5; turn++) {
    const { code, stderr, events } = await ask(
      ...(turn ? ["--continue"] : []),
      `Task ${turn}: ${"word ".repeat(400)}`,
    );
    expect(code, stderr).toBe(0);
    compactions.push(...events.filter((event) => event.type === "compaction"));
  }
  expect(compactions).toContainEqual(expect.objectContaining({ summary: expect.stringContaining("Task 0") }));
});

test("a missing model is named, by the agent and by doctor", async () => {
  const { host, ask } = await start({ model: ollama, args: ["--model", "absent"] });
  expect((await ask("Hello")).stderr).toContain("ollama pull absent");
  expect(await host.run("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("ollama pull absent"),
  });
});

function serveWithLlamaCpp(model: string, ...flags: string[]): Promise<string> {
  const small = ["--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--temp", "0"];
  return startLlamaServer(ollama.url, model, [
    ...small,
    "--jinja",
    "--chat-template",
    JINJA_TEMPLATE,
    ...flags,
  ]);
}

test("a call lands through llama-server, with a key", async () => {
  const url = await serveWithLlamaCpp("native", "--api-key", "sesame");
  await expectTheFileToBeWritten(
    { args: ["--openai", url], env: { MYAI_OPENAI_KEY: "sesame" } },
    "native",
    4096,
  );
});

test.for<[string, () => Promise<HostOptions>]>([
  ["Ollama", async () => ({ model: ollama, args: ["--model", "guided"] })],
  ["llama-server", async () => ({ args: ["--openai", await serveWithLlamaCpp("guided")] })],
])("%s obeys the format, the prefill and the stop of guided steps", async ([, hostOptions]) => {
  const { agent, ask } = await start(await hostOptions());
  const [sum, other] = [join(agent.workspace, "sum.py"), join(agent.workspace, "other.py")];
  const broken = "def add(a, b):\n    return a - b\n";
  await Promise.all([writeFile(sum, broken), writeFile(other, broken)]);

  const { code, stderr, steps } = await ask("--allow", "edit_file", "Change add in other.py or in sum.py");

  expect(code, stderr).toBe(0);
  expect(steps.filter(({ guided }) => !guided)).toEqual([]);
  expect(await readFile(sum, "utf8")).toBe(broken.replace("a - b", "a + b"));
  expect(await readFile(other, "utf8")).toBe(broken);
});
