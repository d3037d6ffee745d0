// Times the phone page in Chromium. Arguments name the parts to run: scan, or those in scenarios.ts.

import { cpus, loadavg } from "node:os";
import { cleanUp } from "../../test/support/cleanup.ts";
import { launchChromium } from "../../test/support/page.ts";
import { measureScan } from "./scan.ts";
import { scenarios } from "./scenarios.ts";
import { type Figures, roundTripMillis, type Scenario, startStage } from "./stage.ts";

const parts = ["scan", ...Object.keys(scenarios)];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : parts;
const unknown = chosen.find((name) => !parts.includes(name));
if (unknown) throw new Error(`There is no part named ${unknown}: choose among ${parts.join(", ")}.`);

const browser = await launchChromium();

function printRow(name: string, cells: (string | undefined)[]): void {
  console.log(`${name.padEnd(38)}  ${cells.map((cell = "") => cell.padEnd(24)).join("")}`.trimEnd());
}

/** One set of figures for each round trip. */
async function measure(
  { window, prepare }: Scenario,
  size: number,
  roundTrips: number[],
): Promise<Figures[]> {
  const stage = await startStage(browser, window);
  const run = await prepare(stage, size);
  const columns = [];
  for (const roundTrip of roundTrips) {
    const screen = await stage.pair();
    stage.proxy.delayMillis = roundTrip / 2;
    columns.push(await run(screen));
    await screen.close();
  }
  await cleanUp();
  return columns;
}

async function report(scenario: Scenario): Promise<void> {
  const [usual, large] = scenario.sizes;
  const columns = [
    ...(await measure(scenario, usual, [0])),
    ...(await measure(scenario, large, [0, roundTripMillis])),
  ];
  printRow(scenario.title, [`${usual}`, `${large}`, `${large}, ${roundTripMillis} ms away`]);
  for (const name of Object.keys(columns[0] ?? {})) {
    const cells = columns.map((figures) => figures[name]);
    printRow(`  ${name}`, cells);
  }
}

try {
  console.log(
    `${cpus().length} x ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}, Chromium ${browser.version()}`,
  );
  console.log("* Frames dropped, and the longest wait for a frame.");
  for (const name of chosen) {
    console.log();
    const scenario = scenarios[name];
    if (scenario) await report(scenario);
    else for (const [label, value] of Object.entries(await measureScan(browser))) printRow(label, [value]);
  }
} finally {
  await cleanUp();
  await browser.close();
}
process.exit();
