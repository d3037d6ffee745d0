// The chat in the phone page, against the real host and a scripted model.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp, defer } from "../support/cleanup.ts";
import { ask, pairPhone } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { heldText } from "../support/held-text.ts";
import { type ModelOptions, type Step, startModel } from "../support/model.ts";
import { desktop, launchChromium, PhonePage, phone } from "../support/page.ts";
import { startHost } from "../support/programs.ts";
import { startProxy } from "../support/proxy.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

async function start(steps: Step[], screen = phone, modelOptions?: ModelOptions) {
  const model = await startModel(steps, modelOptions);
  const proxy = await startProxy();
  const host = await startHost({ model, args: ["--advertise", proxy.url] });
  proxy.target = host.port;
  return { model, proxy, host, screen: await PhonePage.pair(browser, await host.pair(), screen) };
}

const richAnswer = `The bug is in \`total()\`: **reduce** has no start value &mdash; see [MDN](https://developer.mozilla.org) and notes.md.

## The fix

\`\`\`ts
// An empty cart costs nothing.
export const total = (items: Item[]) => items.reduce((sum, { price }) => sum + price, 0);
\`\`\`

| Cart | Before | After |
|---|--:|--:|
| Empty | throws | 0 |

1. Start from zero
2. Run the tests`;

test("a conversation is live on a phone and a desktop at once, in both themes and languages", async () => {
  const { host, screen } = await start([
    { thinking: "An empty array has no first item.", text: richAnswer },
    "Avec plaisir.",
  ]);
  expect(await screen.accessibilityFaults()).toEqual([]);
  await screen.screenshot("page-390-empty");
  await screen.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await screen.send("Why does my cart total throw?");
  await screen.waitForAnswer("Run the tests");
  await screen.page.locator(".hljs-keyword").first().waitFor();
  expect(await screen.answers.locator("a").allTextContents()).toEqual(["MDN"]);
  expect(await screen.answers.textContent()).toContain("value — see");
  expect(await screen.page.locator(".answer-facts").textContent()).toMatch(
    /scripted:latest · \d{1,3}(,\d{3})* tokens\/s/,
  );
  expect(await screen.page.getByText("no first item").count()).toBe(0);
  await screen.button("Thinking").click();
  await screen.waitForText("no first item");
  await screen.page.locator(".code").getByRole("button", { name: "Copy" }).click();
  await eventually(screen.clipboard).toMatch(/^\/\/ An empty cart.*price, 0\);$/s);
  expect(await screen.page.locator(".messages").evaluate((box) => box.scrollWidth)).toBe(390);

  const wide = await PhonePage.pair(browser, await host.pair(), {
    ...desktop,
    colorScheme: "dark",
    locale: "fr-CA",
  });
  await wide.openConversation("cart total");
  await wide.send("Merci !");
  for (const [name, each] of Object.entries({ "390-light": screen, "1440-dark-fr": wide })) {
    await each.waitForAnswer("Avec plaisir.");
    await each.screenshot(`page-${name}`);
    expect(await each.accessibilityFaults()).toEqual([]);
    expect(each.problems).toEqual([]);
  }
  await wide.waitForText("Nouvelle conversation");
});

test("a model's images, HTML and script links stay text, and load nothing", async () => {
  let requests = 0;
  const counter = createServer((_, response) => response.end(`${++requests}`));
  await once(counter.listen(0, "127.0.0.1"), "listening");
  defer(() => counter.close().closeAllConnections());
  const url = `http://127.0.0.1:${(counter.address() as AddressInfo).port}/`;
  const text = `![x](${url}?d=1) ![y][r] <img src="${url}"> <b>bold</b> [a](javascript:void(0)) [b](command:x) &notes; End\n\n[r]: ${url}?d=2`;
  const { screen } = await start([text]);
  await screen.send("<i>mine</i>");
  await screen.waitForAnswer("End");
  const shown = await screen.answers.textContent();
  for (const part of [`[x: ${url}?d=1]`, `[y: ${url}?d=2]`, "<img src=", "<b>bold</b>", "&notes;"])
    expect(shown).toContain(part);
  expect(await screen.page.locator(".messages").locator("img, b, i, a:not([href^=http])").count()).toBe(0);
  expect(requests).toBe(0);
  expect(screen.problems).toEqual([]);
});

test("Enter sends, but not while it confirms an input method's candidate", async () => {
  const { model, screen } = await start(["はい"]);
  await screen.composer.fill("日本語");
  await screen.composer.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await screen.composer.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  await screen.composer.press("Shift+Enter");
  await screen.composer.pressSequentially("ok");
  await screen.composer.press("Enter");
  await screen.waitForAnswer("はい");
  expect(model.requests.map(({ messages }) => messages.at(-1)?.content)).toEqual(["日本語\nok"]);
});

test("the composer stays above an on-screen keyboard, whose Enter breaks the line", async () => {
  const { screen } = await start([]);
  await screen.send("/help");
  await screen.waitForText("List the commands");
  await screen.composer.fill("one");
  await screen.page.evaluate(() => {
    Object.defineProperty(visualViewport, "height", { value: 500 });
    visualViewport?.dispatchEvent(new Event("resize"));
  });
  const box = await screen.button("Send").boundingBox();
  expect(box && box.y + box.height).toBeLessThan(500);
  await screen.composer.press("Enter");
  expect(await screen.composer.inputValue()).toBe("one\n");
});

test("offline mid-answer: the page says so, a message waits, and all arrives once", async () => {
  const answer = heldText("First half, ", "second half.");
  const { model, proxy, screen } = await start([answer.step, "Got it."]);
  await screen.waitUntilCached();
  await screen.send("Go");
  await screen.waitForText("First half,");
  proxy.arrivals = "refuse";
  proxy.stall();
  await screen.waitForLink("offline");
  answer.release();
  await screen.send("Typed offline");
  await screen.waitForText("it will be sent when the link is back");
  await screen.composer.fill("A draft");
  await screen.screenshot("page-390-offline");
  expect(await screen.accessibilityFaults()).toEqual([]);

  await eventually(() => screen.page.evaluate(() => JSON.stringify(localStorage))).toContain("A draft");
  await screen.page.reload();
  await screen.waitForText("Typed offline");
  proxy.arrivals = "pass";
  await screen.waitForAnswer("Got it.");
  expect(await screen.page.locator(".bubble, .markdown").allTextContents()).toEqual([
    "Go",
    "First half, second half.",
    "Typed offline",
    "Got it.",
  ]);
  expect(await screen.composer.inputValue()).toBe("A draft");
  expect(model.requests).toHaveLength(2);
});

test("a fast answer ends whole, in view", async () => {
  const tokens = Array.from({ length: 2000 }, (_, index) => `w${index} `);
  const { screen } = await start([{ text: tokens }]);
  await screen.send("Go");
  await screen.waitForAnswer("w1999");
  expect(await screen.answers.textContent()).toBe(tokens.join("").trim());
  await eventually(() =>
    screen.page.locator(".messages").evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight),
  ).toBeLessThan(2);
});

test("a long code block is whole on screen, and in a selection", async () => {
  const code = Array.from({ length: 3000 }, (_, line) =>
    line % 7 ? `const total${line} = ${line};` : "",
  ).join("\n");
  const { screen } = await start([{ text: ["```ts\n// Totals\n", code, "\n```"] }]);
  await screen.send("Go");
  await screen.waitForAnswer("total2999");
  const height = () => screen.page.locator(".code").evaluate((block) => block.clientHeight);
  const reserved = await height();
  const selected = await screen.page.locator(".code code").evaluate((element) => {
    getSelection()?.selectAllChildren(element);
    return String(getSelection());
  });
  expect(selected.trimEnd()).toBe(`// Totals\n${code}`);
  // What is selected is laid out, so the height is now the real one.
  expect((await height()) / reserved).toBeCloseTo(1);
});

test("Stop, Continue, Cut short, Retry, editing, the model picker and export", async () => {
  const steps = [
    heldText("Endless", "").step,
    { text: "Long", doneReason: "length" as const },
    "Rest.",
    "Again.",
    "Edited.",
  ];
  const { model, screen } = await start(steps, desktop, { models: ["one:latest", "two:latest"] });
  await screen.send("Go");
  await screen.waitForText("Endless");
  await screen.button("Stop").click();
  await eventually(() => model.cancelled).toBe(1);
  await screen.button("Continue").click();
  await screen.waitForText("Cut short");
  await screen.screenshot("page-1440-cut-short");
  await screen.button("Continue").click();
  await screen.waitForAnswer("Rest.");

  await screen.page.getByLabel("Model").selectOption("two:latest");
  await screen.waitForText("Switched to two:latest");
  await screen.button("Retry").click();
  await screen.waitForAnswer("Again.");
  expect(await screen.answers.allTextContents()).toEqual(["Again."]);
  expect(model.requests.at(-1)?.model).toBe("two:latest");

  await screen.button("Edit and resend").click();
  await screen.page.getByRole("textbox", { name: "Edit and resend" }).fill("Go on");
  await screen.page.keyboard.press("Enter");
  await screen.waitForAnswer("Edited.");
  const download = screen.page.waitForEvent("download");
  await screen.send("/exp");
  expect(await readFile(await (await download).path(), "utf8")).toContain(
    "## You\n\nGo on\n\n## Assistant\n\nEdited.\n",
  );
});

test("conversations are renamed and deleted, and a long one shows its past on scrolling up", async () => {
  const { model, host, proxy, screen } = await start([]);
  const turns = 25;
  model.otherwise = () => ({ text: `Answer ${model.requests.length}.` });
  const writer = await pairPhone(host);
  for (let turn = 1; turn <= turns; turn++) await ask(writer.chat, `Question ${turn}`);
  await screen.openConversation("Question 1");
  await screen.waitForAnswer(`Answer ${turns}.`);
  expect(await screen.answers.count()).toBe(10);
  // The device's own copy, which shows first after a reload, is drawn by pages too.
  await screen.waitUntilCached();
  await eventually(() => screen.storedKeys("myai-relay-copies", "conversations")).toHaveLength(1);
  proxy.arrivals = "refuse";
  await screen.page.reload();
  await screen.waitForAnswer(`Answer ${turns}.`);
  expect(await screen.answers.count()).toBe(10);
  proxy.arrivals = "pass";
  await screen.waitForLink("connected");
  await eventually(async () => {
    await screen.page.locator(".messages").evaluate((box) => box.scrollTo(0, 0));
    return screen.answers.count();
  }).toBe(turns);
  await screen.button("Go to the latest message").click();

  await screen.page.reload();
  await screen.showHistory();
  await screen.page.getByRole("searchbox").fill("answer 3");
  await screen.page.locator(".excerpt", { hasText: "Answer 3." }).click();
  const topmost = () =>
    screen.page.locator(".messages").evaluate((box) => {
      const { left, top } = box.getBoundingClientRect();
      return document.elementFromPoint(left + 30, top + 10)?.textContent;
    });
  await eventually(topmost).toBe("Answer 3.");

  const history = await screen.showHistory();
  await screen.button("Rename").click();
  await screen.page.getByLabel("Title").fill("Été <b>");
  await screen.page.keyboard.press("Enter");
  await history.getByText("Été <b>").waitFor();
  await screen.button("Delete").click();
  await screen.screenshot("page-390-history");
  expect(await screen.accessibilityFaults()).toEqual([]);
  await screen.page.locator(".confirm").getByRole("button", { name: "Delete" }).click();
  await screen.waitForText("No conversations yet.");
  await screen.waitForText("How can I help?");
});

test("files and photos reach the model by button, paste and drop, and a refused one is not lost", async () => {
  const { model, screen } = await start(["Seen."], phone, {
    capabilities: ["completion", "tools", "vision"],
  });
  const picker = screen.page.locator(".composer input[type=file]");
  const photo = await screen.page.screenshot();
  await picker.setInputFiles([
    { name: "mes notes é.txt", mimeType: "text/plain", buffer: Buffer.from("\ufeffcafé\r\ncrème\r\n") },
    { name: "photo.png", mimeType: "image/png", buffer: photo },
  ]);
  await screen.composer.evaluate((composer) => {
    const holding = (name: string) => {
      const data = new DataTransfer();
      data.items.add(new File([`text of ${name}`], name));
      return data;
    };
    composer.dispatchEvent(
      new ClipboardEvent("paste", { clipboardData: holding("pasted.txt"), bubbles: true }),
    );
    composer.dispatchEvent(new DragEvent("drop", { dataTransfer: holding("dropped.txt"), bubbles: true }));
  });
  await eventually(() => screen.page.locator(".chip").count()).toBe(4);
  await screen.screenshot("page-390-attachments");
  await screen.send("Look");
  await screen.waitForAnswer("Seen.");
  const message = model.requests[0]?.messages.at(-1);
  for (const part of ["mes notes é.txt", "café\ncrème", "text of pasted.txt", "text of dropped.txt"])
    expect(message?.content).toContain(part);
  expect(message?.images).toEqual([photo.toString("base64")]);

  await picker.setInputFiles({
    name: "broken.pdf",
    mimeType: "application/pdf",
    buffer: Buffer.from("%PDF-1.7\n\0\0"),
  });
  await screen.waitForText("broken.pdf");
  await screen.send("And this?");
  await screen.page.locator(".waiting .error", { hasText: "broken.pdf" }).waitFor();
  await screen.screenshot("page-390-refused");
  await screen.button("Edit").click();
  await eventually(() => screen.composer.inputValue()).toBe("And this?");
});

test("in French, the host's refusals and a failed turn are in French too", async () => {
  const refusal = { error: { status: 500, message: "model requires more system memory (9 GiB)" } };
  const { model, screen } = await start([], { ...phone, locale: "fr-FR" });
  model.otherwise = refusal;
  await screen.send("Bonjour");
  await screen.waitForText("Le serveur manque de mémoire pour ce modèle (model requires more system memory");

  const photo = { name: "été.png", mimeType: "image/png", buffer: await screen.page.screenshot() };
  await screen.page.locator(".composer input[type=file]").setInputFiles(photo);
  await screen.waitForText("été.png");
  await screen.send("Regarde");
  await screen.waitForText("été.png est une image, et scripted:latest ne voit pas les images");
  await screen.screenshot("page-390-french-errors");
});
