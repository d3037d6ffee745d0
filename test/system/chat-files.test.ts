// What a message's files and pictures become: in a debate, after a change of model, and in later chats.

import { readFile } from "node:fs/promises";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { type ModelOptions, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

async function start(options?: ModelOptions, files?: Record<string, string>) {
  const model = await startModel([], { window: 8192, ...options });
  model.otherwise = "Done.";
  const laptop = await startLaptop(await (await startHost({ model })).pair(), files);
  const prompts = (count: number) =>
    model.requests.slice(-count).map(({ messages }) => JSON.stringify(messages));
  return { ...laptop, prompts };
}

test("both sides of a debate get excerpts of a long file, and of the file of the message before", async () => {
  const { chat, prompts } = await start();
  const routine = "Routine matters are described here.\n".repeat(750);
  const fact = "The valve opens at 7 bar.";
  await chat.dispatch({ type: "attachText", name: "manual.md", text: `${routine}${fact}\n${routine}` });
  await ask(chat, "/debate Should we replace the valve?");
  expect(prompts(2)).toEqual([expect.stringContaining(fact), expect.stringContaining(fact)]);

  await chat.dispatch({ type: "new" });
  await chat.dispatch({ type: "attachText", name: "manual.md", text: `${routine}${fact}\n${routine}` });
  await ask(chat, "Read this");
  await ask(chat, "/debate Should we replace the valve?");
  expect(prompts(2)).toEqual([expect.stringContaining(fact), expect.stringContaining(fact)]);
});

test("a mentioned file goes with its message, and leaves nothing in a later chat", async () => {
  const { chat, prompts } = await start({}, { "tax.js": "export const vatRate = 0.2;\n" });
  await ask(chat, "Explain @tax.js");
  expect(prompts(1)[0]).toContain("vatRate = 0.2");
  await chat.dispatch({ type: "new" });
  expect(chat.state).toMatchObject({ chips: [], codebase: { paths: [] } });
  await ask(chat, "Hello");
  expect(prompts(1)[0]).not.toContain("vatRate");
});

test("a picture that comes without a thumbnail gets one, and a switch to a model without vision says what is lost", async () => {
  const { chat, notices } = await start({
    models: ["eyes:latest", "blind:latest"],
    capabilities: (name) => ["completion", "tools", ...(name.startsWith("eyes") ? ["vision"] : [])],
  });
  await chat.dispatch({ type: "setModel", model: "eyes:latest" });
  expect(chat.state.models.filter(({ vision }) => vision)).toMatchObject([{ name: "eyes:latest" }]);
  const bytes = await readFile(new URL("../../router/static/icon.png", import.meta.url));
  await chat.dispatch({ type: "attachFile", name: "icon.png", bytes });
  await ask(chat, "Look");
  expect(chat.items[0]).toMatchObject({ attachments: [{ thumbnail: expect.stringMatching(/^\/9j\//) }] });
  await chat.dispatch({ type: "setModel", model: "blind:latest" });
  await eventually(() => notices).toMatchObject([{ text: expect.stringMatching(/blind:latest.*pictures/) }]);
});
