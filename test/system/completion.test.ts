/** Inline completion and VS Code's chat, without the editor: a real workspace, link and host. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { chat } from "@myai-relay/client/endpoint/chat.ts";
import { Completer } from "@myai-relay/client/endpoint/completion.ts";
import type { ChatPiece, ChatRequest } from "@myai-relay/client/link/protocol.gen.ts";
import { Workspace } from "@myai-relay/client/workspace/workspace.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { ask, heldStep, pairPhone } from "../support/devices.ts";
import { startRecorder } from "../support/endpoint.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const generate = "POST /api/generate";

async function start(steps: Step[] = [], capabilities = ["completion", "tools", "insert"], files = {}) {
  const model = await startModel(steps, { capabilities, models: ["scripted:latest", "big:cloud"] });
  const server = await startRecorder(model);
  const host = await startHost({ model: server, config: "window = 16384" });
  const link = makeLink("Editor");
  await link.pair(await host.pair());
  const folder = await tempDir(files);
  const workspace = new Workspace({
    folders: [folder],
    stateDir: await tempDir(),
    rules: { deny: ["read_file(private/**)"] },
  });
  defer(() => workspace.close());
  const completer = new Completer(link, { mayRead: (path) => workspace.mayRead(path) });

  /** The bar is the cursor. */
  const complete = (marked: string, name = "a.js") =>
    completer.complete({
      path: join(folder, name),
      text: marked.replace("|", ""),
      offset: marked.indexOf("|"),
    });
  /** Without `done`, the model is still writing. */
  const answer = (response: string, done = true) => {
    server.handlers[generate] = (out) =>
      out[done ? "end" : "write"](`${JSON.stringify({ response, done })}\n`);
  };
  const pieces = async (request: ChatRequest) => {
    const all: ChatPiece[] = [];
    for await (const piece of chat(link, request, new AbortController().signal)) all.push(piece);
    return all;
  };
  return {
    model,
    host,
    link,
    folder,
    workspace,
    complete,
    answer,
    pieces,
    fills: () => server.sent(generate),
  };
}

test("typing along a suggestion needs no request, with either kind of line end", async () => {
  const { complete, answer, fills } = await start();
  answer("a + b;\n  // é");
  expect(await complete("function add(a, b) {\r\n  return |\r\n}")).toBe("a + b;\n  // é");
  expect(JSON.parse(fills()[0]?.body ?? "")).toMatchObject({
    model: "scripted:latest",
    prompt: "function add(a, b) {\n  return ",
    suffix: "\n}",
  });
  expect(await complete("function add(a, b) {\r\n  return a +|\r\n}")).toBe(" b;\n  // é");
  expect(await complete("function add(a, b) {\r\n  return a + b;\r\n  |\r\n}")).toBe("// é");
  expect(await complete("function add(a, b) {\r\n  return |\r\n}")).toBe("a + b;\n  // é");
  expect(fills()).toHaveLength(1);

  await complete("function add(a, b) {\r\n  return b|\r\n}");
  expect(fills()).toHaveLength(2);
});

test("a keystroke stops the request before it, and so does having enough", async () => {
  const { complete, answer, fills } = await start();
  answer("one", false);
  const first = complete("let a|");
  await eventually(() => fills()).toHaveLength(1);
  answer(" = 2;\n\nlet more", false);
  expect([await complete("let ab|"), await first]).toEqual([" = 2;", ""]);
  await eventually(() => fills().map(({ cancelled }) => cancelled)).toEqual([true, true]);
});

test("no secret, no denied file and no file from outside is sent", async () => {
  const key = `-----BEGIN OPENSSH PRIVATE KEY-----\n${"b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAAB\n".repeat(3)}`;
  const files = {
    ".env": "A=1",
    "private/a.js": "a",
    "notes.txt": key,
    "a.js": "a",
    ".claude/settings.json": "{}",
  };
  const { folder, workspace, complete, answer, fills } = await start([], undefined, files);
  answer("more");
  for (const name of [".env", "private/a.js", "notes.txt", "../outside.js"])
    expect(await complete("a|", name), name).toBe("");
  expect(await complete(`${key}|`), "a text that the file no longer holds").toBe("");
  expect(fills()).toEqual([]);
  expect(await complete("a|")).toBe("more");

  await writeFile(join(folder, ".claude/settings.json"), `{"permissions": {"deny": ['Read(a.js)']}}`);
  await workspace.project.reload();
  expect(await complete("b|")).toBe("");
});

test("a turn stops the completion under way, and none begins until the turn has ended", async () => {
  const held = heldStep({ text: "Done." });
  const { model, host, complete, answer, fills } = await start([held.step]);
  const phone = await pairPhone(host);
  answer("half", false);
  const underWay = complete("a|");
  await eventually(() => fills()).toHaveLength(1);
  const turn = ask(phone.chat, "Work");
  expect(await underWay).toBe("");
  await eventually(() => [fills()[0]?.cancelled, model.requests.length]).toEqual([true, 1]);
  answer("whole");
  expect([await complete("a|"), fills().length]).toEqual(["", 1]);

  held.release();
  await turn;
  expect(await complete("a|")).toBe("whole");
  // The turn's window, or Ollama would load the model again.
  expect(JSON.parse(fills()[1]?.body ?? "")).toMatchObject({ shift: false, options: { num_ctx: 16384 } });
});

test("without a model that fills, the user is told what to install, and typing then asks nothing", async () => {
  const { complete } = await start([], ["completion"]);
  await expect(complete("a|")).rejects.toThrow("ollama pull");
  expect(await complete("ab|")).toBe("");
});

const weather = {
  name: "weather",
  description: "",
  parameters: { type: "object", properties: { city: { type: "string" } } },
};
const question = { role: "user", text: "Is it warm?" } as const;

test("a chat has the host's window, pictures and tools, and never a cloud model", async () => {
  const { model, link, pieces } = await start([
    { text: "Let me see.", ...call("weather", { city: "Évry" }) },
  ]);
  expect(await link.request("models.direct", {})).toMatchObject([
    { name: "scripted:latest", window: 16384, fills: true },
  ]);
  const all = await pieces({
    model: "scripted",
    messages: [{ ...question, images: ["aGk="] }],
    tools: [weather],
  });
  expect(all.map(({ text = "" }) => text).join("")).toBe("Let me see.");
  expect(all.at(-1)?.call).toMatchObject({ name: "weather", args: { city: "Évry" } });
  expect(model.requests).toMatchObject([{ messages: [{ images: ["aGk="] }], options: { num_ctx: 16384 } }]);
  await expect(pieces({ model: "big:cloud", messages: [question], tools: [] })).rejects.toThrow(
    "is a cloud model",
  );
});

test("a model without tools is prompted, and a call that is only guessed from prose stays text", async () => {
  const written = '{"name": "weather", "arguments": {"city": "Paris"}}';
  const steps = [
    `<tool_call>${written}</tool_call>`,
    `You could send this:\n\`\`\`json\n${written}\n\`\`\``,
    { text: "Half", doneReason: "length" as const },
  ];
  const { model, pieces } = await start(steps, ["completion"]);
  const request = { model: "scripted", messages: [question], tools: [weather] };
  expect(await pieces(request)).toMatchObject([{ call: { name: "weather", args: { city: "Paris" } } }]);
  expect(model.requests[0]?.messages.map(({ role }) => role)).toEqual(["system", "user"]);

  const guessed = await pieces(request);
  expect(guessed.filter(({ call }) => call)).toEqual([]);
  expect(guessed.map(({ text }) => text).join("")).toBe(steps[1]);
  await expect(pieces(request)).rejects.toThrow("cut short");
});
