import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../../support/model.ts";
import {
  ask,
  connectDirectly,
  eventually,
  lastPrompt,
  model,
  project,
  proxy,
  scenarios,
  window,
  write,
} from "./stage.ts";

async function search(query: string): Promise<string | undefined> {
  await ask("Search", call("search_codebase", { query }));
  return model.results().at(-1);
}

scenarios("@codebase", () => {
  test("a folder attached from the Explorer answers a question, and stays current", async () => {
    await cp(join(import.meta.dirname, "../../../tunnels"), join(project, "tunnels"), { recursive: true });
    await window.command("Re-index @codebase folder");
    await window.notification("No folder is attached").waitFor();
    await window.run("View: Show Explorer");
    await window.page.getByRole("treeitem", { name: "tunnels" }).click({ button: "right" });
    await window.chooseFromMenu("Attach folder as @codebase");
    await window.notification("@codebase is up to date").waitFor();
    await window.clearNotifications();

    await ask("Where is the checksum of the cloudflared download verified?");
    expect(lastPrompt()).toMatch(/tunnels\/download\.go[\s\S]+sha256/);
    await window.chat
      .locator(".sources")
      .getByText(/^tunnels\/download\.go:/)
      .first()
      .click();
    await window.page.locator(".tab.active", { hasText: "download.go" }).waitFor();
    await window.screenshot("codebase");

    await write("tunnels/zoo.txt", "A quokka guards the gate.\n");
    await eventually(() => search("quokka")).toContain("tunnels/zoo.txt");
    await rm(join(project, "tunnels/zoo.txt"));
    await eventually(() => search("quokka")).not.toContain("tunnels/zoo.txt");

    await window.command("Re-index @codebase folder");
    await window.notification("@codebase is up to date").waitFor();
    await window.clearNotifications();
    await window.button("Remove @tunnels").click();
    await window.chat.locator(".chip.lasting").waitFor({ state: "detached" });
  });

  test("attaching shows its progress, and can be cancelled", async () => {
    await write("big/words.txt", "many words to send\n".repeat(50_000));
    await connectDirectly();
    proxy.bytesPerSecond = 20_000;
    onTestFinished(async () => {
      proxy.bytesPerSecond = Number.POSITIVE_INFINITY;
      proxy.cut();
      await rm(join(project, "big"), { recursive: true });
    });

    await window.command("Attach folder as @codebase");
    await window.pick("my shop");
    const progress = window.notification(/Indexing \d+ of \d+/);
    await progress.waitFor();
    await window.screenshot("indexing");
    await progress.getByRole("button", { name: "Cancel" }).click();
    proxy.bytesPerSecond = Number.POSITIVE_INFINITY;
    proxy.cut();
    await window.chat.locator(".composer .chip").first().waitFor({ state: "detached" });
    expect(await window.notification("@codebase").count()).toBe(0);
  });
});
