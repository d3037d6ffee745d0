import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../support/cleanup.ts";
import { call, type Step } from "../../support/model.ts";
import type { Window } from "../../support/vscode.ts";
import { code, host, model, project, scenarios, script, setSettings } from "./stage.ts";

async function openAnother(path?: string): Promise<Window> {
  const other = await code.openWindow(path);
  onTestFinished(() => other.page.close());
  await other.shows("Connected");
  return other;
}

async function askAnew(where: Window, ...steps: Step[]): Promise<void> {
  const answered = script(...steps);
  await where.newChat();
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

  test("a workspace's folder that is not on this machine leaves the others their tools", async () => {
    const folders = [{ path: "here" }, { path: "never cloned" }];
    const root = await tempDir({
      "here/a.txt": "in here\n",
      "some.code-workspace": JSON.stringify({ folders }),
    });
    const other = await openAnother(join(root, "some.code-workspace"));
    await askAnew(other, call("read_file", { path: "a.txt" }));
    expect(model.results()[0]).toContain("in here");
  });

  test("one in French has French commands, status and chat", async () => {
    const other = await code.openFrenchWindow(await tempDir({ "été.txt": "un\n" }));
    onTestFinished(() => other.page.context().close());
    await other.shows("Non associé");
    await other.command("Ouvrir le chat");
    await other.button("Coller la chaîne de connexion…").click();
    await other.enter("bonjour");
    await other.quickInput.getByText("Ce n’est pas une chaîne de connexion").waitFor();
    await other.enter(await host.pair());
    await other.shows("Connecté");

    const answered = script(
      call("edit_file", { path: "été.txt", old_string: "un", new_string: "deux" }),
      call("read_file", { path: join(project, "ailleurs.txt") }),
    );
    await other.send("Compte jusqu’à deux");
    await other.button("Ouvrir le diff").click();
    await other.page.locator(".tab", { hasText: "été.txt (modification proposée)" }).waitFor();
    await other.screenshot("french");
    await other.page.getByRole("button", { name: "Autoriser cette modification" }).click();
    await other.modal.waitFor();
    await other.screenshot("french-modal");
    await other.modal.getByRole("button", { name: "Refuser", exact: true }).click();
    await answered(other);
    await other.screenshot("french-done");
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
