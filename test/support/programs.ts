/** Runs the built programs in dist/ as users do. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defer, tempDir } from "./cleanup.ts";
import { type Model, type ModelOptions, type Step, startModel } from "./model.ts";
import { startProxy } from "./proxy.ts";

/** With MYAI_AGENT=standalone, every test that runs myai-agent runs the file that needs no Node. */
export function dist(name: string): string {
  const file =
    name === "myai-agent" && process.env.MYAI_AGENT === "standalone" ? "myai-agent-standalone" : name;
  return fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));
}

export interface LaunchOptions {
  cwd?: string;
  env?: Record<string, string>;
}

/** Starts a program, and gathers what it prints. It is killed at clean-up if it still runs. */
export function launch(command: string, args: string[], { cwd, env }: LaunchOptions = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const running = {
    child,
    stdout: "",
    stderr: "",
    exited: once(child, "close").then(([code]) => ({
      code: code as number | null,
      stdout: running.stdout,
      stderr: running.stderr,
    })),
    /** Resolves once either stream has printed a match. */
    printed(pattern: RegExp) {
      return new Promise<RegExpExecArray>((resolve, reject) => {
        const check = () => {
          const match = pattern.exec(running.stdout + running.stderr);
          if (match) resolve(match);
        };
        for (const stream of [child.stdout, child.stderr]) stream.on("data", check);
        check();
        void running.exited.then(() =>
          reject(
            new Error(`${command} ended without printing ${pattern}:\n${running.stdout}${running.stderr}`),
          ),
        );
      });
    },
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return running.exited;
    },
  };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      running[name] += text;
    });
  }
  defer(() => running.stop("SIGKILL"));
  return running;
}

export interface HostOptions {
  model?: Pick<Model, "url">;
  /** More flags. */
  args?: string[];
  /** The text of config.toml. */
  config?: string;
  stateDir?: string;
  port?: number;
  /** Providers, which must be stand-ins. */
  tunnels?: string;
  env?: Record<string, string>;
}

/**
 * Keeps the system from giving a host's port to another test while the host restarts. The host closes this
 * connection first, so its side lingers for a minute, during which only a program that names the port gets it.
 */
async function reservePort(port: number): Promise<void> {
  const socket = connect(port, "127.0.0.1");
  socket.write("GET /healthz HTTP/1.0\r\n\r\n");
  await once(socket.resume(), "close");
}

/** Starts a host on loopback, with no public tunnel. */
export async function startHost(options: HostOptions) {
  const stateDir = options.stateDir ?? (await tempDir());
  if (options.config !== undefined) await writeFile(join(stateDir, "config.toml"), options.config);
  const args = [
    "--state-dir",
    stateDir,
    "--tunnels",
    options.tunnels ?? "none",
    "--listen",
    `127.0.0.1:${options.port ?? 0}`,
  ];
  if (options.model) args.push("--ollama", options.model.url);
  const process = launch(dist("myai-relay"), [...args, ...(options.args ?? [])], options);
  const port = Number((await process.printed(/listening on \S+:(\d+)\./))[1]);
  await reservePort(port);

  const run = (...subcommand: string[]) =>
    launch(dist("myai-relay"), [...subcommand, "--state-dir", stateDir]).exited;
  const json = async (...subcommand: string[]) => JSON.parse((await run(...subcommand, "--json")).stdout);
  return {
    process,
    stateDir,
    port,
    url: `http://127.0.0.1:${port}`,
    run,
    json,
    pair: async (): Promise<string> => (await json("pair")).link,
    /** Ends this host, and starts another on the same state folder and, by default, the same port. */
    async restart(changes: HostOptions = {}, signal: NodeJS.Signals = "SIGTERM") {
      await process.stop(signal);
      return startHost({ ...options, stateDir, port, ...changes });
    },
  };
}

/** A host that devices can reach only through proxies, one for each of its addresses. */
export async function startHostBehindProxies(options: HostOptions, count = 1) {
  const proxies = await Promise.all(Array.from({ length: count }, startProxy));
  const advertise = proxies.flatMap(({ url }) => ["--advertise", url]);
  const host = await startHost({ ...options, args: [...advertise, ...(options.args ?? [])] });
  for (const proxy of proxies) proxy.target = host.port;
  return { host, proxies };
}

export type Host = Awaited<ReturnType<typeof startHost>>;

/** A myai-agent with a state folder and a workspace of its own. It has no terminal. */
export async function makeAgent(files: Record<string, string | Uint8Array> = {}) {
  const [stateDir, workspace] = [await tempDir(), await tempDir(files)];
  const start = (...args: string[]) =>
    launch(dist("myai-agent"), ["--state-dir", stateDir, ...args], { cwd: workspace });
  return { stateDir, workspace, start, run: (...args: string[]) => start(...args).exited };
}

/** A scripted model, a host, and a myai-agent that is paired with it. */
export async function startAll(
  steps: Step[],
  files: Record<string, string | Uint8Array> = {},
  modelOptions?: ModelOptions,
) {
  const model = await startModel(steps, modelOptions);
  const host = await startHost({ model });
  const agent = await makeAgent(files);
  const paired = await agent.run("--connect", await host.pair());
  if (paired.code !== 0) throw new Error(paired.stderr);
  return { model, host, agent };
}
