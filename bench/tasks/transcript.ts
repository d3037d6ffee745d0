/** Writes an attempt down for a person to read. */

import type { Attempt } from "./attempt.ts";
import { type Call, textOf } from "./chat.ts";
import type { Task } from "./task.ts";

export function transcript(task: Task, { failure, exchanges, diff }: Attempt): string {
  const lines = [`${task.name}: ${task.prompt}`];
  const shown = new Set<string>();
  for (const [index, { request, reply, error, read }] of exchanges.entries()) {
    const { messages, tools = [], ...settings } = request;
    const offered = tools.map((tool) => tool.function.name).join(" ") || "none";
    lines.push("", `======== request ${index + 1}: ${messages.length} messages, ${read} new tokens`);
    lines.push(`tools: ${offered}; ${JSON.stringify(settings)}`);
    for (const message of messages) {
      const body = spoken(textOf(message), message.tool_calls);
      if (!shown.has(body)) lines.push(`---- ${message.role}`, body);
      shown.add(body);
    }
    const body = reply ? spoken(reply.text, reply.calls) : `${error}`;
    shown.add(body);
    lines.push(reply ? `---- REPLY: ${reply.written} tokens, ${reply.finishReason}` : "---- REFUSED", body);
  }
  lines.push("", "======== diff", diff, `======== ${failure ? `FAILED: ${failure}` : "PASSED"}`, "");
  return lines.join("\n");
}

function spoken(text: string, calls: Call[] = []): string {
  const made = calls.map((call) => `CALL ${call.function.name} ${call.function.arguments}`);
  return [text, ...made].filter(Boolean).join("\n");
}
