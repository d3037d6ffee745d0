import type { Link } from "../link/link.ts";
import type { ChatPiece, ChatRequest } from "../link/protocol.gen.ts";
import { openStream } from "../link/stream.ts";

/** Gets one message of a home model, for a program that keeps its own history and runs its own tools. */
export async function* chat(
  link: Link,
  request: ChatRequest,
  signal: AbortSignal,
): AsyncGenerator<ChatPiece> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const { data } of openStream(
    link,
    { kind: "chat" },
    Buffer.from(JSON.stringify(request)),
    signal,
  )) {
    const lines = (unfinished + decoder.decode(data, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
