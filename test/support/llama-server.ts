/** llama.cpp's server: a real OpenAI-style peer. */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type LaunchOptions, launch } from "./programs.ts";
import { toolsDir, weightsOf } from "./real-ollama.ts";
import { unusedPort } from "./sshd.ts";

/** Serves the weights of a model that an Ollama on this machine has. It returns the server's address. */
export async function startLlamaServer(ollamaUrl: string, model: string, flags: string[]): Promise<string> {
  return serveWeights(await weightsOf(ollamaUrl, model), model, flags);
}

/** Serves a GGUF file under the name `model`. It returns the server's address. */
export async function serveWeights(
  weights: string,
  model: string,
  flags: string[],
  options?: LaunchOptions,
): Promise<string> {
  const port = String(await unusedPort());
  const args = [
    "--model",
    weights,
    "--alias",
    model,
    "--host",
    "127.0.0.1",
    "--port",
    port,
    "--offline",
    ...flags,
  ];
  const server = launch(join(toolsDir, "llama.cpp", "bin", "llama-server"), args, options);
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.child.exitCode !== null) throw new Error(`llama-server ended: ${server.stderr}`);
    await sleep(100);
  }
  return url;
}
