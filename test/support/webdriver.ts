/** Drives the system's own Firefox and WebKit through WebDriver. Playwright can drive only its patched builds. */

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { vi } from "vitest";
import { defer, tempDir } from "./cleanup.ts";
import { launch } from "./programs.ts";
import { toolsDir } from "./real-ollama.ts";
import { unusedPort } from "./sshd.ts";

const patiently = { timeout: 30_000, interval: 100 };
const headers = { "content-type": "application/json" };
export const enterKey = "\uE007";

const engines = {
  Firefox: {
    driver: join(toolsDir, "geckodriver/bin/geckodriver"),
    capabilities: { "moz:firefoxOptions": { binary: "/usr/lib/firefox-esr/firefox-esr" } },
  },
  WebKit: { driver: "WebKitWebDriver", capabilities: {} },
};

export type Engine = keyof typeof engines;
export type DrivenBrowser = Awaited<ReturnType<typeof startBrowser>>;

/** A browser with empty storage, on a display of its own. */
export async function startBrowser(engine: Engine) {
  const { driver, capabilities } = engines[engine];
  const display = launch("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x1000x24"]);
  defer(() => display.stop());
  const env = {
    DISPLAY: `:${(await display.printed(/^(\d+)$/m))[1]}`,
    HOME: await tempDir(),
    LANG: "en_GB.UTF-8",
    WEBKIT_DISABLE_COMPOSITING_MODE: "1",
  };
  const port = await unusedPort();
  launch(driver, [`--port=${port}`], { env });

  let base = `http://127.0.0.1:${port}`;
  async function send<T = unknown>(method: string, path: string, body?: object): Promise<T> {
    const signal = AbortSignal.timeout(path === "/session" ? 4 * patiently.timeout : patiently.timeout);
    const response = await fetch(base + path, { method, headers, signal, body: JSON.stringify(body) }).catch(
      (cause) => Promise.reject(new Error(`${path} ${JSON.stringify(body)} got no answer`, { cause })),
    );
    const { value } = (await response.json()) as { value: T };
    if (!response.ok) throw new Error(`${path} ${JSON.stringify(body)}: ${JSON.stringify(value)}`);
    return value;
  }
  await vi.waitFor(() => send("GET", "/status"), patiently);
  const session = await send<{ sessionId: string }>("POST", "/session", {
    capabilities: { alwaysMatch: capabilities },
  });
  base += `/session/${session.sessionId}`;
  defer(() => send("DELETE", ""));
  await send("POST", "/window/rect", { width: 500, height: 900 });

  /** Runs the body of a function in the page. */
  const evaluate = <T = unknown>(script: string, ...args: unknown[]) =>
    send<T>("POST", "/execute/sync", { script, args });

  /** The path in the session of a visible element that matches the selector and holds the text. */
  async function locate(selector: string, text = ""): Promise<string> {
    const script = `return [...document.querySelectorAll(arguments[0])]
      .filter((each) => each.type === "file" || each.getClientRects().length > 0)
      .find((each) => (each.textContent + each.ariaLabel).includes(arguments[1])) ?? document.body.innerText`;
    const found = await evaluate<object | string>(script, selector, text);
    if (typeof found === "string") throw new Error(`No ${selector} holds “${text}”. The page says: ${found}`);
    return `/element/${Object.values(found)[0]}`;
  }
  const find = (selector: string, text?: string) => vi.waitFor(() => locate(selector, text), patiently);

  return {
    evaluate,
    find,
    open: (url: string) => send("POST", "/url", { url }),
    /** Opens the page anew. The driver's own refresh bypasses the service worker in Firefox. */
    reload: async () => send("POST", "/url", { url: await send("GET", "/url") }),
    click: (selector: string, text?: string) =>
      vi.waitFor(async () => send("POST", `${await locate(selector, text)}/click`, {}), patiently),
    type: async (selector: string, text: string) => send("POST", `${await find(selector)}/value`, { text }),
    /** Saves to test/screenshots. */
    async screenshot(name: string) {
      const path = fileURLToPath(
        new URL(`../screenshots/${engine.toLowerCase()}-${name}.png`, import.meta.url),
      );
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, await send<string>("GET", "/screenshot"), "base64");
    },
  };
}
