/** How soon the chat of myai-agent takes keys, and how soon it shows them, beside opencode and pi. */

import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { writeConversation } from "../../test/support/large-inputs.ts";
import { startAll } from "../../test/support/programs.ts";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { agentCommand, keys, openChat, openTerminal, type Terminal } from "../../test/support/terminal.ts";
import { opencodeFiles, opencodeProgram, peerHome } from "../peers/agents.ts";
import { MODEL } from "../peers/model.ts";

const RUNS = 3;
const MESSAGES = Number(process.argv[2] ?? 10_000);
/** No agent has this on its first screen. */
const TYPED = "zqxjkvbwzqxjkvbwzqxjkvbwzqxjkvbwzqxjkvbw";
const KEY_GAP_MILLIS = 40;

interface Contender {
  name: string;
  command: string[];
  env?: Record<string, string>;
  /** What shows that its prompt is drawn. */
  prompt: string;
}

const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const millis = (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} ms`;

function printRow(name: string, ...cells: string[]): void {
  console.log(name.padEnd(36) + cells.map((cell) => cell.padStart(20)).join(""));
}

/** The time that each key takes to show, from the key at `from` on. */
async function keyTimes(terminal: Terminal, from: number): Promise<number[]> {
  const times = [];
  for (let index = from; index < TYPED.length; index++) {
    await sleep(KEY_GAP_MILLIS);
    const pressedAt = performance.now();
    terminal.type(TYPED[index]);
    await terminal.shows(TYPED.slice(0, index + 1));
    times.push(performance.now() - pressedAt);
  }
  return times;
}

/** A shell holds the launch back until the terminal is ready, so that only the agent is timed. */
async function launch({ command, env, prompt }: Contender, cwd: string, typesOn: boolean) {
  const terminal = await openTerminal(
    ["sh", "-c", 'stty -echo; echo ready; read go; exec "$@"', "sh", ...command],
    { cwd, env },
  );
  await terminal.answer("ready", "\n");
  const launchedAt = performance.now();
  await terminal.answer(prompt, TYPED.slice(0, 2));
  await terminal.shows(TYPED.slice(0, 2));
  const firstKey = performance.now() - launchedAt;
  const later = typesOn ? await keyTimes(terminal, 2) : [];
  // A draft that was left would show at the next launch before any key.
  terminal.type(keys.ctrl("u"));
  await terminal.shows((screen) => !screen.includes(TYPED.slice(0, 2)));
  await terminal.stop("SIGKILL");
  return { firstKey, later };
}

/** The first launch, in which an agent fills its caches, is left out. */
async function measure(contender: Contender, cwd: string): Promise<number> {
  const runs = [];
  for (let run = 0; run <= RUNS; run++) runs.push(await launch(contender, cwd, run === RUNS));
  const firstKey = percentile(
    runs.slice(1).map((run) => run.firstKey),
    0.5,
  );
  const { later } = runs[RUNS];
  printRow(contender.name, millis(firstKey), millis(percentile(later, 0.5)), millis(Math.max(...later)));
  return firstKey;
}

async function peers(baseUrl: string, workspace: string): Promise<Contender[]> {
  const program = (path: string) => join(toolsDir, "peers", "node_modules", path);
  const local = { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: MODEL }] };
  return [
    {
      name: "pi",
      command: [program(".bin/pi"), "--offline", "--provider", "local", "--model", MODEL],
      env: await peerHome(workspace, { ".pi/agent/models.json": { providers: { local } } }),
      prompt: "────",
    },
    {
      name: "opencode",
      command: [program(opencodeProgram)],
      env: await peerHome(workspace, opencodeFiles(baseUrl)),
      prompt: "Ask anything",
    },
  ];
}

async function main(): Promise<void> {
  const { agent, host, model } = await startAll([], {}, { window: 8192 });
  console.log(
    `${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}. Medians of ${RUNS} launches.`,
  );
  printRow("", "Launch to first key", "Later keys, p50", "Slowest key");
  const ours = await measure(
    { name: "myai-agent", command: agentCommand(agent), prompt: "›" },
    agent.workspace,
  );
  const theirs = [];
  const folder = await tempDir();
  for (const peer of await peers(`${model.url}/v1`, folder)) theirs.push(await measure(peer, folder));
  printRow("The faster peer's over ours", (Math.min(...theirs) / ours).toFixed(1));
  printRow("Target", "150 ms and 4");

  await writeConversation(host, model, "Long", MESSAGES);
  const chat = await openChat(agent, ["--resume"]);
  await chat.answer("❯ Long", "\r");
  // A review fetches the whole conversation, which otherwise opens with its last turns only.
  await chat.answer(/question \d+.*Ask, @/s, "/diff\r");
  await chat.answer("no workspace", TYPED.slice(0, 2));
  const later = await keyTimes(chat, 2);
  printRow(`In ${MESSAGES} messages`, "", millis(percentile(later, 0.5)), millis(Math.max(...later)));
  printRow("Target", "", "16 ms");
}

await main().finally(cleanUp);
