/**
 * Counts the tokens that a server must read if it remembers all of one task, and nothing of other tasks.
 * The real server's own count would depend on what it happened to serve before.
 */

import { type ChatRequest, type Reply, textOf } from "./chat.ts";
import { query } from "./server.ts";

const READ_PER_SECOND = 22;
const WRITTEN_PER_SECOND = 9;

export function modelSeconds({ read, written }: { read: number; written: number }): number {
  return read / READ_PER_SECOND + written / WRITTEN_PER_SECOND;
}

export class Meter {
  private readonly remembered: number[][] = [];

  constructor(private readonly server: string) {}

  /** Returns how many tokens of the prompt are new, and remembers the prompt with its reply. */
  async read(request: ChatRequest, reply?: Reply): Promise<number> {
    const prompt = await this.render(request);
    const tokens = await this.tokenize(prompt);
    const known = Math.max(0, ...this.remembered.map((earlier) => sharedLength(earlier, tokens)));
    this.remembered.push(tokens);
    if (reply) {
      const withReply = await this.tokenize(await this.renderWithReply(request, prompt, reply));
      this.remembered.push(withReply.slice(0, tokens.length + reply.written));
    }
    return tokens.length - known;
  }

  private async renderWithReply(
    request: ChatRequest,
    prompt: string,
    { text, calls }: Reply,
  ): Promise<string> {
    // A request may open the reply itself, and the server then repeats that opening.
    const last = request.messages.at(-1);
    if (calls.length === 0) return prompt + text.slice(last?.role === "assistant" ? textOf(last).length : 0);
    const turn = [
      { role: "assistant", content: text, tool_calls: calls },
      { role: "user", content: "" },
    ];
    // The server refuses to render a call that the reply limit cut short.
    return this.render({ ...request, messages: [...request.messages, ...turn] }).catch(() => prompt);
  }

  private async render(request: ChatRequest): Promise<string> {
    return (await query<{ prompt: string }>(`${this.server}/apply-template`, request)).prompt;
  }

  private async tokenize(content: string): Promise<number[]> {
    return (await query<{ tokens: number[] }>(`${this.server}/tokenize`, { content })).tokens;
  }
}

function sharedLength(a: number[], b: number[]): number {
  const differs = a.findIndex((token, index) => token !== b[index]);
  return differs < 0 ? a.length : differs;
}
