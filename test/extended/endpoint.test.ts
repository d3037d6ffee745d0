/** Real clients on the endpoint, before real Ollama and real llama-server, with generated models that always say the same. */

import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chat } from "@myai-relay/client/endpoint/chat.ts";
import { Completer } from "@myai-relay/client/endpoint/completion.ts";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { startLlamaServer } from "../support/llama-server.ts";
import { createLookupModel, JINJA_TEMPLATE } from "../support/lookup-model.ts";
import { type HostOptions, launch, makeAgent, startHost } from "../support/programs.ts";
import { type RealOllama, startRealOllama, toolsDir } from "../support/real-ollama.ts";

const clientsDir = join(toolsDir, "endpoint-clients");
const load = createRequire(join(clientsDir, "package.json"));
const { OpenAI } = load("openai");
const { Anthropic } = load("@anthropic-ai/sdk");

const written = { path: "a.txt", content: "hello" };
const schema = { type: "object", properties: { path: { type: "string" }, content: { type: "string" } } };
const messages = [{ role: "user", content: "Hello" }];
const calling = (name: string) => ({
  afterUser: [
    "Writing it.",
    "<tool_call>",
    `{"name": "${name}", "arguments": ${JSON.stringify(written)}}`,
    "</tool_call>",
  ],
  afterTool: ["The file ", "is written."],
  tools: true,
});
const gapTokens = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"];

let home: string;
let ollama: RealOllama;

beforeAll(async () => {
  home = await mkdtemp(join(tmpdir(), "myai-ollama-"));
  ollama = await startRealOllama(home);
  const window = 16384;
  const talker = {
    afterUser: ["Bonjour, ", "the home model."],
    afterTool: [...gapTokens, "a + ", "b;"],
    tools: false,
  };
  await createLookupModel(ollama.url, { ...talker, name: "talker", window });
  await createLookupModel(ollama.url, { ...calling("write"), name: "writer", window });
  const template = `${gapTokens[0]}{{ .Prompt }}${gapTokens[1]}{{ .Suffix }}${gapTokens[2]}`;
  const filler = JSON.stringify({ model: "filler", from: "talker", template, stream: false });
  expect((await fetch(`${ollama.url}/api/create`, { method: "POST", body: filler })).ok).toBe(true);
});

afterEach(cleanUp);

afterAll(async () => {
  await ollama?.stop();
  await rm(home, { recursive: true, force: true });
});

async function onOllama(model: string): Promise<HostOptions> {
  return { model: ollama, args: ["--model", model] };
}

/** The server has a key, which only the host knows. */
async function onLlamaServer(model: string): Promise<HostOptions> {
  const flags = [
    "--ctx-size",
    "16384",
    "--parallel",
    "1",
    "--threads",
    "1",
    "--temp",
    "0",
    "--api-key",
    "sesame",
  ];
  const url = await startLlamaServer(ollama.url, model, [
    ...flags,
    "--jinja",
    "--chat-template",
    JINJA_TEMPLATE,
  ]);
  return { args: ["--openai", url], env: { MYAI_OPENAI_KEY: "sesame" } };
}

async function start(options: HostOptions, ...flags: string[]) {
  const host = await startHost(options);
  const endpoint = await startEndpoint(host, ...flags);
  const openai = new OpenAI({ baseURL: `${endpoint.url}/v1`, apiKey: "mine", maxRetries: 0 });
  const anthropic = new Anthropic({ baseURL: endpoint.url, apiKey: "mine", maxRetries: 0 });
  const link = makeLink("Editor");
  await link.pair(await host.pair());
  return { host, endpoint, openai, anthropic, link };
}

/** Runs pi where there is only loopback. A Unix socket leads from there to the endpoint. */
async function runPi(port: number, prompt: string) {
  const provider = {
    baseUrl: "http://127.0.0.1:11435/v1",
    api: "openai-completions",
    apiKey: "mine",
    models: [{ id: "writer" }],
  };
  const compat = { supportsDeveloperRole: false, supportsReasoningEffort: false };
  const settings = JSON.stringify({ providers: { home: { ...provider, compat } } });
  const [piHome, project] = [await tempDir({ ".pi/agent/models.json": settings }), await tempDir()];
  const bridge = createServer((inner) => {
    const outer = connect(port, "127.0.0.1").on("error", () => inner.destroy());
    inner
      .on("error", () => outer.destroy())
      .pipe(outer)
      .pipe(inner);
  });
  await once(bridge.listen(join(piHome, "socket")), "listening");
  defer(() => void bridge.close());
  const script = `ip link set lo up
    socat TCP-LISTEN:11435,bind=127.0.0.1,fork UNIX-CONNECT:"$HOME/socket" &
    until socat -u /dev/null TCP:127.0.0.1:11435 2>/dev/null; do kill -0 $! || exit; sleep 0.05; done
    "$@"`;
  const pi = [
    join(clientsDir, "node_modules/.bin/pi"),
    "--offline",
    "--no-session",
    "--provider",
    "home",
    "--model",
    "writer",
  ];
  const isolated = ["--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"];
  const running = launch("unshare", [...isolated, "sh", "-c", script, "pi", ...pi, "-p", prompt], {
    cwd: project,
    env: { HOME: piHome },
  });
  running.child.stdin.end();
  return { project, ...(await running.exited) };
}

describe.for([
  ["Ollama", onOllama],
  ["llama-server", onLlamaServer],
] as const)("on %s", ([server, hostOptions]) => {
  test("OpenAI's SDK and Anthropic's list, stream and read refusals, with a key", async () => {
    const { openai, anthropic } = await start(await hostOptions("talker"), "--key", "mine");
    const [model, answer] = ["talker", "Bonjour, the home model."];
    expect((await openai.models.list()).data).toContainEqual(
      expect.objectContaining({ id: expect.stringContaining(model) }),
    );
    expect((await openai.chat.completions.create({ model, messages })).choices[0].message.content).toBe(
      answer,
    );
    expect(await openai.chat.completions.stream({ model, messages }).finalContent()).toBe(answer);
    expect((await openai.responses.create({ model, input: "Hello" })).output_text).toBe(answer);
    expect(await anthropic.messages.stream({ model, messages, max_tokens: 100 }).finalText()).toBe(answer);

    await expect(openai.files.list()).rejects.toThrow(OpenAI.PermissionDeniedError);
    await expect(openai.withOptions({ apiKey: "other" }).models.list()).rejects.toThrow(
      OpenAI.AuthenticationError,
    );
    const content = [{ type: "image", source: { type: "url", url: `${ollama.url}/picture.png` } }];
    const fetching = anthropic.messages.create({
      model,
      max_tokens: 100,
      messages: [{ role: "user", content }],
    });
    await expect(fetching).rejects.toThrow(/^403 .*may not fetch the address in content.source.url/);
  });

  test("both SDKs and VS Code's chat get a tool's call, and pi finishes a task", async () => {
    const { endpoint, openai, anthropic, link } = await start(await hostOptions("writer"));
    const model = "writer";
    const tool = { name: "write", description: "Writes a file", parameters: schema };
    const completion = await openai.chat.completions
      .stream({ model, messages, tools: [{ type: "function", function: tool }] })
      .finalMessage();
    expect(JSON.parse(completion.tool_calls[0].function.arguments)).toEqual(written);
    const message = await anthropic.messages
      .stream({ model, messages, max_tokens: 100, tools: [{ name: "write", input_schema: schema }] })
      .finalMessage();
    expect(message.content.at(-1)).toMatchObject({ type: "tool_use", name: "write", input: written });

    const calls = [];
    for await (const { call } of chat(
      link,
      { model, messages: [{ role: "user", text: "Hello" }], tools: [tool] },
      new AbortController().signal,
    ))
      if (call) calls.push(call);
    expect(calls).toMatchObject([{ name: "write", args: written }]);

    const { code, stdout, stderr, project } = await runPi(endpoint.port, "Write the file");
    expect([code, stdout.trim()], stderr).toEqual([0, "The file is written."]);
    expect(await readFile(join(project, "a.txt"), "utf8")).toBe("hello");
  });

  test("a completion fills the middle, and a model that cannot is named", async () => {
    const cursor = { path: "a.js", text: "const sum = \n", offset: 12 };
    const { link } = await start(await hostOptions("talker"));
    expect(await new Completer(link, { mayRead: async () => true }).complete(cursor)).toBe("a + b;");

    const other = server === "Ollama" ? link : (await start(await hostOptions("writer"))).link;
    const refused = new Completer(other, { model: "writer", mayRead: async () => true }).complete(cursor);
    await expect(refused).rejects.toThrow("writer cannot fill in the middle");
  });
});

test("the ollama program lists, shows and runs models, and cannot change them", async () => {
  const { endpoint } = await start(await onOllama("talker"));
  const env = { OLLAMA_HOST: endpoint.url, HOME: await tempDir() };
  const run = (...args: string[]) => {
    const running = launch(join(toolsDir, "ollama/bin/ollama"), args, { env });
    running.child.stdin.end();
    return running.exited;
  };
  expect((await run("run", "talker", "Hello")).stdout.trim()).toBe("Bonjour, the home model.");
  expect((await run("ps")).stdout).toContain("talker:latest");
  expect((await run("show", "talker")).stdout).toMatch(/context length\s+16384/);
  for (const args of [
    ["rm", "writer"],
    ["cp", "writer", "copy"],
    ["stop", "talker"],
  ])
    expect(await run(...args), args[0]).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("My_AI Relay: The endpoint does not"),
    });
  const { stdout } = await run("list");
  expect([stdout.includes("writer:latest"), stdout.includes("copy")]).toEqual([true, false]);
});

test("under a running turn, Ollama keeps its model loaded, or the turn says why not", async () => {
  const waiter = {
    afterUser: [
      "<tool_call>",
      '{"name": "run_command", "arguments": {"command": "sh wait.sh"}}',
      "</tool_call>",
    ],
  };
  await createLookupModel(ollama.url, {
    ...waiter,
    afterTool: ["Done."],
    tools: true,
    name: "waiter",
    window: 16384,
  });
  const { host, endpoint, openai } = await start(await onOllama("waiter"));
  const agent = await makeAgent({ "wait.sh": "touch began; until [ -e go ]; do sleep 0.05; done" });
  const turn = agent.start("--connect", await host.pair(), "--allow", "run_command", "Wait");
  await eventually(() => readFile(join(agent.workspace, "began"), "utf8")).toBe("");
  const loads = () => ollama.log().split("Operation:commit").length;
  const window = async () =>
    JSON.parse((await endpoint.ask("GET", "/api/ps")).text).models.find(
      ({ name }: { name: string }) => name === "waiter:latest",
    ).context_length;
  const before = loads();

  const asked = await endpoint.ask("POST", "/api/chat", {
    model: "waiter",
    messages,
    keep_alive: 0,
    options: { num_ctx: 2048, num_batch: 64 },
  });
  expect([asked.status, await window(), loads(), turn.stderr.includes("Another program")]).toEqual([
    200,
    16384,
    before,
    false,
  ]);

  await openai.chat.completions.create({ model: "waiter", messages });
  expect(await window()).not.toBe(16384);
  await turn.printed(/Another program on .* is using waiter/);
  await writeFile(join(agent.workspace, "go"), "");
  expect(await turn.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("Done.") });
});
