/** What the endpoint and inline completion add, through the real host, beside asking the same server directly. */

import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Completer } from "../../client/endpoint/completion.ts";
import { Workspace } from "../../client/workspace/workspace.ts";
import { cleanUp, defer, tempDir } from "../../test/support/cleanup.ts";
import { startEndpoint, startRecorder } from "../../test/support/endpoint.ts";
import { makeLink } from "../../test/support/link.ts";
import { startModel } from "../../test/support/model.ts";
import { startHost, startHostBehindProxies } from "../../test/support/programs.ts";
import { percentile, row, spread, timed } from "../link/measure.ts";

const roundTripMillis = 100;
const agent = new Agent({ keepAlive: true });
const server = await startRecorder(await startModel([], { capabilities: ["completion", "insert"] }));

async function post(url: string, bytes: number): Promise<IncomingMessage> {
  const body = JSON.stringify({
    model: "scripted",
    messages: [{ role: "user", content: "word ".repeat(bytes / 5) }],
  });
  return (await once(request(`${url}/api/chat`, { method: "POST", agent }).end(body), "response"))[0];
}

async function repeated(
  runs: number,
  job: (run: number) => Promise<unknown>,
  gapMillis = 0,
): Promise<number[]> {
  const times: number[] = [];
  for (let run = -1; run < runs; run++) {
    const millis = await timed(() => job(run));
    if (run >= 0) times.push(millis);
    await sleep(gapMillis);
  }
  return times;
}

/** From the server's writing each of 500 tokens, at 100 a second, to the program's reading it. */
async function tokenDelays(url: string): Promise<number[]> {
  const [writtenAt, delays]: [number[], number[]] = [[], []];
  const token = {
    model: "scripted",
    created_at: new Date(),
    message: { role: "assistant", content: " word" },
    done: false,
  };
  server.handlers["POST /api/chat"] = async (response) => {
    for (response.flushHeaders(); writtenAt.length < 500; response.write(`${JSON.stringify(token)}\n`)) {
      await sleep(10);
      writtenAt.push(performance.now());
    }
    response.end();
  };
  const response = await post(url, 100);
  response.on("data", (chunk: Buffer) => {
    for (const _ of chunk.toString().matchAll(/\n/g))
      delays.push(performance.now() - (writtenAt[delays.length] ?? 0));
  });
  await once(response, "end");
  return delays;
}

function requestTimes(url: string, bytes: number, runs: number): Promise<number[]> {
  server.handlers["POST /api/chat"] = (response) => response.end("{}\n");
  return repeated(runs, async () => text(await post(url, bytes)));
}

async function nearby() {
  const { url } = await startEndpoint(await startHost({ model: server }));
  const [direct, through] = [await tokenDelays(server.url), await tokenDelays(url)];
  const added = (these: number[], those: number[]) =>
    `${(percentile(these, 0.5) - percentile(those, 0.5)).toFixed(2)} ms`;
  row("A token, direct, p50 / p99", spread(direct));
  row("A token, through the endpoint, p50 / p99", spread(through));
  row("Added to a token, p50", added(through, direct), "1 ms");
  for (const [name, bytes, runs] of [
    ["1 kB", 1e3, 100],
    ["200 kB", 2e5, 50],
    ["2 MB", 2e6, 10],
  ] as const)
    row(
      `Added to a request of ${name}, p50`,
      added(await requestTimes(url, bytes, runs), await requestTimes(server.url, bytes, runs)),
    );
}

async function farAway() {
  const { host, proxies } = await startHostBehindProxies({ model: server });
  const { url } = await startEndpoint(host);
  for (const proxy of proxies) proxy.delayMillis = roundTripMillis / 2;
  for (const [name, bytes] of [
    ["1 kB", 1e3],
    ["200 kB", 2e5],
    ["900 kB", 9e5],
  ] as const) {
    const trips = percentile(await requestTimes(url, bytes, 7), 0.5) / roundTripMillis;
    row(`A request of ${name}, in round trips of ${roundTripMillis} ms`, trips.toFixed(2), "1");
  }
}

/** The server answers at once, so all of the delay is ours: the rules, the secret test, the link and the host. */
async function completion() {
  const link = makeLink("Benchmark");
  await link.pair(await (await startHost({ model: server })).pair());
  const files = Object.fromEntries(
    Array.from({ length: 2000 }, (_, index) => [`src/${index % 200}/${index}.ts`, ""]),
  );
  const folder = await tempDir(files);
  const path = join(folder, "src/0/0.ts");
  const half = "export const total = items.reduce((sum, item) => sum + item.price, 0);\n".repeat(500);
  let document = "";
  const editor = {
    unsavedText: () => document,
    unsavedFiles: () => [path],
  } as unknown as Workspace["editor"];
  const workspace = new Workspace({
    folders: [folder],
    stateDir: await tempDir(),
    editor,
    rules: { deny: ["read_file(private/**)"] },
  });
  defer(() => workspace.close());
  const completer = new Completer(link, { mayRead: (file) => workspace.mayRead(file) });
  const suggestion = "x".repeat(200);
  server.handlers["POST /api/generate"] = (response) =>
    response.end(`${JSON.stringify({ response: suggestion, done: true })}\n`);
  const type = async (typed: string) => {
    document = `${half}${typed}\n${half}`;
    if (!(await completer.complete({ path, text: document, offset: half.length + typed.length })))
      throw new Error("No suggestion came.");
  };
  row(
    "Our share of a completion, p50 / p99",
    spread(await repeated(100, (run) => type(`let a${run} `), 50)),
    "10 ms",
  );
  row(
    "Typing along a suggestion, p50 / p99",
    spread(await repeated(100, (run) => type(`let a99 ${"x".repeat(run + 2)}`))),
  );
}

try {
  await nearby();
  await farAway();
  await completion();
} finally {
  agent.destroy();
  await cleanUp();
}
