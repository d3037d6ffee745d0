/** What each part starts with: a scripted model, a host behind a proxy, VS Code, and a stopwatch. */

import type { Locator } from "playwright-core";
import { startModel } from "../../test/support/model.ts";
import { startHost } from "../../test/support/programs.ts";
import { startProxy } from "../../test/support/proxy.ts";
import { startVsCode, type Window } from "../../test/support/vscode.ts";

const patienceMillis = 600_000;

export type Stage = Awaited<ReturnType<typeof setStage>>;

/** `tokens` is the size of the model's window. */
export async function setStage(tokens = 32_768) {
  const model = await startModel([], { window: tokens });
  const proxy = await startProxy();
  const host = await startHost({ model, config: `window = ${tokens}`, args: ["--advertise", proxy.url] });
  proxy.target = host.port;
  const code = await startVsCode();

  async function connect(window: Window): Promise<void> {
    await window.shows(/Connected|Not paired/);
    if ((await window.status.innerText()).includes("Connected")) return;
    await window.command("Connect");
    await window.enter(await host.pair());
    await window.shows("Connected");
  }

  /** A connected window that shows a new chat. */
  async function openChat(folder: string): Promise<Window> {
    const window = await code.openWindow(folder);
    await connect(window);
    await window.clearNotifications();
    await newChat(window);
    await settle(window);
    return window;
  }

  return { model, proxy, host, code, connect, openChat };
}

export async function newChat(window: Window): Promise<void> {
  await window.command("New chat");
  await window.chat.getByText("How can I help?").waitFor();
}

/** VS Code goes on starting for some seconds after it can be used. */
export function settle(window: Window): Promise<void> {
  return window.page.waitForTimeout(3000);
}

/** An element that matches, and holds the text. */
export interface Sight {
  selector: string;
  text?: string;
}

/** The milliseconds from the start of `action` to the frame of `within`'s page that shows the sight. */
export async function timeUntil(within: Locator, sight: Sight, action: () => Promise<unknown>) {
  const watch = await within.evaluateHandle(
    (root, { selector, text = "", patienceMillis }) => {
      const seenAt = new Promise<number>((resolve, reject) => {
        const giveUp = () => reject(new Error(`Never saw ${selector} in: ${root.textContent?.slice(-500)}`));
        setTimeout(giveUp, patienceMillis);
        const check = () => {
          const seen = [...root.querySelectorAll(selector)].some((one) => one.textContent?.includes(text));
          if (seen) setTimeout(() => resolve(Date.now()));
          else requestAnimationFrame(check);
        };
        requestAnimationFrame(check);
      });
      return { seenAt };
    },
    { ...sight, patienceMillis },
  );
  const startedAt = Date.now();
  await action();
  return (await watch.evaluate(({ seenAt }) => seenAt)) - startedAt;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export function row(name: string, ...cells: (string | number)[]): void {
  const texts = cells.map((cell) => (typeof cell === "number" ? `${cell.toFixed(0)} ms` : cell));
  console.log(name.padEnd(66) + texts.map((text) => text.padStart(16)).join(""));
}
