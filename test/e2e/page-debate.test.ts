// For / Against in real Chromium, on a phone's screen and on a wide one.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { heldText } from "../support/held-text.ts";
import { openSidebar, startLaptop } from "../support/laptop.ts";
import { type Step, startModel } from "../support/model.ts";
import { desktop, launchChromium, PhonePage, phone } from "../support/page.ts";
import { startHost } from "../support/programs.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

const postgres =
  "**Postgres grows with you.**\n- Many writers at once\n- Rich types and indexes\n- Replication is built in";
const sqlite =
  "**SQLite has nothing to run.**\n- One file to back up\n- No network hop\n- Tests start at once";

async function start(steps: Step[]) {
  const model = await startModel(steps, { models: ["scripted:latest", "critic:7b"] });
  const host = await startHost({ model, config: '[debate]\nagainst = "critic:7b"\n' });
  return { model, host };
}

const side = ({ page }: PhonePage, name: string) => page.locator(`.side[data-side="${name}"]`).last();

test.each([
  [390, phone],
  [1440, desktop],
])("at %i px, For is readable while Against waits", async (width, screen) => {
  const argument = heldText(postgres, "");
  const { model, host } = await start([argument.step, { text: sqlite, doneReason: "length" }, "NO_SIDES"]);
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await PhonePage.pair(browser, await host.pair(), { ...screen, permissions });
  await page.button("Debate").click();
  await page.composer.fill("Postgres or SQLite?");
  await page.button("Send").click();
  await side(page, "for").getByText("Replication is built in").waitFor();
  expect(await side(page, "against").textContent()).toBe("AgainstWaiting for its turn");
  await page.screenshot(`page-${width}-debate-waiting`);

  argument.release();
  await page.waitForIdle();
  await page.button("Copy").click();
  expect(await page.page.locator(".side-head").allTextContents()).toEqual([
    "Forscripted:latest",
    "Againstcritic:7bCut short",
  ]);
  const [first, second] = [await side(page, "for").boundingBox(), await side(page, "against").boundingBox()];
  expect([first?.x === second?.x, first?.y === second?.y]).toEqual([width === 390, width === 1440]);
  await eventually(page.clipboard).toBe(
    `# Postgres or SQLite?\n\n## For (scripted:latest)\n\n${postgres}\n\n## Against (critic:7b)\n\n${sqlite}\n\n*Cut short*\n`,
  );
  expect(JSON.stringify(model.requests[1])).not.toContain("grows with you");

  expect(await page.button("Debate").getAttribute("aria-pressed")).toBe("false");
  await page.button("Debate").click();
  await page.composer.fill("What is 2 + 2?");
  await page.button("Send").click();
  await page.waitForText("no sides to argue");
  await page.waitForIdle();
  expect(await page.page.locator(".debate").count()).toBe(1);
  expect(model.requests).toHaveLength(3);
  await page.screenshot(`page-${width}-debate`);
  expect([...(await page.accessibilityFaults()), ...page.problems]).toEqual([]);
});

test("a failed side has its own Retry, and only a whole debate is saved", async () => {
  const failure = { error: { status: 400, message: "out of memory" } };
  const { model, host } = await start([postgres, failure, { text: sqlite, doneReason: "length" }]);
  const laptop = await startLaptop(await host.pair());
  const sidebar = await openSidebar(browser, laptop.chat, { colorScheme: "dark" });
  await sidebar.send("/debate Postgres or SQLite?");
  await sidebar.button("Save to workspace").click();
  await sidebar.waitForText("Half a debate");
  expect(await side(sidebar, "against").textContent()).toContain("out of memory");
  expect(await readdir(laptop.folder)).toEqual(["README.md"]);
  await sidebar.screenshot("page-390-debate-failed");

  await sidebar.button("Retry").click();
  await side(sidebar, "against").getByText("Cut short").waitFor();
  await sidebar.waitForIdle();
  expect(model.requests.map((request) => request.model)).toEqual([
    "scripted:latest",
    "critic:7b",
    "critic:7b",
  ]);
  await sidebar.button("Save to workspace").click();
  await sidebar.waitForText("Saved to debates/");
  const [name = ""] = await readdir(join(laptop.folder, "debates"));
  const saved = await readFile(join(laptop.folder, "debates", name), "utf8");
  expect(saved).toContain(postgres);
  expect(saved).toContain(`${sqlite}\n\n*Cut short*`);
});

test("a French phone has the debate in French", async () => {
  const { host } = await start([postgres, sqlite]);
  const page = await PhonePage.pair(browser, await host.pair(), { ...phone, locale: "fr-FR" });
  await page.composer.fill("/debate Postgres ou SQLite ?");
  await page.button("Envoyer").click();
  await page.button("Copier").waitFor();
  expect(await page.page.locator(".side-head strong").allTextContents()).toEqual(["Pour", "Contre"]);
});
