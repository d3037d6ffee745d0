import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../support/cleanup.ts";
import { call, type Step } from "../../support/model.ts";
import type { Window } from "../../support/vscode.ts";
import { code, model, scenarios, script, setSettings } from "./stage.ts";

async function openAnother(path?: string): Promise<Window> {
  const other = await code.openWindow(path);
  onTestFinished(() => other.page.close());
  await other.shows("Connected");
  return other;
}

async function askAnew(where: Window, ...steps: Step[]): Promise<void> {
  const answered = script(...steps);
  await where.command("New chat");
  await where.chat.getByText("How can I help?").waitFor();
  await where.send("Hello");
  await answered(where);
}

const offeredTools = () => model.requests.at(-1)?.tools?.map((tool) => tool.function.name) ?? [];

scenarios("other windows", () => {
  test("one without a folder shares the pairing, and is a plain chat", async () => {
    const other = await openAnother();
    await askAnew(other);
    expect(offeredTools()).not.toContain("read_file");
  });

  test("one in French has French commands, status and chat", async () => {
    const other = await code.openFrenchWindow();
    onTestFinished(() => other.page.context().close());
    await other.shows("Non associé");
    await other.command("Ouvrir le chat");
    await other.button("Coller la chaîne de connexion…").click();
    await other.enter("bonjour");
    await other.quickInput.getByText("Ce n’est pas une chaîne de connexion").waitFor();
    await other.screenshot("french");
  });

  test("tools come with trust, and follow the workspace's folders", async () => {
    const root = await tempDir({ "one/a.txt": "in one\n", "two/b.txt": "in two\n" });
    const file = join(root, "both.code-workspace");
    const setFolders = (...paths: string[]) =>
      writeFile(file, JSON.stringify({ folders: paths.map((path) => ({ path })) }));
    await setFolders("one");
    await setSettings({
      "security.workspace.trust.enabled": true,
      "security.workspace.trust.startupPrompt": "never",
    });
    const other = await openAnother(file);
    await other.command("Open chat");
    await other.chat.getByText("The tools are off in Restricted Mode").waitFor();
    await other.screenshot("restricted");
    await askAnew(other);
    expect(offeredTools()).not.toContain("read_file");

    await setFolders("one", "two");
    await other.page.getByRole("treeitem", { name: "b.txt" }).waitFor();
    await other.run("Workspaces: Manage Workspace Trust");
    await other.page
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await other.chat.getByRole("button", { name: "Continue on phone" }).waitFor();
    await other.page.getByText("You trust this workspace").click();
    await other.press("Escape");
    const peek = call("read_file", { path: join(root, "two/b.txt") });
    await askAnew(other, peek);
    expect(model.results()[0]).toContain("in two");

    await setFolders("one");
    await other.page.getByRole("treeitem", { name: "b.txt" }).waitFor({ state: "detached" });
    const answered = script(peek);
    await other.send("Again");
    await other.modal.getByRole("button", { name: "Refuse", exact: true }).click();
    await answered(other);
  });
});
