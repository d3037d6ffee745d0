/** A scripted model behind Ollama's HTTP API. */

import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { defer } from "./cleanup.ts";

export interface ChatRequest {
  model: string;
  messages: {
    role: string;
    content: string;
    images?: string[];
    tool_name?: string;
    tool_calls?: unknown[];
  }[];
  tools?: { function: { name: string } }[];
  options?: Record<string, unknown>;
}

export interface Reply {
  /** A string is streamed word by word, anything else piece by piece. */
  text?: string | Iterable<string> | AsyncIterable<string>;
  thinking?: string;
  calls?: { name: string; args: Record<string, unknown> }[];
  /** The pause after each piece. */
  gapMillis?: number;
  doneReason?: "stop" | "length";
  promptTokens?: number;
  /** Refuses the request instead. */
  error?: { status: number; message: string };
}

export type Step = string | Reply | ((request: ChatRequest) => Reply | Promise<Reply>);

export const call = (name: string, args: Record<string, unknown> = {}): Reply => ({
  calls: [{ name, args }],
});

export interface ModelOptions {
  models?: string[];
  capabilities?: string[] | ((model: string) => string[]);
  window?: number;
  /** Serves /api/chat alone, as some gateways do. */
  chatOnly?: boolean;
}

/** Each request takes the next step. Once they are used up, `otherwise` answers. */
export async function startModel(steps: Step[] = [], options: ModelOptions = {}) {
  const {
    models = ["scripted:latest"],
    capabilities = ["completion", "tools", "thinking"],
    window = 32768,
  } = options;
  const model = {
    url: "",
    steps: [...steps],
    otherwise: { error: { status: 400, message: "the script has no more steps" } } as Step,
    /** The chat requests so far, without those that only warm the model. */
    requests: [] as ChatRequest[],
    /** How many answers the host hung up on. */
    cancelled: 0,
    /** The tool results in the latest request. */
    results: () =>
      model.requests
        .at(-1)
        ?.messages.filter(({ role }) => role === "tool")
        .map(({ content }) => content) ?? [],
  };

  async function chat(request: ChatRequest, response: ServerResponse) {
    if (request.options?.num_predict === 1) return stream({ text: "." }, request, response);
    model.requests.push(request);
    response.on("close", () => {
      if (!response.writableEnded) model.cancelled++;
    });
    const step = model.steps.shift() ?? model.otherwise;
    const reply =
      typeof step === "function" ? await step(request) : typeof step === "string" ? { text: step } : step;
    if (reply.error)
      response.writeHead(reply.error.status).end(JSON.stringify({ error: reply.error.message }));
    else await stream(reply, request, response);
  }

  const server = createServer(async (request, response) => {
    const body = (request.method === "POST" ? await json(request).catch(() => ({})) : {}) as ChatRequest;
    const answer = (value: unknown, status = 200) => response.writeHead(status).end(JSON.stringify(value));
    if (options.chatOnly && request.url !== "/api/chat") answer({ error: "not found" }, 404);
    else if (request.url === "/api/tags")
      answer({ models: models.map((name) => ({ name, model: name, size: 4e9 })) });
    else if (request.url === "/api/ps") answer({ models: [] });
    else if (request.method !== "POST") answer({ version: "0.24.0" });
    else if (![body.model, `${body.model}:latest`].some((name) => models.includes(name)))
      answer({ error: `model '${body.model}' not found` }, 404);
    else if (request.url === "/api/show")
      answer({
        capabilities: typeof capabilities === "function" ? capabilities(body.model) : capabilities,
        model_info: { "general.architecture": "llama", "llama.context_length": window },
      });
    else if (request.url === "/api/chat") await chat(body, response);
    else answer({ done: true });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return model;
}

export type Model = Awaited<ReturnType<typeof startModel>>;

const words = (text: string) => text.match(/\s*\S+|\s+/g) ?? [];

async function stream(reply: Reply, request: ChatRequest, response: ServerResponse) {
  const startedAt = performance.now();
  const send = (message: object, rest: object = { done: false }) =>
    response.write(
      `${JSON.stringify({ model: request.model, message: { role: "assistant", content: "", ...message }, ...rest })}\n`,
    );
  let pieces = 0;
  const sendAll = async (field: string, texts: Iterable<string> | AsyncIterable<string>) => {
    for await (const text of texts) {
      if (response.destroyed) return;
      send({ [field]: text });
      pieces++;
      if (reply.gapMillis) await sleep(reply.gapMillis);
    }
  };

  response.writeHead(200, { "content-type": "application/x-ndjson" });
  await sendAll("thinking", words(reply.thinking ?? ""));
  await sendAll("content", typeof reply.text === "string" ? words(reply.text) : (reply.text ?? []));
  if (reply.calls)
    send({ tool_calls: reply.calls.map(({ name, args }) => ({ function: { name, arguments: args } })) });
  send(
    {},
    {
      done: true,
      done_reason: reply.doneReason ?? "stop",
      prompt_eval_count:
        reply.promptTokens ?? Math.ceil(JSON.stringify([request.messages, request.tools]).length / 4),
      eval_count: pieces,
      // The host counts whole milliseconds, and shows no rate for an answer that took none.
      eval_duration: Math.ceil(performance.now() - startedAt) * 1e6,
    },
  );
  response.end();
}
