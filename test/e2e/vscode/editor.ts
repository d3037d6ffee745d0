import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import {
  ask,
  eventually,
  model,
  project,
  read,
  scenarios,
  script,
  setSettings,
  window,
  write,
} from "./stage.ts";

const edit = (path: string, old_string: string, new_string: string) =>
  call("edit_file", { path, old_string, new_string });
const allowEdits = { "myaiRelay.permissions.allow": ["edit_file"] };

async function typeAtEnd(name: string, text: string): Promise<void> {
  await window.openFile(name);
  await window.press("Control+End");
  await window.page.keyboard.insertText(text);
  await window.page.locator(".tab.dirty").waitFor();
}

scenarios("the editor", () => {
  test("an edit starts from the unsaved buffer, changes nothing else, and joins the undo stack", async () => {
    await setSettings({ ...allowEdits, "files.trimTrailingWhitespace": true });
    await write("dirty.txt", "\ufeffalpha\r\nspaced  \r\n");
    await typeAtEnd("dirty.txt", "mine");

    await ask("Edit it", call("read_file", { path: "dirty.txt" }), edit("dirty.txt", "alpha", "beta"));
    expect(model.results()[0]).toContain("mine");
    expect(await read("dirty.txt")).toBe("\ufeffbeta\r\nspaced  \r\nmine");

    await window.editor.click();
    await window.press("Control+z");
    await eventually(() => window.editor.innerText()).toMatch(/alpha[\s\S]+mine|mine[\s\S]+alpha/);
    await window.revertFile();
  });

  test("saving an unsaved buffer that is not in front formats nothing", async () => {
    await setSettings({ ...allowEdits, "files.trimTrailingWhitespace": true });
    await write("behind.txt", "\ufeffalpha\r\nspaced  \r\n");
    await write("front.txt", "in front\n");
    await typeAtEnd("behind.txt", "déjà");
    await window.openFile("front.txt");

    await ask("Edit it", edit("behind.txt", "alpha", "beta"));
    expect(await read("behind.txt")).toBe("\ufeffbeta\r\nspaced  \r\ndéjà");
    await window.button("Undo").click();
    await window.confirmRestore();
    await window.chat.getByText("Restored behind.txt").waitFor();
    expect(await read("behind.txt")).toBe("\ufeffalpha\r\nspaced  \r\ndéjà");
  });

  test("an edit that the buffer's encoding would garble is refused by name", async () => {
    await setSettings({ ...allowEdits, "files.encoding": "windows1252" });
    await write("legacy.txt", "from a to b\n");
    await typeAtEnd("legacy.txt", "mine");

    await ask("Use an arrow", edit("legacy.txt", " to ", " → "), edit("legacy.txt", " to ", " -> "));
    expect(model.results()[0]).toMatch(/legacy\.txt.+windows1252/);
    expect(await read("legacy.txt")).toBe("from a -> b\nmine");
  });

  test("a file that .editorconfig declares as Windows-1252 keeps its encoding, open or not", async () => {
    await setSettings(allowEdits);
    await write("old/.editorconfig", "[*.txt]\ncharset = windows-1252\n");
    const names = ["old/shut.txt", "old/shown.txt"];
    const bytes = (name: string) => readFile(join(project, name), "latin1");
    for (const name of names) await write(name, Buffer.from("caf\xe9: 2 F\r\n", "latin1"));
    await window.openFile("old/shown.txt");

    await ask("Use euros", ...names.map((name) => edit(name, "café: 2 F", "café: 2 €")));
    await window.card("edit_file", "ok").getByRole("button").first().click();
    await window.screenshot("windows-1252");
    for (const name of names) expect(await bytes(name)).toBe("caf\xe9: 2 \x80\r\n");
  });

  test("an approval opens in the diff editor, is answered there, and Undo takes it back", async () => {
    await write("poem.txt", "roses are red\nviolets are blue\n");
    const answered = script(edit("poem.txt", "red", "green"), edit("poem.txt", "blue", "violet"));
    await window.send("Fix the poem");
    const diff = window.page.locator(".monaco-diff-editor");
    const titleButton = (name: string) =>
      window.page.locator(".editor-actions").getByRole("button", { name });

    await window.button("Open the diff").click();
    await diff.getByText("green").first().waitFor();
    await window.screenshot("diff");
    await titleButton("Refuse this change").click();
    await window.card("edit_file", "refused").waitFor();
    await window.button("Open the diff").click();
    await diff
      .getByText(/are.violet/)
      .first()
      .waitFor();
    await titleButton("Allow this change").click();
    await answered();
    await window.page.locator(".tab").waitFor({ state: "detached" });
    expect(await read("poem.txt")).toBe("roses are red\nviolets are violet\n");

    await window.command("Undo the last turn’s changes");
    await window.confirmRestore();
    await window.chat.getByText("Restored poem.txt").waitFor();
    expect(await read("poem.txt")).toBe("roses are red\nviolets are blue\n");
  });

  test("Undo asks before it discards what the user typed since", async () => {
    await setSettings(allowEdits);
    await write("shared.txt", "one\n");
    await ask("Count on", edit("shared.txt", "one", "two"));
    await typeAtEnd("shared.txt", "three");

    await window.button("Undo").click();
    await window.chat.getByLabel("Include this file").check();
    expect(await window.editor.innerText()).toContain("three");
    await window.confirmRestore();
    await eventually(() => read("shared.txt")).toBe("one\n");
    await eventually(() => window.editor.innerText()).not.toContain("three");
    await window.chat.getByText("Restored shared.txt").waitFor();
    await window.command("Redo the undone changes");
    await window.confirmRestore();
    await window.chat.getByText("Redid shared.txt").waitFor();
    expect(await read("shared.txt")).toBe("two\nthree");
  });

  test("a turn's changes open in the multi-file diff, and one file is restored by itself", async () => {
    await setSettings({ "myaiRelay.permissions.allow": ["edit_file", "run_command"] });
    for (const name of ["edited", "old", "gone"]) await write(`review/${name}.txt`, `${name} text\n`);
    const command = "cd review; mv old.txt new.txt; rm gone.txt; echo fresh words > made.txt";
    await ask("Tidy up", edit("review/edited.txt", "text", "prose"), call("run_command", { command }));

    await window.button("Review").click();
    const diffs = window.page.locator(".multiDiffEditor");
    for (const text of [/edited.prose/, /gone.text/, /fresh.words/])
      await diffs.getByText(text).first().waitFor();
    await window.chat.locator(".change-review .fold-summary", { hasText: "gone.txt" }).click();
    await window.screenshot("review");
    await window.button("Undo this file").click();
    await window.confirmRestore();
    await window.button("Redo this file").waitFor();
    expect([await read("review/gone.txt"), await read("review/edited.txt")]).toEqual([
      "gone text\n",
      "edited prose\n",
    ]);
    await window.button("Close").click();

    const answered = script();
    await window.button("Retry").click();
    await window.chat.getByText("Restore the files before you retry?").waitFor();
    await window.screenshot("retry");
    await window.confirmRestore();
    await answered();
    expect([await read("review/old.txt"), await read("review/edited.txt")]).toEqual([
      "old text\n",
      "edited text\n",
    ]);
  });

  test("the errors that an edit brings go back to the model, and older ones do not", async () => {
    await setSettings(allowEdits);
    await write("look.css", "a { color: red; }\nb { color }\n");
    await write("closed.css", "a { color: red; }\nb { color }\n");
    await window.openFile("look.css");
    await window.page.locator(".squiggly-error").first().waitFor();
    await ask("Restyle", ...["look.css", "closed.css"].map((path) => edit(path, "red;", "rgb(1, 2;")));
    const news = model
      .results()
      .map((result) => [result.includes(") expected"), result.includes("colon expected")]);
    expect(news).toEqual([
      [true, false],
      [true, false],
    ]);
    await window.page.locator(".tab.active", { hasText: "look.css" }).waitFor();
  });

  test("a file that nothing checks gets no tab", async () => {
    await setSettings(allowEdits);
    await write("unchecked.lua", "x = 1\n");
    await ask("Count on", edit("unchecked.lua", "1", "2"));
    expect(await read("unchecked.lua")).toBe("x = 2\n");
    expect(await window.page.locator(".tab").count()).toBe(0);
  });

  test("each parser loads from the VSIX, and reports the syntax error that an edit brings", async () => {
    await setSettings(allowEdits);
    const files = { "a.py": "x = [1]\n", "a.toml": "x = [1]\n", "a.yaml": "x: [1]\n", "a.json": "[1]\n" };
    for (const [name, text] of Object.entries(files)) await write(`syntax/${name}`, text);
    await ask("Count on", ...Object.keys(files).map((name) => edit(`syntax/${name}`, "[1]", "[1, 2")));
    await window.card("edit_file", "ok").getByRole("button").first().click();
    await window.screenshot("syntax");
    expect(model.results()).toEqual(
      Object.keys(files).map(() => expect.stringContaining("Syntax error at line 1")),
    );
  });

  test("the model opens a file, sees the selection, and searches with VS Code's ripgrep", async () => {
    await write("seen.txt", "first line\nsecond line\nthird line\n");
    await ask("Show me", call("open_file", { path: "seen.txt", line: 2 }));
    await window.page.locator(".statusbar").getByText("Ln 2, Col 1").waitFor();
    await window.run("View: Focus Active Editor Group");
    await window.page.locator(".editor-instance .monaco-editor.focused").waitFor();
    await window.press("Shift+End");
    await window.page.locator(".statusbar").getByText("11 selected").waitFor();

    await ask("What do I see?", call("get_active_editor"), call("grep", { pattern: "thir[[:alpha:]] line" }));
    const [, active, found] = model.results();
    expect(active).toMatch(/seen\.txt[\s\S]+second line/);
    expect(found).toMatch(/seen\.txt[\s\S]+third line/);
  });
});
