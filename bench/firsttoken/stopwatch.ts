/**
 * Stands between an agent and Ollama. The real model reads each prompt, up to its first token, and is
 * timed. The agent then gets a fixed answer, so that every agent's conversation grows alike.
 */

import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json, text } from "node:stream/consumers";
import { defer } from "../../test/support/cleanup.ts";

const ANSWER =
  "It depends on how the data is read and written. Start with the simplest design that works, measure it on real input, and change only the part that turns out to be slow.";

export interface Reading {
  /** When the request came and when the first token did, on the clock of `performance.now()`. */
  askedAt: number;
  firstTokenAt: number;
  promptTokens: number;
}

interface ChatRequest {
  options?: object;
  stream_options?: object;
}

/** Unlike fetch, this has no time limit, and a slow machine may read a prompt for minutes. */
async function send(url: string, method: string, body: string): Promise<IncomingMessage> {
  const outgoing = request(url, { method, headers: { "content-type": "application/json" } });
  outgoing.end(body);
  return (await once(outgoing, "response"))[0];
}

export async function startStopwatch(ollamaUrl: string) {
  const readings: Reading[] = [];

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(incoming);
    const url = ollamaUrl + incoming.url;
    const native = incoming.url === "/api/chat";
    if (!native && incoming.url !== "/v1/chat/completions") {
      const answer = await send(url, incoming.method ?? "GET", body);
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
      return;
    }
    const askedAt = performance.now();
    const { stream_options: _, ...chat }: ChatRequest = JSON.parse(body);
    const limit = native ? { options: { ...chat.options, num_predict: 1 } } : { max_tokens: 1 };
    const answer = await send(url, "POST", JSON.stringify({ ...chat, ...limit, stream: false }));
    const counts = (await json(answer)) as { prompt_eval_count?: number; usage?: { prompt_tokens: number } };
    const promptTokens = counts.prompt_eval_count ?? counts.usage?.prompt_tokens;
    if (!promptTokens) throw new Error(`Ollama answered ${JSON.stringify(counts)}`);
    readings.push({ askedAt, firstTokenAt: performance.now(), promptTokens });
    const message = { role: "assistant", content: ANSWER };
    if (native) {
      response.end(`${JSON.stringify({ message, done: true })}\n`);
    } else {
      const chunk = { choices: [{ index: 0, delta: message, finish_reason: "stop" }] };
      response.setHeader("content-type", "text/event-stream");
      response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
    }
  }

  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, readings };
}
