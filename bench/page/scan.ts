import type { Browser } from "playwright-core";
import { PhonePage } from "../../test/support/page.ts";
import { type Figures, median, millis, paintedAt, roundTripMillis, startStage } from "./stage.ts";

const runs = 5;

/** A first visit, from the connection string to a connected chat. */
export async function measureScan(browser: Browser): Promise<Figures> {
  const { host, proxy } = await startStage(browser, 8192);
  proxy.delayMillis = roundTripMillis / 2;
  const [times, sizes]: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    const { page } = await PhonePage.open(browser, "about:blank");
    await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate: 4 });
    await page.goto(await host.pair(), { waitUntil: "commit" });
    times.push(await paintedAt(page, '[data-link="connected"]'));
    sizes.push(await page.evaluate(bytesLoaded));
    await page.context().close();
  }
  return {
    "First load, compressed (target 120 kB)": `${(median(sizes) / 1000).toFixed(0)} kB`,
    "Scan to chat: 150 ms round trip, CPU 4x slower (1500 ms)": millis(median(times)),
  };
}

function bytesLoaded(): number {
  const entries = performance.getEntries() as PerformanceResourceTiming[];
  return entries.reduce((sum, { encodedBodySize = 0 }) => sum + encodedBodySize, 0);
}
