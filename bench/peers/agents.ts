/** How each agent is pointed at an OpenAI-style server and given a prompt. All else is left at its default. */

import { join } from "node:path";
import { tempDir } from "../../test/support/cleanup.ts";
import { launch, makeAgent, startHost } from "../../test/support/programs.ts";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { MODEL, type ReadTool } from "./model.ts";

export type Ask = (prompt: string) => ReturnType<typeof launch>["exited"];

export interface Agent {
  name: string;
  read: ReadTool;
  /** Does what a user does once. Each call of the result launches the agent for a new conversation. */
  setUp(modelUrl: string, workspace: string): Promise<Ask>;
}

export const ours: Agent = {
  name: "myai-agent",
  read: { name: "read_file", args: (path) => ({ path }) },
  async setUp(modelUrl, workspace) {
    const host = await startHost({ args: ["--openai", modelUrl] });
    const agent = await makeAgent();
    await agent.run("--workspace", workspace, "--connect", await host.pair());
    return (prompt) => agent.run("--workspace", workspace, prompt);
  },
};

/** The environment of a peer that has a home folder of its own, which holds `files`. */
export async function peerHome(workspace: string, files: Record<string, object>) {
  const texts = Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)]);
  const home = await tempDir(Object.fromEntries(texts));
  const folders = ["CONFIG", "DATA", "STATE", "CACHE"].map((kind) => [`XDG_${kind}_HOME`, home]);
  return { ...Object.fromEntries(folders), HOME: home, PWD: workspace };
}

/** A peer runs with an empty standard input. */
async function installed(program: string, workspace: string, files: Record<string, object> = {}) {
  const env = await peerHome(workspace, files);
  const run = (...args: string[]) => {
    const running = launch(join(toolsDir, "peers", "node_modules", program), args, { cwd: workspace, env });
    running.child.stdin.end();
    return running.exited;
  };
  return { home: env.HOME, run };
}

const continueCli: Agent = {
  name: "@continuedev/cli",
  read: { name: "Read", args: (filepath) => ({ filepath }) },
  async setUp(apiBase, workspace) {
    const models = [{ name: MODEL, provider: "openai", model: MODEL, apiBase, apiKey: "none" }];
    const config = { name: "bench", version: "1", schema: "v1", models };
    const { home, run } = await installed(".bin/cn", workspace, { "config.yaml": config });
    return (prompt) => run("--config", join(home, "config.yaml"), "--print", prompt);
  },
};

const cline: Agent = {
  name: "cline",
  read: { name: "read_files", args: (path) => ({ files: [{ path }] }) },
  async setUp(url, workspace) {
    const { run } = await installed(".bin/cline", workspace);
    const provider = ["--provider", "openai-compatible"];
    await run("auth", ...provider, "--baseurl", url, "--modelid", MODEL, "--apikey", "none");
    return run;
  },
};

/** The package's install script does nothing but put this program in place. */
export const opencodeProgram = `opencode-linux-${process.arch}/bin/opencode`;

export function opencodeFiles(baseURL: string) {
  const local = { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models: { [MODEL]: {} } };
  return { "opencode/opencode.json": { model: `local/${MODEL}`, provider: { local } } };
}

const opencode: Agent = {
  name: "opencode-ai",
  read: { name: "read", args: (filePath) => ({ filePath }) },
  async setUp(baseURL, workspace) {
    const { run } = await installed(opencodeProgram, workspace, opencodeFiles(baseURL));
    return (prompt) => run("run", prompt);
  },
};

export const peers: Agent[] = [continueCli, cline, opencode];
