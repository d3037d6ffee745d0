/** The endpoint's switch, the language model API and inline completion, in real VS Code. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { consoleLink, startRecorder } from "../support/endpoint.ts";
import { eventually } from "../support/eventually.ts";
import { call, type Model, startModel } from "../support/model.ts";
import { desktop, PhonePage } from "../support/page.ts";
import { type Host, startHost } from "../support/programs.ts";
import { unusedPort } from "../support/sshd.ts";
import { startVsCode, type VsCode, type Window } from "../support/vscode.ts";

/** VS Code decodes a picture before it passes the picture on. */
const picture = (await readFile(new URL("../../router/static/icon.png", import.meta.url))).toString("base64");

/** Another extension. It sends a picture, runs the tool that the model calls, and writes down what it got. */
const consumer = {
  "extensions/test.consumer-1.0.0/package.json": JSON.stringify({
    name: "consumer",
    publisher: "test",
    version: "1.0.0",
    engines: { vscode: "^1.106.0" },
    main: "main.js",
    contributes: { commands: [{ command: "consumer.ask", title: "Ask the home model" }] },
  }),
  "extensions/test.consumer-1.0.0/main.js": `
    const vscode = require("vscode");
    const { LanguageModelChatMessage: Message, LanguageModelTextPart: Text, LanguageModelDataPart: Data } = vscode;
    exports.activate = () => vscode.commands.registerCommand("consumer.ask", async () => {
      const [model] = await vscode.lm.selectChatModels({ vendor: "myai-relay" });
      const options = { tools: [{ name: "weather", description: "Tells it", inputSchema: { type: "object" } }] };
      const messages = [Message.User([new Text("Warm here?"), Data.image(Buffer.from("${picture}", "base64"), "image/png")])];
      const parts = [];
      for await (const part of (await model.sendRequest(messages, options)).stream) parts.push(part);
      const result = [new Text("21 °C"), Data.image(Buffer.from("map"), "image/png")];
      messages.push(Message.Assistant(parts), Message.User([new vscode.LanguageModelToolResultPart(parts.at(-1).callId, result)]));
      let text = "";
      for await (const piece of (await model.sendRequest(messages, options)).text) text += piece;
      const got = { id: model.id, room: model.maxInputTokens, input: parts.at(-1).input, text, tokens: await model.countTokens("abcdef") };
      require("fs").writeFileSync(vscode.workspace.workspaceFolders[0].uri.fsPath + "/got.json", JSON.stringify(got));
    });`,
};

let model: Model;
let server: Awaited<ReturnType<typeof startRecorder>>;
let host: Host;
let code: VsCode;
let window: Window;
let project: string;

beforeAll(async () => {
  project = await tempDir({ "sum.js": "const sum = \r\n", ".env": "PASSWORD=" });
  model = await startModel([], { capabilities: ["completion", "tools", "vision", "insert"] });
  server = await startRecorder(model);
  host = await startHost({ model: server });
  code = await startVsCode(consumer);
  window = await code.openWindow(project);
  await window.command("Connect");
  await window.enter(await host.pair());
  await window.shows("Connected");
});

afterAll(cleanUp);

test("completion is off until it is turned on, then suggests, and leaves a secret alone", async () => {
  const fills = () => server.sent("POST /api/generate").filter(({ body }) => body.includes('"suffix":"\\n"'));
  server.handlers["POST /api/generate"] = (response) =>
    response.end(`${JSON.stringify({ response: "first +\n  second;", done: true })}\n`);
  const ghost = window.page.locator(".ghost-text-decoration, .ghost-text-decoration-preview").first();
  await window.openFile("sum.js");
  await window.press("Control+Home", "End");
  await window.run("Trigger Inline Suggestion");
  await window.command("Toggle inline completion");
  await window.page.getByText("Inline completion is on.").waitFor();
  expect(fills()).toEqual([]);

  await window.run("Trigger Inline Suggestion");
  await ghost.waitFor();
  await window.screenshot("completion");
  await window.page.keyboard.type("first ");
  await ghost.filter({ hasText: /^\+/ }).waitFor();
  await window.press("Tab", "Control+s");
  await eventually(() => readFile(join(project, "sum.js"), "utf8")).toBe(
    "const sum = first +\r\n  second;\r\n",
  );
  expect(fills().filter(({ body }) => !body.includes("second"))).toHaveLength(1);

  await window.openFile(".env");
  await window.page.keyboard.type("hunter2");
  await window.run("Trigger Inline Suggestion");
  await window.openFile("sum.js");
  await window.press("Control+End");
  await window.page.keyboard.type("let last = ");
  await ghost.waitFor();
  expect(server.seen.filter(({ body }) => body.includes("PASSWORD"))).toEqual([]);
});

test("another extension uses a home model, with a picture and a tool", async () => {
  model.steps = [{ text: "Let me see.", ...call("weather", { city: "Évry" }) }, "It is warm."];
  await window.run("Ask the home model");
  const got = () => readFile(join(project, "got.json"), "utf8").then(JSON.parse);
  await eventually(got).toEqual({
    id: "scripted:latest",
    room: 24576,
    input: { city: "Évry" },
    text: "It is warm.",
    tokens: 2,
  });
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  expect(model.requests.at(-1)).toMatchObject({
    tools: [{ function: { name: "weather" } }],
    messages: [
      { role: "user", content: "Warm here?", images: [picture] },
      { role: "assistant", content: "Let me see.", tool_calls: [{ function: { name: "weather" } }] },
      { role: "tool", content: "21 °C", tool_name: "weather" },
      { role: "assistant" },
      { role: "user", images: [base64("map")] },
    ],
  });
});

test("the console shows what the editor has used", async () => {
  const admin = await PhonePage.pair(code.browser, `${await consoleLink(host)}&console`, desktop);
  const panel = admin.page.getByRole("region", { name: "Use by other programs" });
  await panel.getByText(/2 requests · \d+ completions · \d+ s · scripted:latest/).waitFor();
  expect(await panel.innerText()).toContain("VS Code");
  await admin.screenshot("console-use");
  await admin.page.close();
});

test("the switch opens the endpoint, a second window takes it over, and the switch closes it", async () => {
  const port = await unusedPort();
  const status = () =>
    fetch(`http://127.0.0.1:${port}/api/tags`).then(
      ({ status }) => status,
      () => "closed",
    );
  const item = (where: Window) => where.page.locator('[id="myai-relay.myai-relay.endpoint"]');
  await window.setSettings({ "myaiRelay.endpoint.port": port });
  expect(await status()).toBe("closed");
  await window.command("Toggle the endpoint for other programs");
  await window.notification(`http://127.0.0.1:${port}`).waitFor();
  await eventually(status).toBe(200);
  await window.screenshot("endpoint");

  const second = await code.openWindow(await tempDir());
  await item(second).locator(".codicon-server").waitFor();
  // The first window has the port, and now no link, so an answer can only come from the second.
  await window.command("Disconnect");
  await eventually(status).toBe(502);
  await window.page.goto("about:blank");
  await eventually(status).toBe(200);
  expect(await second.notification("in use").count()).toBe(0);

  await item(second).click();
  await eventually(status).toBe("closed");
});
