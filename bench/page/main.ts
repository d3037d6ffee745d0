import { cpus, loadavg } from "node:os";
import { Chat } from "@myai-relay/client/chat/chat.ts";
import { memoryStorage } from "@myai-relay/client/chat/platform.ts";
import type { Page } from "playwright-core";
import { cleanUp, defer } from "../../test/support/cleanup.ts";
import { makeLink } from "../../test/support/link.ts";
import { startModel } from "../../test/support/model.ts";
import { launchChromium, PhonePage } from "../../test/support/page.ts";
import { startHost } from "../../test/support/programs.ts";
import { startProxy } from "../../test/support/proxy.ts";

const runs = 5;
const roundTripMillis = 150;
const messages = Number(process.env.MESSAGES ?? 2000);
const answer = `Here is **the change**, with \`reduce\` started from zero so that an empty cart works:

\`\`\`ts
export function total(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.price, 0);
}
\`\`\`

- It returns 0 for no items.
- Nothing else changes for the callers.

`;

const model = await startModel([], { window: 1 << 20 });
const proxy = await startProxy();
const host = await startHost({ model, args: ["--advertise", proxy.url] });
proxy.target = host.port;
const browser = await launchChromium();
defer(() => browser.close());

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
const report = (name: string, value: string, target: string) =>
  console.log(`${name.padEnd(62)}${value.padEnd(24)}${target}`);

/** The page's own clock at the frame after `selector` first matches. */
function paintedAt(selector: string): Promise<number> {
  return new Promise((resolve) => {
    const check = () => {
      if (document.querySelector(selector)) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(check);
    };
    requestAnimationFrame(check);
  });
}

async function throttle(page: Page, rate: number): Promise<void> {
  await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate });
}

async function scan(): Promise<{ millis: number; bytes: number }> {
  const screen = await PhonePage.open(browser, "about:blank");
  await throttle(screen.page, 4);
  await screen.page.goto(await host.pair(), { waitUntil: "commit" });
  const millis = await screen.page.evaluate(paintedAt, '[data-link="connected"]');
  const bytes = await screen.page.evaluate(() =>
    performance
      .getEntries()
      .reduce((sum, entry) => sum + ((entry as PerformanceResourceTiming).encodedBodySize ?? 0), 0),
  );
  await screen.close();
  return { millis, bytes };
}

async function writeLongConversation(): Promise<void> {
  const link = makeLink("Writer");
  const chat = new Chat({ link, language: "en", storage: memoryStorage(), platform: {} });
  await link.pair(await host.pair());
  model.otherwise = { text: [answer] };
  for (let turn = 0; turn < messages / 2; turn++) {
    await chat.dispatch({
      type: "send",
      text: `Long conversation, question ${turn}: why does the total throw?`,
    });
    await chat.settled();
    model.requests.length = 0;
  }
  chat.dispose();
}

async function open(screen: PhonePage): Promise<number> {
  await screen.page.locator(".top").getByRole("button", { name: "New chat" }).click();
  await screen.page.locator(".empty").waitFor();
  const entry = (await screen.showHistory()).locator(".entry-open");
  const painted = screen.page.evaluate(paintedAt, ".answer");
  const clickedAt = await entry.evaluate((button: HTMLElement) => {
    const now = performance.now();
    button.click();
    return now;
  });
  return (await painted) - clickedAt;
}

/** The gaps between frames while 2,000 tokens arrive at about 200 a second. */
async function stream(screen: PhonePage): Promise<number[]> {
  const tokens = answer
    .repeat(60)
    .match(/\s*\S+/g)
    ?.slice(0, 2000);
  model.steps.push({ text: tokens, gapMillis: 4 });
  await screen.send("Once more");
  await screen.page.locator('[data-phase="writing"]').waitFor();
  return screen.page.evaluate(async () => {
    const gaps: number[] = [];
    for (let last = await new Promise(requestAnimationFrame); document.querySelector(".activity"); ) {
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  });
}

try {
  console.log(
    `${cpus().length} x ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}, Chromium ${browser.version()}`,
  );
  proxy.delayMillis = roundTripMillis / 2;
  const scans = [];
  for (let run = 0; run < runs; run++) scans.push(await scan());
  proxy.delayMillis = 0;
  report(
    "First load, compressed",
    `${(median(scans.map(({ bytes }) => bytes)) / 1000).toFixed(0)} kB`,
    "120 kB",
  );
  report(
    "Scan to connected chat, 150 ms round trip, CPU 4x slower",
    `${median(scans.map(({ millis }) => millis)).toFixed(0)} ms`,
    "1500 ms",
  );

  await writeLongConversation();
  const screen = await PhonePage.pair(browser, await host.pair());
  const openings = [];
  for (let run = 0; run < runs; run++) openings.push(await open(screen));
  report(
    `Opening ${messages} messages (first time)`,
    `${median(openings).toFixed(0)} ms (${openings[0]?.toFixed(0)})`,
    "300 ms",
  );
  const gaps = await stream(screen);
  const dropped = gaps.reduce((sum, gap) => sum + Math.max(0, Math.round(gap / (1000 / 60)) - 1), 0);
  report("Frames dropped while 2,000 tokens stream into it", `${dropped} of ${gaps.length + dropped}`, "0");
} finally {
  await cleanUp();
}
process.exit();
