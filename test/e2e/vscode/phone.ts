import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../../support/model.ts";
import { PhonePage } from "../../support/page.ts";
import {
  ask,
  code,
  eventually,
  host,
  project,
  read,
  scenarios,
  script,
  setSettings,
  window,
  write,
} from "./stage.ts";

/** Reads the QR code off the screen, as a camera would. */
async function scan(): Promise<PhonePage> {
  await window.chat.locator("svg.qr path[d^=M]").waitFor();
  await window.screenshot("qr-code");
  const picture = await window.chat.locator("svg.qr").screenshot();
  const link = execFileSync("zbarimg", ["--quiet", "--raw", "--nodbus", "-"], {
    input: picture,
    encoding: "utf8",
  });
  const phone = await PhonePage.pair(code.browser, link.trim());
  onTestFinished(async () => {
    await phone.close();
    for (const { id, name, admin } of await host.json("devices")) {
      if (!admin && !name.startsWith("VS Code")) await host.run("devices", "revoke", id);
    }
  });
  return phone;
}

scenarios("the phone", () => {
  test("Continue on phone pairs it, and an edit is approved from there", async () => {
    await write("away.txt", "at the desk\n");
    await ask("Before I leave");
    await window.command("Continue on phone");
    const phone = await scan();
    await window.button("Take back").waitFor();
    await window.chat.getByRole("dialog").getByRole("button", { name: "Close" }).click();
    await window.hideChat();

    const answered = script(
      call("edit_file", { path: "away.txt", old_string: "at the desk", new_string: "on the train" }),
    );
    await phone.openConversation("Before I leave");
    await phone.send("Say where I am");
    await phone.card("edit_file", "approval").getByText("train").waitFor();
    await window.card("edit_file", "approval").waitFor();
    await phone.screenshot("vscode-phone-approval");
    await phone.button("Allow once").click();
    await answered();
    expect(await read("away.txt")).toBe("on the train\n");
    expect(await window.modal.count()).toBe(0);

    await window.button("Take back").click();
    await phone.composer.waitFor({ state: "hidden" });
  });

  test("a workspace is shared with a named device by the user's settings alone", async () => {
    await window.command("Pair a phone");
    const phone = await scan();
    const startHere = (await phone.showHistory()).getByRole("button", { name: "New chat in my shop" });

    await window.command("Share this workspace with a device…");
    await window.quickInput.locator(".monaco-list-row", { hasText: "Online" }).click();
    await window.quickInput.getByRole("button", { name: "OK" }).click();
    await startHere.waitFor();
    const saved = async () =>
      JSON.parse(await readFile(code.settingsFile, "utf8"))["myaiRelay.sharedWorkspaces"];
    await eventually(saved).toEqual({ [project]: [expect.any(String)] });
    const [name] = (await saved())[project];
    await setSettings({});
    await startHere.waitFor({ state: "detached" });

    await setSettings({ "myaiRelay.sharedWorkspaces": { [project]: [name, "Toaster"] } });
    await window.notification("not shared with Toaster").waitFor();
    await startHere.click();
    script(call("write_file", { path: "from-phone.txt", content: "hello\n" }));
    await phone.send("Start something new");
    await phone.button("Allow once").click();
    await phone.waitForAnswer("That was answer");
    expect(await read("from-phone.txt")).toBe("hello\n");
  });
});
