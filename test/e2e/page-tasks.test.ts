// A phone runs tasks on a real worker, from their start to their merge.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { call, startModel } from "../support/model.ts";
import { launchChromium, narrowDarkFrench, PhonePage } from "../support/page.ts";
import { dist, startHost } from "../support/programs.ts";
import { git, makeRepository, startWorker, writeFiles } from "../support/worker.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

const write = (path: string, content: string) => call("write_file", { path, content });

test("a phone starts, steers, approves, reviews, merges and discards tasks, and the console shows their worker", async () => {
  const model = await startModel([write("tax.js", "export const vat = 0.2;\n"), "La TVA est là."]);
  const host = await startHost({ model });
  const screen = await PhonePage.pair(browser, await host.pair(), narrowDarkFrench);
  const { page } = screen;
  const [{ id }] = await host.json("devices");
  const shop = await makeRepository({ "README.md": "# Shop\n" });
  await startWorker(host, ["--share", id, "--check", "test -f tax.js", shop]);
  const begin = async (text: string) => {
    await (await screen.showHistory()).getByText("Nouvelle tâche dans shop").click();
    await screen.waitForText("Décrivez une tâche pour shop.");
    await screen.send(text);
  };
  const inState = (state: string) => page.locator(`.task-bar[data-task="${state}"]`).waitFor();
  const look = async (name: string) => {
    await screen.screenshot(`page-320-task-${name}`);
    expect(await screen.accessibilityFaults()).toEqual([]);
  };

  await begin("La TVA");
  await inState("needs_you");
  await screen.send("À vingt pour cent");
  await page.locator(".user", { hasText: "À vingt pour cent" }).waitFor();
  await screen.screenshot("page-320-task-approval");
  await screen.button("Autoriser une fois").click();
  await inState("ready");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("À vingt pour cent");
  await look("ready");

  await begin("Sans réponse");
  await inState("failed");
  model.steps.push(write("other.js", "1\n"));
  await begin("Une autre");
  await inState("needs_you");
  const history = await screen.showHistory();
  await eventually(() => history.locator("h2, .entry-open > :first-child").allTextContents()).toEqual(
    [
      ["Vous attend", "Une autre"],
      ["Prête", "La TVA"],
      ["Échouée", "Sans réponse"],
    ].flat(),
  );
  await look("list");

  await screen.openConversation("La TVA");
  await page.locator(".task-bar").getByRole("button", { name: "Examiner" }).click();
  const review = page.locator(".change-review");
  await review.locator(".diff-added", { hasText: "vat = 0.2" }).waitFor();
  expect(await review.locator(".check").textContent()).toBe("Vérification réussie test -f tax.js");
  await writeFiles(shop, { "README.md": "# Mine\n" });
  await screen.button("Fusionner dans main").click();
  await review.getByRole("alert").filter({ hasText: "modifications non validées (README.md)" }).waitFor();
  await look("review");
  git(shop, "checkout", "README.md");
  await screen.button("Fusionner dans main").click();
  await inState("merged");
  await review.waitFor({ state: "detached" });
  expect(await readFile(join(shop, "tax.js"), "utf8")).toBe("export const vat = 0.2;\n");
  expect([await screen.composer.isVisible(), await page.locator(".notice").count()]).toEqual([false, 0]);
  await screen.screenshot("page-320-task-merged");

  await screen.openConversation("Sans réponse");
  await page.locator(".task-bar").getByRole("button", { name: "Examiner" }).click();
  await screen.button("Abandonner").click();
  await screen.screenshot("page-320-task-discard");
  await page.locator(".confirm").getByRole("button", { name: "Abandonner" }).click();
  await inState("discarded");
  expect(screen.problems).toEqual([]);

  execFileSync(dist("myai-relay"), ["console", "--state-dir", host.stateDir], { env: { PATH: "" } });
  const admin = await PhonePage.pair(
    browser,
    pathToFileURL(join(host.stateDir, "console.html")).href,
    narrowDarkFrench,
  );
  const workers = admin.page.getByRole("region", { name: "Exécutants" });
  await eventually(() => workers.textContent()).toMatch(
    /home.*En ligne · tâches en cours\s: 1.*shop.*Au service de Linux/,
  );
  await workers.scrollIntoViewIfNeeded();
  await admin.screenshot("page-320-task-console");
});
