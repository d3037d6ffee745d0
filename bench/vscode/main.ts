import { cleanUp } from "../../test/support/cleanup.ts";
import * as features from "./features.ts";
import { row, setStage } from "./stage.ts";
import { size, start } from "./start.ts";

const mebibyte = 1 << 20;
const roundTripMillis = 150;

interface Table {
  title: string;
  feature: features.Feature;
  large: number;
  describe(size: number): string;
  /** The model's window, where the usual one is too small. */
  tokens?: number;
}

/** The columns are a tenth of the large size, the large size, and the tenth again from afar. */
async function compare({ title, feature, large, describe, tokens }: Table): Promise<void> {
  const stage = await setStage(tokens);
  const small = Math.round(large / 10);
  const columns = [
    { heading: describe(small), size: small, delayMillis: 0 },
    { heading: describe(large), size: large, delayMillis: 0 },
    { heading: `${describe(small)}, far`, size: small, delayMillis: roundTripMillis / 2 },
  ];
  const results: features.Times[] = [];
  for (const { size, delayMillis } of columns) {
    const { window, measure } = await feature(stage, size);
    stage.proxy.delayMillis = delayMillis;
    results.push(await measure());
    stage.proxy.delayMillis = 0;
    await window.page.close();
  }
  row(title, ...columns.map(({ heading }) => heading));
  for (const name of Object.keys(results[0] ?? {}))
    row(`  ${name}`, ...results.map((times) => times[name] as number));
}

const counted = (large: number) => ({ large, describe: (count: number) => count.toLocaleString("en") });
const sized = (large: number) => ({
  large,
  describe: (bytes: number) => `${(bytes / mebibyte).toFixed(1)} MiB`,
});

const parts: Record<string, () => Promise<void>> = {
  unpaired: () => start(false),
  paired: () => start(true),
  conversation: () =>
    compare({ title: "A conversation, in messages", feature: features.conversation, ...counted(10_000) }),
  project: () => compare({ title: "A workspace, in files", feature: features.project, ...counted(200_000) }),
  paste: () => compare({ title: "A paste", feature: features.paste, ...sized(1_000_000), tokens: mebibyte }),
  pdf: () => compare({ title: "A PDF", feature: features.pdf, ...sized(25 * mebibyte) }),
  edit: () =>
    compare({ title: "An edit that nothing checks", feature: features.editPython, ...sized(5 * mebibyte) }),
  checked: () =>
    compare({ title: "An edit to TypeScript", feature: features.editTypeScript, ...sized(5 * mebibyte) }),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
const unknown = names.find((name) => !Object.hasOwn(parts, name));
if (unknown) {
  console.error(`There is no part named ${unknown}: choose from ${Object.keys(parts).join(", ")}.`);
  process.exit(2);
}

size();
console.log(`“Far” is at ${roundTripMillis} ms round trip.`);
for (const name of names) await parts[name]?.().finally(cleanUp);
process.exit();
