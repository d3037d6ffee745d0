/** An OpenAI-style model that has an agent read files, one a step, and times the agent. */

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { defer } from "../../test/support/cleanup.ts";

export const MODEL = "scripted";
/** Wide enough that no agent compacts its prompt. */
const WINDOW = 131_072;

export interface ReadTool {
  name: string;
  args(path: string): object;
}

export interface Script {
  tool: ReadTool;
  /** Each file's absolute path, and a word that only it holds. */
  files: { path: string; word: string }[];
}

/** One request of the turn. Times are on the clock of `performance.now()`. */
export interface Exchange {
  /** When the whole request had arrived. */
  askedAt: number;
  answeredAt: number;
  bytes: number;
  /** The characters of the system prompt and the tool schemas. */
  promptSize: number;
}

interface ChatRequest {
  messages: { role: string; content: string | { text: string }[] | null }[];
  tools?: { function: { name: string } }[];
}

function promptSize({ messages, tools = [] }: ChatRequest): number {
  const system = messages
    .filter(({ role }) => role === "system" || role === "developer")
    .flatMap(({ content }) => (Array.isArray(content) ? content.map((part) => part.text) : [content]));
  return system.join("").length + JSON.stringify(tools).length;
}

interface Reply {
  delta: { content: string } | { tool_calls: object[] };
  isStep: boolean;
}

/** The script goes on only while each result holds the file that was asked for. */
function replyTo({ messages, tools }: ChatRequest, { tool, files }: Script): Reply {
  // Some agents also ask for a title, without tools.
  if (!tools?.length) return { delta: { content: "Reading files" }, isStep: false };
  const results = messages.filter(({ role }) => role === "tool");
  const step = results.length;
  const latest = JSON.stringify(results.at(-1));
  if (step > 0 && !latest.includes(files[step - 1].word)) {
    return { delta: { content: `That is not the file: ${latest}` }, isStep: false };
  }
  if (step === files.length) return { delta: { content: "I have read them all." }, isStep: true };
  const read = { name: tool.name, arguments: JSON.stringify(tool.args(files[step].path)) };
  const call = { index: 0, id: `call_${step}`, type: "function", function: read };
  return { delta: { tool_calls: [call] }, isStep: true };
}

function eventStream({ delta }: Reply): string {
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason: "tool_calls" in delta ? "tool_calls" : "stop" }] },
    { choices: [], usage: { prompt_tokens: 1000, completion_tokens: 10, total_tokens: 1010 } },
  ];
  const common = { id: "chat", object: "chat.completion.chunk", created: 1, model: MODEL };
  const events = [...chunks.map((chunk) => JSON.stringify({ ...common, ...chunk })), "[DONE]"];
  return events.map((event) => `data: ${event}\n\n`).join("");
}

export async function startTimingModel(script: Script) {
  const exchanges: Exchange[] = [];

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(incoming);
    const askedAt = performance.now();
    if (incoming.url === "/v1/models") {
      response.end(JSON.stringify({ object: "list", data: [{ id: MODEL, max_model_len: WINDOW }] }));
    } else if (incoming.url === "/v1/chat/completions") {
      const request: ChatRequest = JSON.parse(body);
      const reply = replyTo(request, script);
      const size = { bytes: Buffer.byteLength(body), promptSize: promptSize(request) };
      const stream = eventStream(reply);
      if (reply.isStep) exchanges.push({ askedAt, answeredAt: performance.now(), ...size });
      response.setHeader("content-type", "text/event-stream").end(stream);
    } else {
      response.writeHead(404).end();
    }
  }

  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, exchanges };
}
