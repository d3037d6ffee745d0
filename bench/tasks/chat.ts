/** Chat requests and replies, as the proxy reads them. */

export interface Call {
  id?: string;
  type?: "function";
  function: { name: string; arguments: string };
}

export interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_calls?: Call[];
  tool_call_id?: string;
}

export interface ChatRequest {
  messages: Message[];
  tools?: { function: { name: string } }[];
  [setting: string]: unknown;
}

export interface Reply {
  text: string;
  calls: Call[];
  finishReason: string;
  /** Tokens that the model wrote. */
  written: number;
}

/** What differs between two runs of the same command, and what stands in for it. */
const NOISE: [RegExp, string][] = [
  [/(?<=^Current date: ).*$/gm, "2026-01-01"], // pi
  [/(?<=Ran \d+ tests? in )[\d.]+s/g, "0.001s"], // unittest
  [/\([\d.]+ms\)/g, "(1ms)"], // node --test
  [/(?<=duration_ms:? )[\d.]+/g, "1"],
  [/(?<=--- (FAIL|PASS): \S+ )\([\d.]+s\)/g, "(0.00s)"], // go test
  [/(?<=(ok|FAIL) *\t\S+\t)([\d.]+s|\(cached\))/g, "0.001s"],
  [/\bgoroutine \d+/g, "goroutine 1"],
  [/\b0x[0-9a-f]{8,}/g, "0xc000000000"],
];

export function withoutNoise(text: string): string {
  return NOISE.reduce((quiet, [pattern, standIn]) => quiet.replace(pattern, standIn), text);
}

/** Gives messages the same form in every run: calls are numbered, and output loses its dates and durations. */
export function reproducible(messages: Message[]): Message[] {
  const ids = new Map<string | undefined, string>();
  let calls = 0;
  return messages.map((original) => {
    const message = structuredClone(original);
    if (message.role !== "assistant") message.content = withoutNoise(textOf(message));
    for (const call of message.tool_calls ?? []) {
      ids.set(call.id, `call_${++calls}`);
      call.id = ids.get(call.id);
    }
    if (message.tool_call_id) message.tool_call_id = ids.get(message.tool_call_id);
    return message;
  });
}

export function textOf({ content }: Message): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");
}

/** Reads the body of llama-server's response, streamed or not. It returns nothing for a body that did not finish. */
export function parseReply(body: string): Reply | undefined {
  const chunks = body.startsWith("{") ? [body] : (body.match(/(?<=^data: )\{.*$/gm) ?? []);
  const reply: Reply = { text: "", calls: [], finishReason: "", written: 0 };
  for (const chunk of chunks) {
    const { choices, timings } = JSON.parse(chunk);
    const part = choices?.[0]?.delta ?? choices?.[0]?.message ?? {};
    reply.text += part.content ?? "";
    for (const { index = reply.calls.length, function: piece } of part.tool_calls ?? []) {
      reply.calls[index] ??= { type: "function", function: { name: piece.name, arguments: "" } };
      reply.calls[index].function.arguments += piece.arguments ?? "";
    }
    reply.finishReason = choices?.[0]?.finish_reason ?? reply.finishReason;
    reply.written = timings?.predicted_n ?? reply.written;
  }
  return reply.finishReason ? reply : undefined;
}
