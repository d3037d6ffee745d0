// What the user has typed or attached outlasts a reload, and a refusal.

import { maxAttachmentBytes, maxMessageBytes } from "@myai-relay/client/link/protocol.gen.ts";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { prose } from "../support/large-inputs.ts";
import { startModel } from "../support/model.ts";
import { launchChromium, PhonePage } from "../support/page.ts";
import { startHostBehindProxies } from "../support/programs.ts";
import type { FaultProxy } from "../support/proxy.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

async function start() {
  const model = await startModel();
  model.otherwise = "Seen.";
  const { host, proxies } = await startHostBehindProxies({ model });
  const screen = await PhonePage.pair(browser, await host.pair());
  await screen.waitUntilCached();
  return { model, proxy: proxies[0] as FaultProxy, screen };
}

function pick({ page }: PhonePage, name: string, buffer: Buffer): Promise<void> {
  return page.locator(".composer input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer });
}

const chips = ({ page }: PhonePage) => page.locator(".composer .chip").allTextContents();

const keptFiles = (screen: PhonePage) => screen.storedKeys("myai-relay", "files");

test("files outlast a reload, in the composer and on a message that waits, and go once sent", async () => {
  const { model, proxy, screen } = await start();
  proxy.arrivals = "refuse";
  proxy.cut();
  const reload = async () => {
    await eventually(() => keptFiles(screen)).not.toEqual([]);
    await screen.page.reload();
  };
  await pick(screen, "mes notes é.txt", Buffer.from("café crème"));
  await screen.waitForText("mes notes é.txt");
  await screen.send("Read this");
  await screen.waitForText("it will be sent when the link is back");
  await reload();
  await screen.button("Edit").click();
  await eventually(() => screen.composer.inputValue()).toBe("Read this");
  await eventually(() => chips(screen)).toEqual(["mes notes é.txt"]);
  await reload();
  await eventually(() => chips(screen)).toEqual(["mes notes é.txt"]);
  await screen.composer.press("Enter");
  await screen.waitForText("it will be sent when the link is back");
  await reload();

  proxy.arrivals = "pass";
  await screen.waitForAnswer("Seen.");
  expect(model.requests.map(({ messages }) => messages.at(-1)?.content)).toEqual([
    expect.stringContaining("café crème"),
  ]);
  await eventually(() => keptFiles(screen)).toEqual([]);
  expect(screen.problems).toEqual([]);
});

test("the last keystroke before a reload is kept", async () => {
  const { screen } = await start();
  await screen.page.clock.install();
  // The clock runs until it is paused, and cannot go back.
  await screen.page.clock.pauseAt(Date.now() + 3_600_000);
  await screen.composer.pressSequentially("Not yet saved");
  await screen.page.reload();
  await screen.page.clock.resume();
  expect(await screen.composer.inputValue()).toBe("Not yet saved");
});

test("a message or a file over its limit is refused by name, without a link, and the text is kept", async () => {
  const { model, proxy, screen } = await start();
  proxy.arrivals = "refuse";
  proxy.cut();
  const text = "é".repeat(maxMessageBytes / 2).replace(/é{80}/g, "$&\n");
  await screen.composer.evaluate((area: HTMLTextAreaElement, value) => {
    area.value = value;
    area.dispatchEvent(new Event("input"));
  }, text);
  await screen.button("Send").click();
  await screen.waitForText("larger than the limit of 1 MiB");
  await pick(screen, "huge.log", Buffer.alloc(maxAttachmentBytes + 1, "a"));
  await screen.waitForText("huge.log is over the limit of 25 MiB");
  expect((await screen.composer.inputValue()) === text).toBe(true);
  expect(await chips(screen)).toEqual([]);
  await screen.screenshot("page-390-over-limit");
  expect(model.requests).toEqual([]);
});

test("a very long paste is attached and searched, unless the user wants it as text", async () => {
  const { model, screen } = await start();
  const text = prose(300_000);
  await screen.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await screen.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await screen.composer.press("Control+v");
  await screen.button("Paste as text").click();
  await eventually(async () => (await screen.composer.inputValue()) === text).toBe(true);
  expect(await chips(screen)).toEqual([]);

  await screen.composer.fill("What is on Line 2024?");
  await screen.composer.press("Control+v");
  await eventually(() => chips(screen)).toEqual(["Pasted text.txt"]);
  await screen.screenshot("page-390-long-paste");
  await screen.composer.press("Enter");
  await screen.waitForAnswer("Seen.");
  expect(JSON.stringify(model.requests)).toContain("Line 2024: the cart");
});
