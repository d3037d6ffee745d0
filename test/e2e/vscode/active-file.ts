import { expect, test } from "vitest";
import { ask, lastPrompt, scenarios, window, write } from "./stage.ts";

scenarios("the active file", () => {
  test("what was typed after Send active file goes with the message", async () => {
    await write("growing.txt", "attached first\n");
    await window.openFile("growing.txt");
    await window.command("Send active file");
    await window.chat.locator(".composer .chip", { hasText: "growing.txt" }).waitFor();
    await window.editor.click();
    await window.press("Control+End");
    await window.page.keyboard.insertText("typed since");
    await window.page.locator(".tab.dirty").waitFor();
    // Once the extension has answered a command, it has heard of the typing too.
    await window.command("Connect");
    await window.notification("Already connected").waitFor();
    await window.clearNotifications();

    await ask("Read it");
    expect(lastPrompt()).toContain("attached first\ntyped since");
    await window.revertFile();
  });
});
