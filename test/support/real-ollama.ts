/** A real Ollama server of our own, on loopback, and the means to put models into it. */

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { request } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { unusedPort } from "./sshd.ts";

export const toolsDir = process.env.MYAI_TOOLS ?? join(homedir(), ".cache", "myai-relay-tools");

export interface RealOllama {
  url: string;
  /** What the server has logged so far. */
  log(): string;
  stop(): Promise<void>;
}

/** Starts a server that keeps its models and its key in `home`. */
export async function startRealOllama(home: string): Promise<RealOllama> {
  await mkdir(home, { recursive: true });
  const address = `127.0.0.1:${await unusedPort()}`;
  const server = spawn(join(toolsDir, "ollama", "bin", "ollama"), ["serve"], {
    env: { PATH: process.env.PATH, HOME: home, OLLAMA_HOST: address, OLLAMA_NO_CLOUD: "1" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  server.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await once(server, "spawn");
  const exited = once(server, "exit");
  const url = `http://${address}`;
  while (!(await fetch(url).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`Ollama ended: ${log}`);
    await sleep(100);
  }
  async function stop(): Promise<void> {
    server.kill();
    await exited;
  }
  return { url, log: () => log, stop };
}

export interface ModelSource {
  model: string;
  /** The folder of a Hugging Face model, and the files in it to use. */
  dir: string;
  files: string[];
  template: string;
  parameters?: Record<string, unknown>;
}

export async function createModel(url: string, { dir, files, ...settings }: ModelSource): Promise<void> {
  const digests: Record<string, string> = {};
  for (const file of files) {
    const hash = createHash("sha256");
    await pipeline(createReadStream(join(dir, file)), hash);
    digests[file] = `sha256:${hash.digest("hex")}`;
    await post(`${url}/api/blobs/${digests[file]}`, createReadStream(join(dir, file)));
  }
  await post(`${url}/api/create`, [JSON.stringify({ ...settings, files: digests, stream: false })]);
}

/** Returns the path of a model's GGUF file, in the store of an Ollama on this machine. */
export async function weightsOf(url: string, model: string): Promise<string> {
  const shown = await fetch(`${url}/api/show`, { method: "POST", body: JSON.stringify({ model }) });
  const { modelfile } = (await shown.json()) as { modelfile: string };
  return /^FROM (.+)$/m.exec(modelfile)?.[1] ?? "";
}

/** Unlike fetch, this has no time limit, and converting a model takes minutes. */
async function post(url: string, body: Iterable<string> | AsyncIterable<Buffer>): Promise<void> {
  const outgoing = request(url, { method: "POST" });
  // Ollama answers at once, and stops reading, if it already has a blob.
  pipeline(body, outgoing).catch(() => {});
  const [response] = await once(outgoing, "response");
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(`${url}: ${answer}`);
}
