// The chat beside a real workspace, and a phone that carries on from it.

import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Platform } from "@myai-relay/client/chat/platform.ts";
import { hasSandbox } from "@myai-relay/client/workspace/testing/sandbox.ts";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { openSidebar, startLaptop } from "../support/laptop.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { launchChromium, PhonePage, phone } from "../support/page.ts";
import { startHost } from "../support/programs.ts";
import { startProxy } from "../support/proxy.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

const cart = "export function total(items) {\n  return items.reduce((sum, item) => sum + item.price);\n}\n";
const fixCart = call("edit_file", {
  path: "src/cart.js",
  old_string: "item.price)",
  new_string: "item.price, 0)",
});

async function start(steps: Step[], platform?: Platform) {
  const model = await startModel(steps);
  const proxy = await startProxy();
  const host = await startHost({ model, args: ["--advertise", proxy.url] });
  proxy.target = host.port;
  const files = { "src/cart.js": cart, "src/my utils/tax.js": "export const vatRate = 0.2;\n" };
  const laptop = await startLaptop(await host.pair(), files, platform);
  const read = (path: string) => readFile(join(laptop.folder, path), "utf8");
  return { model, proxy, host, laptop, read, sidebar: await openSidebar(browser, laptop.chat) };
}

test("cards show each state in colour and in words, and a turn's changes can be undone", async () => {
  const openDiff = vi.fn();
  const { model, laptop, read, sidebar } = await start(
    [
      {
        text: "Let me look.",
        calls: ["src/cart.js", "gone.js"].map((path) => ({ name: "read_file", args: { path } })),
      },
      call("run_command", { command: "rm -r src" }),
      fixCart,
      call("run_command", { command: "echo testing; until [ -e done ]; do sleep 0.1; done; rm done" }),
      "Fixed.",
    ],
    { openDiff },
  );
  const edge = (tool: string, status: string) =>
    sidebar.card(tool, status).evaluate((card) => getComputedStyle(card).borderLeftColor);
  await sidebar.send("Fix the total");
  await sidebar.button("Refuse with a reason…").click();
  await sidebar.page.getByRole("textbox", { name: /why/ }).fill("Keep my sources");
  await sidebar.page.keyboard.press("Enter");
  await sidebar.button("Open the diff").click();
  expect(model.results().at(-1)).toContain("Keep my sources");
  await eventually(() => openDiff.mock.calls).toEqual([[laptop.chat.state.approvals[0]?.call]]);
  expect(await edge("edit_file", "approval")).toBe("rgb(99, 102, 241)");
  expect(await edge("read_file", "ok")).toBe("rgb(34, 165, 89)");
  expect(await edge("read_file", "error")).toBe("rgb(229, 72, 77)");
  expect(await edge("run_command", "refused")).toBe("rgb(139, 143, 154)");
  expect(await sidebar.page.locator(".tool-status").allTextContents()).toEqual([
    "Done",
    "Error",
    "Refused",
    "Awaiting approval",
  ]);
  await sidebar.screenshot("chat-cards");
  expect(await sidebar.accessibilityFaults()).toEqual([]);

  await sidebar.button("Allow once").click();
  await sidebar.card("run_command", "approval").getByRole("button", { name: "Allow once" }).click();
  await sidebar.card("run_command", "running").locator(".output", { hasText: "testing" }).waitFor();
  expect(await edge("run_command", "running")).toBe("rgb(240, 138, 36)");
  await writeFile(join(laptop.folder, "done"), "");
  await sidebar.waitForAnswer("Fixed.");
  expect(await read("src/cart.js")).toContain("item.price, 0)");

  await writeFile(join(laptop.folder, "src/cart.js"), "mine\n");
  await sidebar.page.locator(".changed-file button").first().click();
  await sidebar.button("Undo").click();
  const preview = sidebar.page.locator("dialog.restore");
  await preview.getByText("changed since").waitFor();
  expect(await preview.getByRole("button", { name: "Undo" }).isDisabled()).toBe(true);
  expect(await read("src/cart.js")).toBe("mine\n");
  await sidebar.page.emulateMedia({ colorScheme: "dark" });
  await sidebar.screenshot("chat-undo-dark");
  expect(await sidebar.accessibilityFaults()).toEqual([]);
  await preview.getByLabel("Include this file").check();
  await preview.getByRole("button", { name: "Undo" }).click();
  await sidebar.waitForText("Restored src/cart.js");
  expect(await read("src/cart.js")).toBe(cart);
  await sidebar.button("Redo").click();
  await preview.getByRole("button", { name: "Redo" }).click();
  await sidebar.waitForText("Redid src/cart.js");
  expect(await read("src/cart.js")).toBe("mine\n");
  expect(sidebar.problems).toEqual([]);
});

test("a phone reviews a turn, restores one file, and rewinds", async () => {
  const command = "mv README.md NOTES.md; rm -r 'src/my utils'; echo new > src/new.js";
  const { host, laptop, read, sidebar } = await start([fixCart, call("run_command", { command }), "Done."]);
  await sidebar.send("Tidy up");
  for (const tool of ["edit_file", "run_command"])
    await sidebar.card(tool, "approval").getByRole("button", { name: "Allow once" }).click();
  await sidebar.waitForAnswer("Done.");
  const mobile = await PhonePage.pair(browser, await host.pair());
  await mobile.openConversation("Tidy up");
  const review = mobile.page.locator("dialog.change-review");
  const preview = mobile.page.locator("dialog.restore");
  await mobile.button("Review").click();
  await review.getByText("no file can be restored").waitFor();
  expect(await review.locator(".change-kind").allTextContents()).toEqual([
    "Changed",
    "Moved",
    "Deleted",
    "Created",
  ]);
  await mobile.page.keyboard.press("Escape");

  const device = (await host.json("devices")).at(-1).id;
  laptop.server.handOver(laptop.chat.state.conversation, device);
  await mobile.button("Undo all").waitFor();
  await mobile.screenshot("page-390-changes");
  await mobile.button("Review all changes").click();
  await review.getByText("4 files: 1 created, 1 changed, 1 moved, 1 deleted").waitFor();
  await mobile.screenshot("page-390-review");
  expect(await mobile.accessibilityFaults()).toEqual([]);
  await review
    .locator(".changed-file", { hasText: "tax.js" })
    .getByRole("button", { name: "Undo this file" })
    .click();
  await preview.getByRole("button", { name: "Undo" }).click();
  await review.getByRole("button", { name: "Redo this file" }).waitFor();
  expect(await read("src/my utils/tax.js")).toContain("vatRate");
  expect(await read("src/new.js")).toBe("new\n");
  await review.getByRole("button", { name: "Close" }).click();

  await writeFile(join(laptop.folder, "src/new.js"), "mine\n");
  await mobile.button("Rewind to here").click();
  await preview.getByText("changed since").waitFor();
  await mobile.screenshot("page-390-rewind");
  await mobile.button("Files and conversation").click();
  await eventually(() => mobile.composer.inputValue()).toBe("Tidy up");
  expect([await read("src/cart.js"), await read("README.md"), await read("src/new.js")]).toEqual([
    cart,
    "# Shop\n",
    "mine\n",
  ]);
  await sidebar.waitForText("From a turn that was withdrawn");
  await mobile.screenshot("page-390-rewound");
  expect([...mobile.problems, ...sidebar.problems]).toEqual([]);
});

test("an approval shows all of a long command, with hidden characters spelled out", async () => {
  const command = `echo ${"x".repeat(2000)} \u202e\u001b[2K\ntouch m`;
  const { laptop, sidebar } = await start([call("run_command", { command }), "Fine."]);
  await sidebar.send("Go");
  const shown = sidebar.page.locator(".command");
  expect(await shown.textContent()).toBe(`echo ${"x".repeat(2000)} ‹U+202E›‹U+001B›[2K\ntouch m`);
  expect(
    await shown.evaluate((box) => [box.scrollHeight - box.clientHeight, box.scrollWidth - box.clientWidth]),
  ).toEqual([0, 0]);
  await sidebar.button("Refuse").click();
  await sidebar.waitForAnswer("Fine.");
  expect(existsSync(join(laptop.folder, "m"))).toBe(false);
});

test("a command too tall for the screen is shown from its start, and the turn is followed afterwards", async () => {
  const command = `touch m${"\n".repeat(80)}echo hello`;
  const { sidebar } = await start([call("run_command", { command }), `${"Line\n\n".repeat(40)}End.`]);
  const inView = (selector: string) =>
    sidebar.page.locator(selector).evaluate((element) => {
      const { top } = element.getBoundingClientRect();
      return top > 0 && top < innerHeight;
    });
  await sidebar.send("Go");
  await sidebar.button("Go to the latest message").waitFor();
  expect([await inView(".command"), await inView(".approval .primary")]).toEqual([true, false]);
  await sidebar.button("Allow once").click();
  await sidebar.waitForAnswer("End.");
  await eventually(() => inView(".answer-foot")).toBe(true);
  expect(await sidebar.page.locator(".diff-count").count()).toBe(0);
});

test("a change of nothing but line endings shows them", async () => {
  const command = "printf '# Shop\\r\\n' > README.md";
  const { sidebar } = await start([call("run_command", { command }), "Converted."]);
  await sidebar.send("Go");
  await sidebar.button("Allow once").click();
  await sidebar.page.locator(".changed-file button").click();
  expect(await sidebar.page.locator(".diff-added").textContent()).toBe("+# Shop‹U+000D›\n");
});

test("a phone watches, is handed the conversation, and its answer counts once through a dropped link", async () => {
  const { proxy, laptop, read, sidebar } = await start([
    call("run_command", { command: "echo ran >> log" }),
    "Logged.",
    fixCart,
    "Fixed.",
  ]);
  await sidebar.send("Write the log");
  await sidebar.card("run_command", "approval").waitFor();
  await sidebar.button("Continue on phone").click();
  const link = await sidebar.readShownQrCode();
  await sidebar.screenshot("chat-continue-on-phone");
  expect(await sidebar.accessibilityFaults()).toEqual([]);
  const mobile = await PhonePage.pair(browser, link, { ...phone, colorScheme: "dark" });
  await mobile.button("Allow once").waitFor();
  await sidebar.page.locator("dialog").getByRole("button", { name: "Take back" }).click();
  await mobile.waitForText("only at the workspace");
  expect(await mobile.composer.isVisible()).toBe(false);
  await mobile.screenshot("page-390-watching");

  await sidebar.button("Hand over").click();
  await mobile.button("Allow once").waitFor();
  proxy.arrivals = "refuse";
  proxy.stall("up");
  await mobile.button("Allow once").click();
  // What the page says depends on whether it has noticed the stall yet.
  const unaware = mobile.page.locator(".chat:has([data-link=connected])").getByText("on its way");
  const aware = mobile.page.locator(".chat:not(:has([data-link=connected]))").getByText("once it is reached");
  await unaware.or(aware).waitFor();
  proxy.arrivals = "pass";
  proxy.cut();
  await mobile.waitForAnswer("Logged.");
  await sidebar.waitForAnswer("Logged.");
  expect(await read("log")).toBe("ran\n");

  await mobile.send("Now fix the cart");
  await mobile.card("edit_file", "approval").locator(".diff-added").waitFor();
  expect(await mobile.page.locator(".approval button").allTextContents()).toEqual([
    "Allow once",
    "Refuse",
    "Refuse with a reason…",
  ]);
  await mobile.screenshot("page-390-approval");
  expect(await mobile.accessibilityFaults()).toEqual([]);
  await mobile.button("Allow once").click();
  await mobile.waitForAnswer("Fixed.");
  expect(await read("src/cart.js")).toContain("item.price, 0)");
  laptop.link.disconnect();
  await mobile.waitForText("The workspace shop is offline");
});

test("the @ menu attaches a folder, and the answer links to its sources", async () => {
  const openFile = vi.fn();
  const { model, sidebar } = await start(["It is 20%."], { openFile });
  const option = (name: string) => sidebar.page.getByRole("option", { name });
  await sidebar.composer.pressSequentially("In @");
  await option("src").click();
  await option("my utils").waitFor();
  await sidebar.screenshot("chat-mentions");
  expect(await sidebar.accessibilityFaults()).toEqual([]);
  await sidebar.composer.press("ArrowDown");
  await sidebar.composer.press("Enter");
  await option("tax.js").waitFor();
  await sidebar.composer.press("Enter");
  await sidebar.composer.pressSequentially("what is the vat rate?");
  await sidebar.composer.press("Enter");
  await sidebar.waitForAnswer("It is 20%.");
  expect(JSON.stringify(model.requests[0]?.messages)).toContain("vatRate = 0.2");
  await sidebar.button("src/my utils/tax.js:1-1").click();
  await eventually(() => openFile.mock.calls).toEqual([["src/my utils/tax.js", 1]]);
  await sidebar.button("Remove @src/my utils").click();
  await sidebar.page.locator(".chip").waitFor({ state: "detached" });
});

test("plan mode, questions, a saved rule, background commands and compaction", async () => {
  const questions = [
    {
      question: "Which store?",
      options: [{ label: "SQLite", description: "One file", preview: "db.open()" }, { label: "Postgres" }],
    },
    { question: "Which checks?", multiple: true, options: [{ label: "Unit" }, { label: "Lint" }] },
  ];
  const server = call("run_command", { command: "sleep 600", background: true });
  const { model, laptop, read, sidebar } = await start([
    call("ask_user", { questions }),
    fixCart,
    "1. Start from zero\n2. Serve",
    server,
    "Serving.",
    "We planned and served.",
  ]);
  await sidebar.send("/plan Fix the cart");
  for (const label of [/SQLite/, "Unit", "Lint"]) await sidebar.page.getByLabel(label).check();
  await sidebar.page.getByLabel("Your own answer").last().fill("types");
  await sidebar.screenshot("chat-questions");
  expect(await sidebar.accessibilityFaults()).toEqual([]);
  await sidebar.button("Answer").click();
  await sidebar.button("Approve the plan").waitFor();
  expect(model.results()[0]).toMatch(/SQLite.*Unit, Lint, types/s);
  expect(await read("src/cart.js")).toBe(cart);
  await sidebar.screenshot("chat-plan");

  await sidebar.button("Approve the plan").click();
  await sidebar.button(/Always allow/).waitFor();
  await sidebar.screenshot("chat-command-approval");
  await sidebar.button(/Always allow/).click();
  await sidebar.waitForAnswer("Serving.");
  expect(laptop.workspace.savedRules()).toEqual([expect.stringContaining("sleep")]);
  await sidebar.send("/compact");
  await sidebar.button(/Compacted from/).click();
  await sidebar.waitForText("We planned and served.");
  await sidebar.screenshot("chat-compacted");
  await sidebar.page.locator(".background").getByRole("button", { name: "Stop" }).click();
  await eventually(() => laptop.workspace.terminals.running.value).toEqual([]);
});

test.skipIf(!hasSandbox)(
  "a card says what the sandbox blocked, and offers to run the command outside",
  async () => {
    const command = "cat .env";
    const steps = [
      call("run_command", { command }),
      "Blocked.",
      call("run_command", { command, unconfined: true }),
      "Read.",
    ];
    const { laptop, model, sidebar } = await start(steps);
    await writeFile(join(laptop.folder, ".env"), "KEY=dummy\n");
    await sidebar.send("Show the settings");
    await sidebar.button("Switch to auto mode").click();
    await sidebar.waitForAnswer("Blocked.");
    await sidebar.waitForText("Sandboxed");
    await sidebar.button("Run it outside the sandbox…").click();
    await sidebar.waitForText("Run this command outside the sandbox?");
    await sidebar.screenshot("chat-sandbox");
    expect(await sidebar.accessibilityFaults()).toEqual([]);
    await sidebar.button("Allow once").click();
    await sidebar.waitForText("Full rights");
    await sidebar.waitForAnswer("Read.");
    expect(model.results().map((result) => result.includes("KEY=dummy"))).toEqual([false, true]);
  },
);
