import { rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../support/cleanup.ts";
import { call, type Reply } from "../../support/model.ts";
import { ask, model, project, read, scenarios, script, setSettings, window, write } from "./stage.ts";

const run = (command: string) => call("run_command", { command });
const create = (path: string) => call("write_file", { path, content: "new\n" });
const modalButton = (name: string) => window.modal.getByRole("button", { name, exact: true });

/** A step that the model takes once the user has hidden the chat. */
const afterHiding = (reply: Reply) => async () => {
  await window.hideChat();
  return reply;
};

scenarios("approvals", () => {
  test("with the chat hidden, a modal shows the whole command and takes a reason", async () => {
    const command = `echo $(check) [a](b) && echo ${"long ".repeat(390)}\u202e\ntouch m`;
    const answered = script(
      afterHiding(run(command)),
      create("modal.txt"),
      run(`${"echo\n".repeat(60)}touch m`),
    );
    await window.send("Do some things");

    await window.modal.waitFor();
    expect(await window.modal.innerText()).toContain(command.replace("\u202e", "‹U+202E›"));
    await window.screenshot("modal-command");
    await modalButton("Refuse with a reason…").click();
    await window.enter("not on a Friday");

    await window.modal.getByText("+new").waitFor();
    await window.screenshot("modal-edit");
    await modalButton("Allow once").click();

    await window.modal.getByText("too long to show here").waitFor();
    expect(await modalButton("Allow once").count()).toBe(0);
    await window.press("Enter");
    await window.card("run_command", "approval").waitFor();
    await window.button("Refuse").click();
    await answered();
    expect(model.results()[0]).toContain("not on a Friday");
    expect(await read("modal.txt")).toBe("new\n");
    await expect(read("m")).rejects.toThrow("ENOENT");
  });

  test("with the chat hidden, a question of the model's raises a notice that leads to it", async () => {
    const questions = [{ question: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] }];
    const answered = script(afterHiding(call("ask_user", { questions })));
    await window.send("Ask me");
    await window.notification("has a question").getByRole("button", { name: "Show in chat" }).click();
    await window.chat.getByRole("radio", { name: "Blue" }).check();
    await window.button("Answer").click();
    await answered();
    expect(model.results().at(-1)).toContain("Blue");
  });

  test("a modal shows indentation, and line endings when they are the change", async () => {
    await write("ends.txt", "a\n");
    const answered = script(
      call("read_file", { path: "ends.txt" }),
      afterHiding(call("write_file", { path: "ends.txt", content: "a\r\n" })),
      call("write_file", { path: "deep.py", content: "if a:\n    b()\n\tc()\n" }),
    );
    await window.send("Change the endings");
    await window.modal.getByText("+a‹U+000D›").waitFor();
    await modalButton("Refuse").click();
    await window.modal.getByText("deep.py").waitFor();
    expect(await window.modal.innerText()).toMatch(/\+\s{4}b\(\)\n\+\s{4}c/);
    await modalButton("Refuse").click();
    await window.command("Open chat");
    await answered();
  });

  test("a link that leaves the workspace raises a modal each time, with the real path", async () => {
    const outside = await tempDir({ "n.txt": "from outside\n" });
    await symlink(outside, join(project, "vendor"));
    onTestFinished(() => rm(join(project, "vendor")));
    const peek = call("read_file", { path: "vendor/n.txt" });
    const answered = script(peek, peek);
    await window.send("Read the vendored file");

    await window.modal.getByText(join(outside, "n.txt")).waitFor();
    expect(await window.modal.getByRole("button", { name: /^Allow/ }).allInnerTexts()).toEqual([
      "Allow once",
    ]);
    await window.screenshot("modal-outside");
    await modalButton("Allow once").click();
    await window.card("read_file", "ok").waitFor();
    await modalButton("Refuse").click();
    await answered();
    expect(model.results().map((result) => result.includes("from outside"))).toEqual([true, false]);
  });

  test("a grant lasts until Disconnect", async () => {
    let answered = script(create("granted-1.txt"), create("granted-2.txt"));
    await window.send("Write two files");
    await window.button("Allow this tool until disconnect").click();
    await answered();
    expect(await read("granted-2.txt")).toBe("new\n");

    await window.command("Disconnect");
    await window.shows("Disconnected");
    await window.command("Connect");
    answered = script(create("granted-3.txt"));
    await window.send("And a third");
    await window.button("Refuse").click();
    await answered();
    await expect(read("granted-3.txt")).rejects.toThrow("ENOENT");
  });

  test("a saved rule spares the question until it is removed", async () => {
    let answered = script(run("git --version"), run("git --version"));
    await window.send("Which git, twice");
    await window.chat.getByRole("button", { name: "Always allow" }).click();
    await answered();

    await window.command("Remove saved permission rules…");
    await window.quickInput.getByText("run_command(git").waitFor();
    await window.quickField.press("Enter");
    await window.quickInput.waitFor({ state: "hidden" });
    answered = script(run("git --version"));
    await window.send("Once more");
    await window.button("Refuse").click();
    await answered();
  });

  test("a project's settings can narrow the user's rules, never widen them", async () => {
    await write("private/a.txt", "hidden text\n");
    await write("drafts/a.txt", "hidden text\n");
    await setSettings({
      "myaiRelay.permissions.allow": ["run_command(echo *)"],
      "myaiRelay.permissions.deny": ["read_file(private/**)"],
    });
    await write(
      ".vscode/settings.json",
      JSON.stringify({
        "myaiRelay.permissions.allow": ["run_command"],
        "myaiRelay.permissions.deny": ["read_file(drafts/**)"],
        "window.title": "the project's settings",
      }),
    );
    await window.page.waitForFunction(() => document.title === "the project's settings");
    onTestFinished(async () => {
      await write(".vscode/settings.json", "{}");
      await window.page.waitForFunction(() => document.title !== "the project's settings");
    });
    const reads = ["private/a.txt", "drafts/a.txt"].map((path) => call("read_file", { path }));
    const answered = script(run("echo allowed"), ...reads, run("touch widened"));
    await window.send("Try the rules");

    await window.card("run_command", "approval").getByText("touch widened").first().waitFor();
    await window.button("Refuse").click();
    await answered();
    const [echoed, ...refused] = model.results();
    expect(echoed).toContain("allowed");
    expect(refused.join()).not.toContain("hidden text");
  });

  test("a rule that cannot be read is named, and nothing runs until it is fixed", async () => {
    await write("guarded.txt", "meant to be denied\n");
    await setSettings({ "myaiRelay.permissions.deny": ["read_file(guarded.txt"] });
    await window
      .notification("“read_file(guarded.txt” cannot be read")
      .getByRole("button", { name: "Open settings" })
      .click();
    await window.page.locator(".settings-editor").getByText("Calls that are always refused").waitFor();
    await window.screenshot("settings");
    await ask("Read it", call("read_file", { path: "guarded.txt" }));
    await window.card("read_file", "refused").waitFor();
  });
});
