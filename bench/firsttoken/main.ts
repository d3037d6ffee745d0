/** Time to first token on real Ollama over five turns: myai-agent beside Continue's CLI, the leanest peer. */

import { join } from "node:path";
import { cleanUp, defer, tempDir } from "../../test/support/cleanup.ts";
import { PRETRAINED_MODEL, startPretrainedOllama } from "../../test/support/pretrained.ts";
import { launch, makeAgent, startHost } from "../../test/support/programs.ts";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { startStopwatch } from "./stopwatch.ts";

/** The peer cannot set a window, so both get the one that Ollama gives by default. */
const WINDOW = 4096;
const FILES = { "cart.js": "exports.total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n" };
const PROMPTS = [
  "How should this shop store its carts?",
  "Would SQLite be enough?",
  "And with a thousand customers at once?",
  "What should be indexed?",
  "Sum that up in one sentence.",
];

type Ask = (prompt: string, first: boolean) => Promise<{ code: number | null; stderr: string }>;

interface Contender {
  name: string;
  /** The options with which its requests load the model. */
  loadWith: object;
  start(modelUrl: string): Promise<Ask>;
}

const ours: Contender = {
  name: "myai-agent",
  loadWith: { shift: false },
  async start(url) {
    const host = await startHost({ model: { url }, config: `window = ${WINDOW}` });
    const agent = await makeAgent(FILES);
    await agent.run("--connect", await host.pair());
    return (prompt, first) => agent.run(...(first ? [] : ["--continue"]), prompt);
  },
};

const peer: Contender = {
  name: "Continue CLI",
  loadWith: {},
  async start(url) {
    const model = {
      name: "model",
      provider: "openai",
      model: PRETRAINED_MODEL,
      apiBase: `${url}/v1`,
      apiKey: "none",
    };
    const home = await tempDir({
      "config.yaml": JSON.stringify({ name: "bench", version: "1", schema: "v1", models: [model] }),
    });
    const options = { cwd: await tempDir(FILES), env: { HOME: home } };
    const program = join(toolsDir, "peers", "node_modules", ".bin", "cn");
    return (prompt, first) => {
      const args = ["--config", join(home, "config.yaml"), ...(first ? [] : ["--resume"]), "--print", prompt];
      const running = launch(program, args, options);
      running.child.stdin.end();
      return running.exited;
    };
  },
};

/** Each contender gets a new server, with the model loaded and nothing in its cache. */
async function measure({ name, loadWith, start }: Contender): Promise<number[]> {
  const ollama = await startPretrainedOllama();
  defer(ollama.stop);
  const load = {
    model: PRETRAINED_MODEL,
    prompt: "Hi",
    raw: true,
    stream: false,
    options: { num_ctx: WINDOW, num_predict: 1 },
  };
  await fetch(`${ollama.url}/api/generate`, {
    method: "POST",
    body: JSON.stringify({ ...load, ...loadWith }),
  });
  const stopwatch = await startStopwatch(ollama.url);
  const ask = await start(stopwatch.url);

  const waits: number[] = [];
  for (const [turn, prompt] of PROMPTS.entries()) {
    const launchedAt = performance.now();
    const { code, stderr } = await ask(prompt, turn === 0);
    // The user waits for the answer, which may follow a question of the agent's own.
    const readings = stopwatch.readings.splice(0);
    const reading = readings.at(-1);
    if (code !== 0 || !reading) throw new Error(`${name} failed: ${stderr}`);
    const since = (from: number) => `${((reading.firstTokenAt - from) / 1000).toFixed(2)} s`;
    const times = `${since(launchedAt)} after launch, ${since(reading.askedAt)} after the request`;
    const tokens = readings.map(({ promptTokens }) => promptTokens).join(" + ");
    console.log(`${name}, turn ${turn + 1}: ${tokens} tokens read; first token ${times}`);
    waits.push(reading.firstTokenAt - launchedAt);
  }
  return waits;
}

const ourWaits = await measure(ours).finally(cleanUp);
const peerWaits = await measure(peer).finally(cleanUp);
const ratio = (turn: number) => ((ourWaits[turn] ?? 0) / (peerWaits[turn] ?? 0)).toFixed(2);
console.log(
  `Ours over the peer's, from launch: ${ratio(0)} on the first turn (target 0.5), ${ratio(4)} on the fifth (target 1).`,
);
