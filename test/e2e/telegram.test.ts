// The Telegram gateway with real VS Code. Telegram itself is a stand-in.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { call } from "../support/model.ts";
import { startGateway } from "../support/telegram.ts";
import { startVsCode } from "../support/vscode.ts";

afterEach(cleanUp);

test("VS Code hands a conversation to Telegram, then shares its workspace", async () => {
  const edit = call("edit_file", { path: "away.txt", old_string: "at the desk", new_string: "on the train" });
  const { telegram, host } = await startGateway(["See you.", edit, "Done."], "approvals = true");
  const project = await tempDir({ "away.txt": "at the desk\n" });
  const window = await (await startVsCode()).openWindow(project);
  await window.command("Connect");
  await window.enter(await host.pair());
  await window.shows("Connected");
  await window.newChat();
  await window.send("Before I leave");
  await window.answered("See you.");

  await window.command("Continue on phone");
  await window.button("Hand over").click();
  await telegram.read("“Before I leave” was handed over");
  await window.screenshot("telegram-hand-over");
  await window.chat.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await telegram.write("Say where I am");
  await telegram.press(await telegram.read("+on the train"), "Allow");
  await telegram.read("Done.");
  await eventually(() => readFile(join(project, "away.txt"), "utf8")).toBe("on the train\n");

  await window.command("Share this workspace with a device…");
  await window.quickInput.locator(".monaco-list-row", { hasText: "Telegram" }).click();
  await window.quickInput.getByRole("button", { name: "OK" }).click();
  await eventually(async () => {
    await telegram.write("/view away.txt");
    const { text } = await telegram.read("");
    return text;
  }).toContain("away.txt\non the train");
});
