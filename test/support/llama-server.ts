/** llama.cpp's server: a real OpenAI-style peer. */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "./programs.ts";
import { toolsDir } from "./real-ollama.ts";
import { unusedPort } from "./sshd.ts";

/** Serves the weights of a model that an Ollama on this machine has. It returns the server's address. */
export async function startLlamaServer(ollamaUrl: string, model: string, flags: string[]): Promise<string> {
  const shown = await fetch(`${ollamaUrl}/api/show`, { method: "POST", body: JSON.stringify({ model }) });
  const { modelfile } = (await shown.json()) as { modelfile: string };
  const weights = /^FROM (.+)$/m.exec(modelfile)?.[1] ?? "";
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
  const server = launch(join(toolsDir, "llama.cpp", "bin", "llama-server"), args);
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.child.exitCode !== null) throw new Error(`llama-server ended: ${server.stderr}`);
    await sleep(100);
  }
  return url;
}
