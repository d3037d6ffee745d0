/** The llama-server that every agent uses. */

import { once } from "node:events";
import { existsSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { serveWeights } from "../../test/support/llama-server.ts";
import { type PretrainedName, pretrainedWeights } from "../../test/support/pretrained.ts";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { SUITE_DIR } from "./task.ts";

export const WINDOW = 16_384;

/** What build-native-cpu makes. */
const NATIVE_CPU = join(toolsDir, "native-cpu", "libggml-cpu.so");

/** Returns the server's address. */
export async function startServer(model: PretrainedName, threads: string): Promise<string> {
  const flags = [
    ...["--chat-template-file", join(SUITE_DIR, "templates", `${model}.jinja`)],
    ...["--threads", threads, "--poll", "0", "--no-op-offload", "--timeout", "86400"],
    ...["--parallel", "1", "--ctx-size", String(WINDOW), "--cache-ram", "2048"],
    // Guessing the next tokens from the prompt speeds up a reply that copies a file.
    ...["--spec-type", "ngram-simple", "--spec-ngram-simple-size-n", "6", "--spec-ngram-simple-size-m", "15"],
  ];
  const env: Record<string, string> = existsSync(NATIVE_CPU) ? { LD_PRELOAD: NATIVE_CPU } : {};
  return serveWeights(await pretrainedWeights(model), model, flags, { env });
}

/** Sends a GET, or a POST if there is a body. Unlike fetch, it waits for as long as the model needs. */
export async function send(url: string, body?: string): Promise<IncomingMessage> {
  const headers = { "content-type": "application/json" };
  const outgoing = request(url, { method: body ? "POST" : "GET", headers, agent: false }).end(body);
  return (await once(outgoing, "response"))[0];
}

export async function query<Answer>(url: string, body?: object): Promise<Answer> {
  const response = await send(url, body && JSON.stringify(body));
  const answer = await json(response);
  if (response.statusCode !== 200) throw new Error(`${url}: ${JSON.stringify(answer)}`);
  return answer as Answer;
}
