/** A host and a paired myai-agent whose runs are measured. It needs Linux and GNU time. */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tempDir } from "../../test/support/cleanup.ts";
import { type Step, startModel } from "../../test/support/model.ts";
import { dist, launch, makeAgent, startHost, startHostBehindProxies } from "../../test/support/programs.ts";

export interface Figures {
  millis: number;
  /** Peak resident memory, in KiB. */
  programMemory: number;
  hostMemory: number;
}

export interface RunOptions {
  /** What the model does before it answers. */
  steps?: Step[];
  input?: string;
}

export type Stage = Awaited<ReturnType<typeof setStage>>;

/** With a round trip, the agent reaches the host through a proxy that adds it. */
export async function setStage(window: number, roundTripMillis: number) {
  const model = await startModel([], { window });
  const options = { model, config: `window = ${window}` };
  const { host, proxies } = roundTripMillis
    ? await startHostBehindProxies(options)
    : { host: await startHost(options), proxies: [] };
  const { stateDir, workspace, run } = await makeAgent();
  await run("--connect", await host.pair());
  const hostFile = (name: string) => `/proc/${host.process.child.pid}/${name}`;
  const memoryFile = join(await tempDir(), "memory");

  async function measure(program: string, args: string[], { steps = [], input = "" }: RunOptions = {}) {
    Object.assign(model, { steps: [...steps], otherwise: "Done.", requests: [] });
    for (const proxy of proxies) proxy.delayMillis = roundTripMillis / 2;
    await writeFile(hostFile("clear_refs"), "5"); // Resets the peak.
    const startedAt = performance.now();
    const running = launch("time", ["-f", "%M", "-o", memoryFile, dist(program), ...args], {
      cwd: workspace,
    });
    running.child.stdin.end(input);
    const { code, stderr } = await running.exited;
    const millis = performance.now() - startedAt;
    for (const proxy of proxies) proxy.delayMillis = 0;
    if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${stderr}`);
    const hostMemory = Number(/VmHWM:\s*(\d+)/.exec(await readFile(hostFile("status"), "utf8"))?.[1]);
    return {
      millis,
      programMemory: Number(await readFile(memoryFile, "utf8")),
      hostMemory,
    } satisfies Figures;
  }

  return {
    model,
    host,
    stateDir,
    workspace,
    agent: (args: string[], options?: RunOptions) =>
      measure("myai-agent", ["--state-dir", stateDir, ...args], options),
    relay: (args: string[], options?: RunOptions) =>
      measure("myai-relay", ["--state-dir", host.stateDir, ...args], options),
  };
}
