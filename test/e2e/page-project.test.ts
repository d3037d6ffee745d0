// A project's own agents, commands and hooks, as the sidebar and a phone show them.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { openSidebar, startLaptop } from "../support/laptop.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { desktop, launchChromium, PhonePage } from "../support/page.ts";
import { startHost } from "../support/programs.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

const project = {
  "cart.js": "const total = 1;\n",
  ".claude/agents/developer.md":
    "---\nname: developer\ndescription: Writes code\nmodel: sonnet\n---\nYou develop.\n",
  ".claude/commands/fix.md":
    "---\ndescription: Fix a file\nargument-hint: [file]\n---\nHave the developer fix $1.\n",
};

async function start(steps: Step[], files: Record<string, string>, screen = {}) {
  const model = await startModel(steps, { models: ["scripted:latest", "large:30b"] });
  const host = await startHost({ model, config: '[models]\nsonnet = "large:30b"\n' });
  const laptop = await startLaptop(await host.pair(), files);
  return { model, host, laptop, sidebar: await openSidebar(browser, laptop.chat, screen) };
}

test("a phone starts a project's command and answers its agent, whose change the workspace can undo", async () => {
  const { model, host, laptop, sidebar } = await start(
    [
      "Hello.",
      call("task", { agent: "developer", prompt: "Make the total in cart.js start at zero." }),
      { text: "Let me look.", ...call("read_file", { path: "cart.js" }) },
      call("edit_file", { path: "cart.js", old_string: "1", new_string: "0" }),
      "The total now starts at **zero**.",
      "The developer fixed it.",
    ],
    project,
    desktop,
  );
  await sidebar.send("Hi");
  await sidebar.waitForAnswer("Hello.");
  const mobile = await PhonePage.pair(browser, await host.pair());
  await sidebar.button("Continue on phone").click();
  await sidebar.button("Hand over").click();
  await sidebar.page.keyboard.press("Escape");
  await mobile.waitForAnswer("Hello.");

  await mobile.composer.fill("/fi");
  await mobile.page.getByRole("option", { name: "/fix [file] Fix a file" }).click();
  await mobile.composer.pressSequentially("cart.js");
  await mobile.button("Send").click();
  const task = mobile.card("task", "running");
  await task.locator(".approval").waitFor();
  expect(model.requests[1]?.messages.at(-1)?.content).toContain("Have the developer fix cart.js.");
  expect(await mobile.page.locator(".bubble").last().textContent()).toBe("/fix cart.js");
  await mobile.screenshot("page-390-task");
  expect(await mobile.accessibilityFaults()).toEqual([]);

  await task.locator(".fold-summary").first().click();
  await mobile.card("read_file", "ok").waitFor({ state: "detached" });
  await mobile.button("Allow once").click();
  await sidebar.waitForAnswer("The developer fixed it.");
  expect(model.requests.map((request) => request.model.split(":")[0]).join(" ")).toBe(
    "scripted scripted large large large scripted",
  );
  await sidebar.card("task", "ok").locator(".fold-summary").click();
  await sidebar.waitForText("The total now starts at");
  await sidebar.screenshot("page-1440-task");

  await sidebar.button("Undo").click();
  await sidebar.page.locator("dialog.restore .primary").click();
  await eventually(() => readFile(join(laptop.folder, "cart.js"), "utf8")).toBe(project["cart.js"]);
  expect([...mobile.problems, ...sidebar.problems]).toEqual([]);
});

test("a host that dies during a task leaves no card running, and the turn goes on", async () => {
  const { model, host, laptop, sidebar } = await start(
    [
      call("task", { agent: "developer", prompt: "Build it." }),
      call("run_command", { command: "make" }),
      "I will check first.",
    ],
    project,
  );
  await sidebar.send("Build");
  await sidebar.card("run_command", "approval").waitFor();
  // The card shows before the host has recorded that the call waits.
  await eventually(() => laptop.chat.state.conversations[0]?.waitsFor).toBe("approval");
  await host.restart({}, "SIGKILL");
  await sidebar.card("task", "unknown").locator(".fold-summary").click();
  await sidebar.card("run_command", "cancelled").waitFor();
  await sidebar.button("Continue").click();
  await sidebar.waitForAnswer("I will check first.");
  expect(model.results()).toEqual([expect.stringContaining("may or may not have taken effect")]);
});

test("a project's hooks run only once they are reviewed and accepted", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "sh ./start.sh" }] }] };
  const { laptop, sidebar } = await start(["First.", "Second."], {
    ".claude/settings.json": JSON.stringify({ sandbox: { enabled: true }, hooks }, null, 2),
    "start.sh": "touch started # <b>\u202e\n",
  });
  await sidebar.send("One");
  await sidebar.waitForAnswer("First.");
  expect(existsSync(join(laptop.folder, "started"))).toBe(false);
  await sidebar.screenshot("page-390-trust-banner");

  await sidebar.button("Review").click();
  await sidebar.button("start.sh").click();
  await sidebar.waitForText("touch started # <b>‹U+202E›");
  await sidebar.waitForText(/settings\.json:2: .*sandbox/);
  await sidebar.screenshot("page-390-trust");
  expect(await sidebar.page.locator("dialog").evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(
    true,
  );
  await sidebar.button("Accept").click();
  await sidebar.waitForText("1 thing to know");
  await sidebar.button("Not now").click();
  await sidebar.button("Review").waitFor({ state: "detached" });

  await sidebar.button("New chat").click();
  await sidebar.waitForText("How can I help?");
  await sidebar.send("Two");
  await sidebar.waitForAnswer("Second.");
  expect(existsSync(join(laptop.folder, "started"))).toBe(true);
});

test("/init-pipeline fills the menu, and an unknown command goes back to the composer", async () => {
  const { model, sidebar } = await start([], {});
  await sidebar.send("/pipeline add a cart");
  await sidebar.waitForText("There is no command /pipeline");
  await eventually(() => sidebar.composer.inputValue()).toBe("/pipeline add a cart");
  await sidebar.send("/init-pipeline");
  await sidebar.waitForText("Wrote");
  await sidebar.composer.fill("/");
  await sidebar.page.getByRole("option", { name: /^\/pipeline/ }).waitFor();
  await sidebar.screenshot("page-390-commands");
  expect(model.requests).toEqual([]);
});
