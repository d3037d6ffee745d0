// Drives the phone page in real Chromium.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { defer, tempDir } from "./cleanup.ts";

/** How long a step may take on a loaded machine. */
export const actionMillis = 60_000;

export const phone: BrowserContextOptions = {
  viewport: { width: 390, height: 844 },
  isMobile: true,
  hasTouch: true,
};
/** The least room, the longest words and the other theme. */
export const narrowDarkFrench: BrowserContextOptions = {
  ...phone,
  viewport: { width: 320, height: 640 },
  colorScheme: "dark",
  locale: "fr-FR",
};
export const desktop: BrowserContextOptions = { viewport: { width: 1440, height: 900 } };

export function launchChromium(args: string[] = []): Promise<Browser> {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args });
}

export function readQrCode(image: string): string {
  return execFileSync("zbarimg", ["--quiet", "--raw", "--nodbus", image], { encoding: "utf8" }).trim();
}

/** The page on a device of its own. */
export class PhonePage {
  /** Uncaught errors and breaches of the Content Security Policy. */
  readonly problems: string[] = [];

  constructor(readonly page: Page) {
    page.on("pageerror", (error) => this.problems.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.problems.push(message.text());
    });
  }

  /** Opens an address, usually a connection string, with empty storage. */
  static async open(browser: Browser, address: string, options = phone): Promise<PhonePage> {
    const context = await browser.newContext({ locale: "en-GB", reducedMotion: "reduce", ...options });
    defer(() => context.close());
    context.setDefaultTimeout(actionMillis);
    const opened = new PhonePage(await context.newPage());
    await opened.page.goto(address);
    return opened;
  }

  /** Opens a connection string and waits until the page is connected. */
  static async pair(browser: Browser, link: string, options = phone): Promise<PhonePage> {
    const opened = await PhonePage.open(browser, link, options);
    await opened.waitForLink("connected");
    return opened;
  }

  get composer(): Locator {
    return this.page.locator("#composer");
  }

  get answers(): Locator {
    return this.page.locator(".answer .markdown");
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** `status` is running, approval, question, ok, error, refused or cancelled. */
  card(tool: string, status: string): Locator {
    return this.page.locator(`.tool[data-tool="${tool}"][data-status="${status}"]`);
  }

  waitForLink(state: "connected" | "reconnecting" | "offline"): Promise<void> {
    return this.page.locator(`[data-link="${state}"]`).waitFor();
  }

  waitForText(text: string | RegExp): Promise<void> {
    return this.page.getByText(text).and(this.page.locator(":not(.unseen)")).first().waitFor();
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.composer.press("Enter");
  }

  /** Waits until a finished answer holds `text` and its turn has ended. */
  async waitForAnswer(text: string | RegExp): Promise<void> {
    await this.page.locator(".answer:has(.answer-foot)", { hasText: text }).last().waitFor();
    await this.waitForIdle();
  }

  waitForIdle(): Promise<void> {
    return this.page.locator(".activity").waitFor({ state: "detached" });
  }

  /** Waits until the page would open without its origin. */
  async waitUntilCached(): Promise<void> {
    await this.page.waitForFunction(() => navigator.serviceWorker.controller !== null);
  }

  /** A copy ends some time after its click, so poll this. */
  readonly clipboard = () => this.page.evaluate(() => navigator.clipboard.readText());

  /** The keys of one of the page's IndexedDB tables. Reading them waits for the writes under way. */
  storedKeys(database: string, table: string): Promise<IDBValidKey[]> {
    return this.page.evaluate(
      async ({ database, table }) => {
        const result = <T>(request: IDBRequest<T>) =>
          new Promise<T>((resolve) => request.addEventListener("success", () => resolve(request.result)));
        if (!(await indexedDB.databases()).some(({ name }) => name === database)) return [];
        const opened = await result(indexedDB.open(database));
        return result(opened.transaction(table).objectStore(table).getAllKeys());
      },
      { database, table },
    );
  }

  /** On a narrow screen the list of conversations is in a drawer. */
  async showHistory(): Promise<Locator> {
    const history = this.page.locator(".history");
    if (!(await history.isVisible())) await this.page.locator(".top > button").click();
    return history;
  }

  async openConversation(title: string | RegExp): Promise<void> {
    await (await this.showHistory()).locator(".entry-open", { hasText: title }).click();
  }

  /** Saves to test/screenshots, and returns the file's path. */
  async screenshot(name: string): Promise<string> {
    const path = fileURLToPath(new URL(`../screenshots/${name}.png`, import.meta.url));
    await this.page.screenshot({ path });
    return path;
  }

  async readShownQrCode(): Promise<string> {
    const path = `${await tempDir()}/qr.png`;
    await this.page.locator("svg.qr:has(path[d^=M])").screenshot({ path });
    return readQrCode(path);
  }

  /** One line for each element that fails one of axe's rules. */
  async accessibilityFaults(): Promise<string[]> {
    await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
    );
  }

  close(): Promise<void> {
    return this.page.context().close();
  }
}
