import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { openEditor } from "../support/editor.ts";
import { type ModelOptions, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const sample = (name: string) =>
  readFile(new URL(`../../codebase/attachment/testdata/${name}`, import.meta.url));
const picture = Buffer.from("\x89PNG\r\n\x1a\n pixels", "latin1");
const conversation = "a-conversation";

/** Far too long for the window, with one fact in its middle. */
function manual(fact: string): string {
  const section = (number: number) =>
    `# Section ${number}\n${"Routine matters are described here.\n".repeat(30)}`;
  return Array.from(
    { length: 200 },
    (_, number) => section(number) + (number === 120 ? `${fact}\n` : ""),
  ).join("");
}

async function start(options: ModelOptions = {}, files: Record<string, Uint8Array> = {}) {
  const model = await startModel([], { window: 8192, ...options });
  model.otherwise = "Done.";
  const host = await startHost({ model });
  const editor = await openEditor(host, await tempDir(files));
  return { ...editor, model, host, message: () => model.requests.at(-1)?.messages.at(-1) };
}

test("text, DOCX and PDF reach the model as text, with a message or as @codebase", async () => {
  const { ask, uploaded, message, codebase, retrieve } = await start(
    {},
    { "prices.pdf": await sample("report.pdf") },
  );
  await ask("Compare these", [
    await uploaded("mes notes.txt", "\ufeffdéjà\r\nvu\r\n"),
    await uploaded("report.docx", await sample("report.docx")),
    await uploaded("report.pdf", await sample("report.pdf")),
  ]);
  expect(message()?.content).toContain("\ndéjà\nvu\n");
  expect(message()?.content).toContain("| Kettle | 12.50 |");
  expect(message()?.content).toContain("The efficient office workflow: œuvre, naïve café.");

  await codebase.attach("prices.pdf");
  expect(await retrieve("kettle")).toMatchObject([
    { path: "prices.pdf", text: expect.stringContaining("Kettle 12.50") },
  ]);
  expect((await codebase.reindex()).sent).toBe(0);

  for (const [name, cause] of [
    ["scanned.pdf", "scanned.pdf has no text, as with a scanned document"],
    ["locked.pdf", "locked.pdf is encrypted"],
  ] as const) {
    await expect(ask("Read it", [await uploaded(name, await sample(name))])).rejects.toThrow(cause);
  }
});

test("a file too long for the window is searched, in its conversation only", async () => {
  const { ask, uploaded, message, retrieve, link, host } = await start();
  await ask("Summarise", [await uploaded("manual.md", manual("The valve opens at 7 bar."))], conversation);
  expect(message()?.content).toContain("too long to quote");
  expect(message()?.content).toContain("# Section 0\n");

  await ask("Another", [await uploaded("manual.md", manual("The pump needs oil."))], conversation);
  await ask("When does the valve open?", [], conversation);
  expect(message()?.content).toContain("The valve opens at 7 bar.");
  await ask("What does the pump need?", [], conversation);
  expect(message()?.content).toMatch(/manual\.md \(2\).*The pump needs oil\./s);
  expect(await retrieve("valve")).toEqual([]);

  await link.request("conversations.delete", { id: conversation });
  expect(existsSync(join(host.stateDir, "attachments", conversation))).toBe(false);
});

test("an edited message keeps its picture and its indexed file", async () => {
  const { ask, uploaded, message } = await start({ capabilities: ["completion", "tools", "vision"] });
  const photo = await uploaded("photo.png", picture);
  await ask("Look", [photo, { name: "manual.md", text: manual("The valve opens at 7 bar.") }], conversation);
  await ask("And the valve?", [photo, { name: "manual.md" }], conversation, 2);
  expect(message()?.images).toEqual([picture.toString("base64")]);
  expect(message()?.content).toContain("The valve opens at 7 bar.");
});

test("a picture for a model without vision is refused by name", async () => {
  const { ask, uploaded, model } = await start();
  await expect(ask("Look", [await uploaded("photo.png", picture)])).rejects.toThrow(
    "photo.png is a picture, and scripted:latest cannot see pictures",
  );
  expect(model.requests).toEqual([]);
});
