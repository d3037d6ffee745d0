// What is around the conversation, on the narrowest phone: the drawer, Back, the toolbar and the console's end.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask, heldStep } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, startModel } from "../support/model.ts";
import { launchChromium, narrowDarkFrench, PhonePage } from "../support/page.ts";
import { dist, startHost } from "../support/programs.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(cleanUp);
afterAll(() => browser.close());

const maths = String.raw`Pour 5 $ ou $10, avec $a_1 \ne 0$ :

$$
\begin{aligned} x &= \frac{-b \pm \sqrt{b^2-4ac}}{2a} \\ y' &= \sum_{k=1}^{n} \vec{v}_k \cdot \cancel{z} + \boxed{\int_0^1 f(t)\,dt} \end{aligned}
$$

$\href{https://example.com}{a}$ $\ref{b}$ $x = 50% \color{black} \overline{y}$ $\text{<img src=x>}$ \(\frac{1\) Fin à Zürich.`;

test("a double tap sends once, and a photo, maths and numbers show as they should", async () => {
  // One slow piece gives a rate below ten, which has a decimal.
  const answer = heldStep({ text: [maths], gapMillis: 150 });
  const name = "a-model-with-a-rather-long-name:latest";
  const model = await startModel([answer.step], { models: [name], capabilities: ["completion", "vision"] });
  const host = await startHost({ model });
  const screen = await PhonePage.pair(browser, await host.pair(), narrowDarkFrench);
  const { page } = screen;
  await page.locator(".model option", { hasText: "voit les images" }).waitFor({ state: "attached" });
  await page.locator(".composer input[type=file]").setInputFiles("router/static/icon.png");
  await page.locator(".composer .thumbnail").waitFor();
  await screen.composer.fill("Résous");
  // The second tap lands on Stop, however long that takes to appear, and is dated just after the first.
  await screen.button("Envoyer").evaluate(async (send: HTMLElement) => {
    const second = new MouseEvent("click", { bubbles: true });
    send.click();
    while (!document.querySelector(".stop")) await new Promise(requestAnimationFrame);
    document.querySelector(".stop")?.dispatchEvent(second);
  });
  answer.release();
  await screen.waitForAnswer("Fin à Zürich.");
  expect([model.requests.length, model.cancelled]).toEqual([1, 0]);

  await eventually(() => page.locator(".bubble .thumbnail").getAttribute("width")).toBe("192");
  await page.locator(".maths-block mfrac").waitFor();
  const written = await screen.answers.textContent();
  for (const part of ["5 $ ou $10", "\\href{https://example.com}", "\\ref{b}", "x=50%y", "\\(\\frac{1\\)"])
    expect(written).toContain(part);
  expect(await page.locator(".markdown").locator("a, img, [href]").count()).toBe(0);
  const conjugate = await page.locator(".tml-overline").evaluate((term) => {
    const { borderTopWidth, color } = getComputedStyle(term);
    return [borderTopWidth, color === getComputedStyle(term.closest("p") as Element).color];
  });
  expect(conjugate).toEqual(["1px", true]);
  expect(await page.locator(".meter").getAttribute("title")).toMatch(/32\s768/);
  expect(await page.locator(".answer-facts").textContent()).toMatch(/· \d(,\d)? jetons/);
  expect((await page.locator(".model").boundingBox())?.width).toBeGreaterThan(100);
  expect(await page.locator(".messages").evaluate((box) => box.scrollWidth)).toBe(320);
  await screen.screenshot("page-320-maths");

  const history = await screen.showHistory();
  await page.getByRole("searchbox").fill("zurich");
  await history.locator(".excerpt", { hasText: "Fin à Zürich." }).waitFor();
  await screen.screenshot("page-320-search");
  expect(await screen.accessibilityFaults()).toEqual([]);
  await host.process.stop();
  await screen.waitForText("Seuls les titres");
  await page.getByRole("searchbox").fill("");
  await screen.button("Renommer").click();
  await page.keyboard.press("Enter");
  await page.locator(".drawer").getByRole("alert").filter({ hasText: "liaison" }).waitFor();
  await screen.screenshot("page-320-drawer-error");
  await page.goBack();
  await history.waitFor({ state: "detached" });

  await page.locator(".notice").getByRole("button").click();
  await page.setViewportSize({ width: 360, height: 330 });
  await screen.waitForLink("offline");
  await eventually(async () => (await page.locator(".messages").boundingBox())?.height).toBeGreaterThan(80);
  await eventually(() =>
    page.locator(".messages").evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight),
  ).toBeLessThan(2);
  await screen.screenshot("page-360-short");
  expect(screen.problems).toEqual([]);
});

test("folders of one name are told apart, a hand-over shows from under This device, and the console says how it ended", async () => {
  const model = await startModel([
    call("run_command", { command: "sleep 600", background: true }),
    "Serving.",
  ]);
  const host = await startHost({ model });
  const laptops = [await startLaptop(await host.pair()), await startLaptop(await host.pair())];
  const screen = await PhonePage.pair(browser, await host.pair(), narrowDarkFrench);
  const { id } = (await host.json("devices")).at(-1);
  for (const { server } of laptops) server.shareWith([id]);
  const history = await screen.showHistory();
  for (const { workspace } of laptops) await history.getByText(`Laptop · ${workspace.folders[0]}`).waitFor();
  await screen.screenshot("page-320-folders");

  const [{ chat, server, workspace }] = laptops;
  await history.getByText("Cet appareil").click();
  await screen.button("Dissocier").waitFor();
  await screen.screenshot("page-320-device");
  const asked = ask(chat, "Serve");
  await eventually(() => workspace.approvals.pending.value).toHaveLength(1);
  server.handOver(chat.state.conversation, id);
  await screen.card("run_command", "approval").waitFor();
  await screen.screenshot("page-320-approval");
  await screen.button("Autoriser une fois").click();
  await asked;
  await screen.card("run_command", "ok").locator(".fold-summary").click();
  expect(await screen.card("run_command", "ok").textContent()).not.toContain('"background"');

  const openConsole = async () => {
    execFileSync(dist("myai-relay"), ["console", "--state-dir", host.stateDir], { env: { PATH: "" } });
    return PhonePage.pair(browser, pathToFileURL(join(host.stateDir, "console.html")).href, narrowDarkFrench);
  };
  const [reloaded, kept] = [await openConsole(), await openConsole()];
  await reloaded.page.reload();
  await reloaded.waitForText("Pour la rouvrir, lancez « myai-relay console »");
  expect(await reloaded.button("Scanner").count()).toBe(0);
  await reloaded.screenshot("page-320-console-closed");
  await kept.waitForText("En ligne");
  for (const { chat } of laptops)
    await kept.page
      .locator(".rows li", { hasText: new RegExp(`^Laptop${chat.state.link.device}`) })
      .waitFor();
  await host.process.stop();
  await kept.waitForText("L’hôte ne répond pas.");
  expect(await kept.page.getByText("En ligne").count()).toBe(0);
  await host.restart();
  await kept.waitForText("Pour la rouvrir, lancez « myai-relay console »");
});
