// What the page's scenarios share: a host behind a proxy, and clocks that run inside the page.

import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { startModel } from "../../test/support/model.ts";
import { PhonePage, phone } from "../../test/support/page.ts";
import { startHostBehindProxies } from "../../test/support/programs.ts";
import type { FaultProxy } from "../../test/support/proxy.ts";

export const roundTripMillis = 150;
const frameMillis = 1000 / 60;
const patienceMillis = 60_000;

/** Figures by their name, as they are printed. */
export type Figures = Record<string, string>;

export interface Scenario {
  title: string;
  /** The usual size, and ten times that. */
  sizes: [number, number];
  /** The model's window, in tokens. */
  window: number;
  /** Makes the input, and returns what measures it on a newly paired page. */
  prepare(stage: Stage, size: number): Promise<(screen: PhonePage) => Promise<Figures>>;
}

export async function startStage(browser: Browser, window: number) {
  const model = await startModel([], { window });
  const { host, proxies } = await startHostBehindProxies({ model, config: `window = ${window}` });
  const pair = async () => {
    const permissions = ["clipboard-read", "clipboard-write"];
    const screen = await PhonePage.pair(browser, await host.pair(), { ...phone, permissions });
    screen.page.setDefaultTimeout(patienceMillis);
    await screen.page.waitForFunction(() => navigator.serviceWorker.controller !== null);
    return screen;
  };
  return { model, host, proxy: proxies[0] as FaultProxy, pair };
}

export type Stage = Awaited<ReturnType<typeof startStage>>;

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
export const millis = (value: number) => `${value.toFixed(0)} ms`;

export async function medianOf(runs: number, measure: () => Promise<number>): Promise<string> {
  const values = [];
  for (let run = 0; run < runs; run++) values.push(await measure());
  return millis(median(values));
}

function patiently<T>(awaited: string, result: Promise<T>): Promise<T> {
  const late = sleep(patienceMillis).then(() =>
    Promise.reject(new Error(`The page never showed ${awaited}`)),
  );
  return Promise.race([result, late]);
}

/** The page's own clock once the first frame in which `selector` matches has been drawn. */
export function paintedAt(page: Page, selector: string): Promise<number> {
  const painted = page.evaluate(async (sought) => {
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(sought));
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now();
  }, selector);
  return patiently(selector, painted);
}

/** The time from the key, tap or choice of a file in `act` to the frame that shows each selector. */
export async function timeEach(page: Page, act: () => Promise<unknown>, selectors: string[]) {
  const clock = await page.evaluateHandle((all) => {
    const acted = new Promise<number>((resolve) => {
      for (const type of ["keydown", "click", "change"])
        addEventListener(type, ({ timeStamp }) => resolve(timeStamp), { capture: true, once: true });
    });
    const times = all.map(async (selector) => {
      const start = await acted;
      do await new Promise(requestAnimationFrame);
      while (!document.querySelector(selector));
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - start;
    });
    return { times };
  }, selectors);
  await act();
  return patiently(
    selectors.join(", "),
    clock.evaluate(({ times }) => Promise.all(times)),
  );
}

export async function time(page: Page, act: () => Promise<unknown>, selector = "body"): Promise<number> {
  return (await timeEach(page, act, [selector]))[0] as number;
}

/** How many frames were dropped during `work`, and the longest wait for one. */
export async function smoothness(page: Page, work: () => Promise<unknown>): Promise<string> {
  const frames = await page.evaluateHandle(() => {
    const record = { times: [] as number[], running: true };
    const note = (time: number) => record.running && record.times.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
    return record;
  });
  await work();
  const times = await frames.evaluate(async (record) => {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    record.running = false;
    return record.times;
  });
  const gaps = times.slice(1).map((time, index) => time - (times[index] as number));
  const dropped = gaps.reduce((sum, gap) => sum + Math.max(0, Math.round(gap / frameMillis) - 1), 0);
  return `${dropped} of ${gaps.length + dropped}, ${millis(Math.max(...gaps))}`;
}

/** Scrolls the conversation up by half a screen a frame, as a hard fling does. */
export function flingUp(page: Page, frames: number): Promise<void> {
  return page.locator(".messages").evaluate(async (box, count) => {
    for (let frame = 0; frame < count; frame++) {
      box.scrollBy(0, -box.clientHeight / 2);
      await new Promise(requestAnimationFrame);
    }
  }, frames);
}

/** Resolves once the turn that the last message began has ended. It costs the page next to nothing. */
export async function turnEnd(page: Page): Promise<void> {
  await paintedAt(page, ".column:not(:has(> .activity, > .waiting))");
}

export async function newChat({ page }: PhonePage): Promise<void> {
  await page.locator(".top-actions button").last().click();
  await paintedAt(page, ".empty h2");
}
