// What the page shows of other devices, and what it is not sent.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { makeLink } from "../support/link.ts";
import { call, startModel } from "../support/model.ts";
import { desktop, launchChromium, PhonePage, phone } from "../support/page.ts";
import { dist, startHost } from "../support/programs.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

test("a secret, a guest, a missed pairing, a revocation and a transfer, as the page shows them", async () => {
  const refusal = { error: { status: 500, message: "out of memory" } };
  const model = await startModel([call("read_file", { path: ".env" }), "It sets one key.", refusal]);
  const host = await startHost({ model });
  const laptop = await startLaptop(await host.pair(), { ".env": "KEY=hunter2\n" });
  const { approvals } = laptop.workspace;
  await laptop.chat.dispatch({ type: "send", text: "What is in the env file?" });
  await eventually(() => approvals.pending.value).toHaveLength(1);
  approvals.answer(approvals.pending.value[0].call, { choice: "once" });
  await laptop.chat.settled();
  expect(model.results()[0]).toContain("hunter2");

  const mobile = await PhonePage.pair(browser, (await laptop.link.request("invite", {})).link);
  await mobile.openConversation("What is in the env file?");
  await mobile.card("read_file", "ok").locator(".fold-summary").click();
  await mobile.waitForText("only the device that read it");
  expect(await mobile.page.content()).not.toContain("hunter2");
  await mobile.page.goto("about:blank");

  const guestLink = (await host.run("pair", "--guest")).stdout.trim();
  const guest = await PhonePage.pair(browser, guestLink, { ...phone, locale: "fr-FR" });
  await guest.send("Bonjour");
  await guest.waitForText("Le serveur manque de mémoire pour ce modèle (out of memory)");
  const history = await guest.showHistory();
  await eventually(() => history.locator(".entry-open").allInnerTexts()).toEqual([
    expect.stringContaining("Bonjour"),
  ]);
  await mobile.page.goto(`${host.url}/router.html`);
  await mobile.waitForText("was paired, a guest, invited by the host");
  await mobile.screenshot("page-390-missed-pairing");

  execFileSync(dist("myai-relay"), ["console", "--state-dir", host.stateDir], { env: { PATH: "" } });
  const admin = await PhonePage.pair(
    browser,
    pathToFileURL(join(host.stateDir, "console.html")).href,
    desktop,
  );
  const revoke = admin.page
    .locator(".rows li", { hasText: /^Laptop/ })
    .getByRole("button", { name: "Revoke" });
  await revoke.click();
  await admin.waitForText(/Laptop will be cut off.*the devices that it invited: .*Chrome/);
  await admin.screenshot("page-1440-revoke");
  await revoke.click();
  await mobile.waitForText("revoked");

  const again = makeLink("Laptop");
  await again.pair(await host.pair());
  await admin.button(/^Give them to Laptop/).waitFor();
  await admin.screenshot("page-1440-transfer");
  expect(await admin.accessibilityFaults()).toEqual([]);
  await admin.button(/^Give them to Laptop/).click();
  await admin.button(/^Give them to Laptop/).waitFor({ state: "detached" });
  const [, { id }] = await host.json("devices");
  expect(await again.request("conversations.list", {})).toContainEqual(
    expect.objectContaining({ owner: id }),
  );
  expect([...mobile.problems, ...guest.problems, ...admin.problems]).toEqual([]);
});
