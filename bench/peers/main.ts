/** myai-agent, through the real host and the encrypted link, beside three other agents. Arguments pick peers. */

import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { type Agent, ours, peers } from "./agents.ts";
import { type Exchange, startTimingModel } from "./model.ts";

const RUNS = 5;
const FILES = 10;
const LONG_TURN = 200;
/** A single step is too noisy to compare, so each end of the long turn is this many. */
const STEPS_COMPARED = 10;

interface Turn {
  launchedAt: number;
  exchanges: Exchange[];
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** From the end of each answer to the arrival of the next request. */
const stepTimes = ({ exchanges }: Turn) =>
  exchanges.slice(1).map(({ askedAt }, step) => askedAt - exchanges[step].answeredAt);

/** The first turn, in which an agent fills its caches, is left out. */
async function runTurns(agent: Agent, fileCount: number): Promise<Turn[]> {
  const words = Array.from({ length: fileCount }, (_, index) => `word${index}end`);
  const sources = words.map((word, index) => [`file${index}.js`, `export const name = "${word}";\n`]);
  const workspace = await tempDir(Object.fromEntries(sources));
  const files = words.map((word, index) => ({ word, path: join(workspace, sources[index][0]) }));
  const model = await startTimingModel({ tool: agent.read, files });
  const ask = await agent.setUp(model.url, workspace);

  const turns: Turn[] = [];
  for (let run = 0; run <= RUNS; run++) {
    const launchedAt = performance.now();
    const { code, stdout, stderr } = await ask("Read each file of this project.");
    const exchanges = model.exchanges.splice(0);
    if (code !== 0 || exchanges.length !== fileCount + 1) {
      throw new Error(`${agent.name} ended after ${exchanges.length} requests:\n${stdout}${stderr}`);
    }
    turns.push({ launchedAt, exchanges });
  }
  return turns.slice(1);
}

function printRow(name: string, ...cells: string[]): void {
  console.log(name.padEnd(28) + cells.map((cell) => cell.padStart(22)).join(""));
}

async function measure(agent: Agent) {
  const turns = await runTurns(agent, FILES).finally(cleanUp);
  const step = median(turns.flatMap(stepTimes));
  const launch = median(turns.map(({ launchedAt, exchanges }) => exchanges[0].askedAt - launchedAt));
  const prompt = turns[0].exchanges[0].promptSize;
  printRow(agent.name, `${step.toFixed(1)} ms`, `${(launch / 1000).toFixed(2)} s`, `${prompt}`);
  return { step, launch, prompt };
}

async function compare(chosen: Agent[]): Promise<void> {
  printRow("", "Step, p50", "Launch to request", "Prompt, characters");
  const our = await measure(ours);
  const theirs: (typeof our)[] = [];
  for (const peer of chosen) theirs.push(await measure(peer));
  if (theirs.length === 0) return;
  const ratio = (figure: keyof typeof our) =>
    (our[figure] / Math.min(...theirs.map((their) => their[figure]))).toFixed(2);
  printRow("Ours over the best peer's", ratio("step"), ratio("launch"), ratio("prompt"));
  printRow("Target", "5 ms and 0.25", "0.35 s and 0.25");
}

async function longTurn(): Promise<void> {
  const turns = await runTurns(ours, LONG_TURN).finally(cleanUp);
  console.log(`\nA turn of ${LONG_TURN} steps:`);
  for (const last of [1 + STEPS_COMPARED, LONG_TURN / 2, LONG_TURN]) {
    const time = median(turns.flatMap((turn) => stepTimes(turn).slice(last - STEPS_COMPARED, last)));
    const request = `${(turns[0].exchanges[last].bytes / 1000).toFixed(0)} kB a request`;
    printRow(`Steps ${last - STEPS_COMPARED + 1} to ${last}`, `${time.toFixed(1)} ms`, request);
  }
}

const names = process.argv.slice(2);
const machine = `${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`;
console.log(`${machine}. Medians of ${RUNS} turns that read ${FILES} files.`);
await compare(peers.filter(({ name }) => names.length === 0 || names.includes(name)));
await longTurn();
