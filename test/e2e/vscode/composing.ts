import { join } from "node:path";
import { hasSandbox } from "@myai-relay/client/workspace/testing/sandbox.ts";
import { expect, test } from "vitest";
import { heldText } from "../../support/held-text.ts";
import { call } from "../../support/model.ts";
import {
  ask,
  eventually,
  lastPrompt,
  model,
  project,
  read,
  scenarios,
  script,
  setSettings,
  window,
  write,
} from "./stage.ts";

const chip = (name: string) => window.chat.locator(".composer .chip", { hasText: name });

scenarios("composing", () => {
  test("a selection from the editor's menu shows as a chip, and reaches the model fenced", async () => {
    await write("prix été.py", "\ufefffirst = 1\r\nsecond = 'é'\r\nthird = 3\r\n");
    await window.openFile("prix été.py");
    await window.command("Send selection");
    await window.notification("Nothing is selected").waitFor();
    await window.editor.click();
    await window.press("Control+Home", "ArrowDown", "Shift+ArrowDown", "Shift+F10");
    await window.chooseFromMenu("Send selection");
    await chip("prix été.py:2").waitFor();
    await eventually(() => window.composer.evaluate((area) => area.matches(":focus"))).toBe(true);

    await ask("Explain");
    expect(lastPrompt()).toMatch(/```python\nsecond = 'é'\r?\n/);
    expect(lastPrompt()).not.toContain("third");
  });

  test("several selections on one line all reach the model", async () => {
    await write("pair.txt", "quokka and wombat\n");
    await window.openFile("pair.txt");
    await window.press("Control+f");
    await window.page.locator(".find-widget.visible textarea:focus").waitFor();
    await window.page.keyboard.insertText("quokka|wombat");
    await window.press("Alt+r");
    await window.page.locator(".matchesCount", { hasText: "of 2" }).waitFor();
    await window.press("Alt+Enter");
    await window.page.locator(".statusbar").getByText("2 selections").waitFor();
    await window.command("Send selection");
    await chip("pair.txt:1").waitFor();

    await ask("Compare");
    expect(lastPrompt()).toMatch(/quokka\s+wombat/);
  });

  test("the active file and a chosen file reach the model", async () => {
    await write("active.txt", "the active text\n");
    await write("chosen.txt", "\ufeffthe chosen text, déjà vu\r\n");
    await window.openFile("active.txt");
    await window.command("Send active file");
    await chip("active.txt").waitFor();
    await window.command("Attach a file…");
    await window.enterPath(join(project, "chosen.txt"));
    await chip("chosen.txt").waitFor();
    const picked = { name: "picked.txt", mimeType: "text/plain", buffer: Buffer.from("picked à la main") };
    await window.chat.locator("input[type=file]").setInputFiles(picked);
    await chip("picked.txt").waitFor();

    await ask("Compare");
    expect(lastPrompt()).toContain("the active text");
    expect(lastPrompt()).toContain("the chosen text, déjà vu");
    expect(lastPrompt()).toContain("picked à la main");
  });

  test("auto-attach follows the active file, but never a secret", async () => {
    await write("followed.txt", "follow me\n");
    await write(".env", "TOKEN=hunter2\n");
    await window.openFile("followed.txt");
    await window.command("Toggle auto-attach of the active file");
    await chip("followed.txt").waitFor();
    await ask("What is this?");
    expect(lastPrompt()).toContain("follow me");

    await window.openFile(".env");
    await chip("followed.txt").waitFor({ state: "detached" });
    await ask("And this?");
    expect(JSON.stringify(model.requests)).not.toContain("hunter2");
    await window.button("Auto-attach the active file").click();
    await window.chat.getByRole("button", { name: "Auto-attach the active file", pressed: false }).waitFor();
  });

  test("a code block is inserted at the cursor and copied, as it is", async () => {
    const snippet = 'echo "$1 \\n $HOME"';
    await write("insert.sh", "# start\n");
    await window.openFile("insert.sh");
    await window.press("Control+End");
    model.steps = [`Try this.\n\n\`\`\`sh\n${snippet}\n\`\`\``];
    await window.send("A line of shell, please");
    await window.answered("Try this.");

    const block = window.chat.locator(".answer .markdown");
    await block.getByRole("button", { name: "Copy" }).click();
    await eventually(() => window.page.evaluate(() => navigator.clipboard.readText())).toContain(snippet);
    await block.getByRole("button", { name: "Insert at cursor" }).click();
    await window.editor.getByText("echo").waitFor();
    await window.run("File: Save");
    await eventually(async () => (await read("insert.sh")).trimEnd()).toBe(`# start\n${snippet}`);
  });

  test("inserting into a read-only editor says that it cannot", async () => {
    await setSettings({ "files.readonlyInclude": { "**/locked.txt": true } });
    await write("locked.txt", "locked\n");
    await window.openFile("locked.txt");
    model.steps = ["Like so.\n\n```\nnew\n```"];
    await window.send("How?");
    await window.answered("Like so.");
    await window.button("Insert at cursor").click();
    await window.chat.getByText("There is nowhere to insert this").waitFor();
  });

  test("Stop cancels the model, the picker switches it, and the conversation exports", async () => {
    const { cancelled } = model;
    model.steps = [heldText("On and on", "").step];
    await window.send("Go on for ever");
    await window.chat.getByText("On and on").waitFor();
    await window.shows("Working");
    await window.command("Stop");
    await eventually(() => model.cancelled).toBe(cancelled + 1);

    await window.chat.getByLabel("Model", { exact: true }).selectOption("second:latest");
    await window.chat.getByText("Switched to second:latest").waitFor();
    await ask("Briefly, then");
    expect(model.requests.at(-1)?.model).toBe("second:latest");
    await window.chat.getByLabel("Model", { exact: true }).selectOption("scripted:latest");

    await window.command("Export conversation as Markdown…");
    await window.enterPath(join(project, "talk.md"));
    await window.page.locator(".tab.active", { hasText: "talk.md" }).waitFor();
    expect(await read("talk.md")).toMatch(/Go on for ever[\s\S]+Briefly, then[\s\S]+That was answer/);
  });

  test("plan mode refuses changes until the plan is approved", async () => {
    const create = call("write_file", { path: "planned.txt", content: "done\n" });
    await window.command("Toggle plan mode");
    await window.chat.locator('.mode[data-mode="plan"]').waitFor();
    await ask("Plan a new file", create);
    await window.card("write_file", "refused").waitFor();
    await expect(read("planned.txt")).rejects.toThrow("ENOENT");

    const answered = script(create);
    await window.button("Approve the plan").click();
    await window.button("Allow once").click();
    await answered();
    expect(await read("planned.txt")).toBe("done\n");
  });

  test.skipIf(!hasSandbox)(
    "auto mode works through a to-do list and the check, confined and unasked",
    async () => {
      await write("../outside.txt", "untouched\n");
      await setSettings({ "myaiRelay.check": { [project]: "grep -q ready auto.txt", "/another": "false" } });
      await window.chat.getByLabel("Mode", { exact: true }).selectOption("auto");
      await window.chat.locator('.mode[data-mode="auto"]').waitFor();
      await ask(
        "Get it ready",
        call("set_todos", { open: ["Write the file", "Mark it as ready"], done: [] }),
        call("write_file", { path: "auto.txt", content: "written\n" }),
        call("run_command", { command: "echo ready >> auto.txt; echo changed > ../outside.txt" }),
        call("set_todos", { open: [], done: ["Write the file", "Mark it as ready"] }),
      );
      await window.screenshot("auto");
      await window.chat.locator('.tool[data-tool="run_command"]').first().getByText("Sandboxed").waitFor();
      await window.card("set_todos", "ok").getByText("☑ Mark it as ready").waitFor();
      await window.card("set_todos", "ok").getByText("2/2").waitFor();
      await window.chat.getByText("Check passed grep -q ready auto.txt").waitFor();
      expect([await read("auto.txt"), await read("../outside.txt")]).toEqual([
        "written\nready\n",
        "untouched\n",
      ]);
    },
  );
});
