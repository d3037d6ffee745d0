/** Stands between an agent and the server. It gives every agent the same limits, and keeps replies on disk. */

import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type ChatRequest, parseReply, type Reply, reproducible } from "./chat.ts";
import { send } from "./server.ts";

export const MAX_REQUESTS = 8;
export const MAX_REPLY_TOKENS = 512;

/** Routes that ask no work of the model. */
const FREE_ROUTE = /^\/(v1\/)?(models|props|health|tokenize|apply-template)\b/;

export interface Exchange {
  request: ChatRequest;
  /** Missing if the proxy or the server refused. */
  reply?: Reply;
  error?: string;
}

export interface ProxyOptions {
  /** The Unix socket to listen on. */
  socket: string;
  server: string;
  /** The replies of this model, with this chat template. */
  cacheDir: string;
  maxRequests: number;
}

/** Serves one task. */
export async function startProxy({ socket, server, cacheDir, maxRequests }: ProxyOptions) {
  const exchanges: Exchange[] = [];
  const pending = new Set<Promise<void>>();
  let lastActive = Date.now();
  let failure: unknown;

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path, body] = [incoming.url ?? "", await text(incoming)];
    if (FREE_ROUTE.test(path)) return void (await forward(server + path, body, response));
    if (!path.endsWith("/chat/completions")) return refuse(response, 404, "There is no such route.");

    const exchange: Exchange = { request: limited(JSON.parse(body)) };
    if (exchanges.push(exchange) > maxRequests) {
      exchange.error = "This task may make no more requests.";
      return refuse(response, 400, exchange.error);
    }
    const request = JSON.stringify(exchange.request);
    const file = join(cacheDir, createHash("sha256").update(request).digest("hex"));
    if (existsSync(file)) {
      const answer = await readFile(file, "utf8");
      exchange.reply = parseReply(answer);
      const type = exchange.request.stream ? "text/event-stream" : "application/json";
      return void response.writeHead(200, { "content-type": type }).end(answer);
    }
    const answer = await forward(`${server}/v1/chat/completions`, request, response);
    exchange.reply = parseReply(answer);
    if (!exchange.reply) {
      exchange.error = answer.trim().split("\n").at(-1);
      return;
    }
    await mkdir(cacheDir, { recursive: true });
    await writeFile(`${file}.${process.pid}`, answer);
    await rename(`${file}.${process.pid}`, file);
  }

  const listener = createServer((incoming, response) => {
    const served = serve(incoming, response)
      .catch((error) => {
        failure ??= error;
        response.destroy();
      })
      .finally(() => {
        pending.delete(served);
        lastActive = Date.now();
      });
    pending.add(served);
  });
  await once(listener.listen(socket), "listening");
  listener.unref(); // A run that fails must still end.

  return {
    /** How long the agent has had no request under way. */
    idleMs: () => (pending.size > 0 ? 0 : Date.now() - lastActive),
    /** Throws if the server could not be reached, which must not count against the agent. */
    async finish(): Promise<Exchange[]> {
      await Promise.all(pending);
      listener.close().closeAllConnections();
      if (failure) throw failure;
      return exchanges;
    },
  };
}

function limited({ model: _, max_completion_tokens, ...request }: ChatRequest): ChatRequest {
  const asked = Number(max_completion_tokens ?? request.max_tokens) || MAX_REPLY_TOKENS;
  const messages = reproducible(request.messages);
  return { ...request, messages, temperature: 0, max_tokens: Math.min(asked, MAX_REPLY_TOKENS) };
}

/** Passes the server's answer on as it comes, and returns all of it, even if the agent hangs up. */
async function forward(url: string, body: string, response: ServerResponse): Promise<string> {
  const upstream = await send(url, body);
  response.writeHead(upstream.statusCode ?? 502, { "content-type": upstream.headers["content-type"] ?? "" });
  let answer = "";
  for await (const chunk of upstream.setEncoding("utf8")) {
    answer += chunk;
    response.write(chunk);
  }
  response.end();
  return answer;
}

/** No agent retries after a status of 400 or 404. */
function refuse(response: ServerResponse, status: 400 | 404, message: string): void {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { message, type: "invalid_request_error" } }));
}
