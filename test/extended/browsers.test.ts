// The page's main paths in Firefox, and in WebKit, which is Safari's engine. test/e2e covers the rest in Chromium.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, describe, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { dist, launch, startHostBehindProxies } from "../support/programs.ts";
import { enterKey, startBrowser } from "../support/webdriver.ts";

afterEach(cleanUp);

const richAnswer = `**reduce** has no start value, and $x^2$ is maths.

\`\`\`ts
export const total = (items: Item[]) => items.reduce((sum, { price }) => sum + price, 0);
\`\`\`

| Cart | After |
|---|--:|
| <img src=x onerror=alert(1)> | 0 |

Run the tests.`;

const noteProblems = `window.problems = [];
  for (const name of ["error", "unhandledrejection", "securitypolicyviolation"])
    addEventListener(name, (event) => problems.push(String(event.message ?? event.reason ?? event.blockedURI)));`;

describe.each(["Firefox", "WebKit"] as const)("in %s", (engine) => {
  async function start(steps: Step[]) {
    const model = await startModel(steps);
    const { host, proxies } = await startHostBehindProxies({ model });
    const browser = await startBrowser(engine);
    const page = {
      ...browser,
      connected: () => browser.find('[data-link="connected"]'),
      /** Firefox's driver types a text within one task, as no person can, so Enter comes apart. */
      async send(text: string) {
        await browser.type("#composer", text);
        await browser.type("#composer", enterKey);
      },
      answered: (text: string) => browser.find(".answer:has(.answer-foot)", text),
    };
    await page.open(await host.pair());
    await page.connected();
    await page.evaluate(noteProblems);
    return { model, host, proxy: proxies[0] as (typeof proxies)[number], page };
  }

  test("the page pairs, chats, attaches a file, and keeps all that across a reload", async () => {
    const { model, host, page } = await start([{ thinking: "Hm.", text: richAnswer }, "It is about coffee."]);
    expect(await page.evaluate("return location.href")).not.toContain("#");
    await page.send("Why does my total throw?");
    await page.answered("Run the tests");
    for (const part of [".hljs-keyword", ".answer table", ".answer math"]) await page.find(part);
    expect(await page.evaluate('return document.querySelector(".answer img")')).toBeNull();
    const overflow =
      'const box = document.querySelector(".messages"); return box.scrollWidth - box.clientWidth';
    expect(await page.evaluate(overflow)).toBe(0);
    await page.screenshot("chat");

    const folder = await tempDir({ "notes.txt": "\ufeffcafé\r\ncrème\r\n" });
    await page.type(".composer input[type=file]", join(folder, "notes.txt"));
    await page.find(".composer .chip", "notes.txt");
    await page.send("And this?");
    await page.answered("about coffee");
    expect(model.requests.at(-1)?.messages.at(-1)?.content).toContain("café\ncrème");
    expect(await page.evaluate("return problems")).toEqual([]);

    await page.reload();
    await page.connected();
    await page.answered("about coffee");
    await page.click("button", "New chat");
    await page.find("body", "How can I help?");
    await page.click(".top > button");
    await page.click(".entry-open", "Why does my total");
    await page.answered("about coffee");
    expect(await host.json("devices")).toMatchObject([{ name: expect.stringMatching(/Firefox|Safari/) }]);
  });

  test("with the host out of reach, the page still opens, and sends its message once the host is back", async () => {
    const { proxy, page } = await start(["Hello.", "Back again."]);
    await page.send("Hi");
    await page.answered("Hello.");
    await eventually(() => page.evaluate("return navigator.serviceWorker.controller !== null")).toBe(true);
    proxy.arrivals = "refuse";
    proxy.cut();
    await page.reload();
    await page.find('[data-link="offline"]');
    await page.send("Are you there?");
    proxy.arrivals = "pass";
    await page.answered("Back again.");
  });

  test("a phone that was handed a conversation approves an edit, and undoes it", async () => {
    const edit = call("edit_file", { path: "README.md", old_string: "Shop", new_string: "Boutique" });
    const { model, host, page } = await start(["Ready.", edit, "Renamed."]);
    const [phone] = await host.json("devices");
    const laptop = await startLaptop(await host.pair());
    const readme = () => readFile(join(laptop.folder, "README.md"), "utf8");
    await laptop.chat.dispatch({ type: "send", text: "Get ready" });
    await eventually(() => model.requests.length).toBe(1);
    laptop.server.handOver(laptop.chat.state.conversation, phone.id);
    await page.answered("Ready.");
    await page.send("Rename the shop");
    await page.find(".diff-added", "Boutique");
    await page.click("button", "Allow once");
    await page.answered("Renamed.");
    expect(await readme()).toBe("# Boutique\n");
    await page.click("button", "Undo");
    await page.click("dialog.restore .primary");
    await eventually(readme).toBe("# Shop\n");
    expect(await page.evaluate("return problems")).toEqual([]);
  });

  test("the console opens from its file, and shows a QR code", async () => {
    const { host, page } = await start([]);
    await launch(dist("myai-relay"), ["console", "--state-dir", host.stateDir], { env: { PATH: "" } }).exited;
    await page.open(pathToFileURL(join(host.stateDir, "console.html")).href);
    await page.find("svg.qr:has(path[d^=M])");
    await page.screenshot("console");
  });
});
