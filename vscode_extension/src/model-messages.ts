import type { Call, ChatMessage } from "@myai-relay/client/link/protocol.gen.ts";
import type { ModelApi, RequestMessage } from "./model-api.ts";

/** By VS Code's numbers. Only its own chat sends the system's. */
const roles: Record<number, ChatMessage["role"]> = { 1: "user", 2: "assistant", 3: "system" };

/** VS Code puts results among the parts of a user's message. Model servers take each as a message, and no picture in one. */
export function toChatMessages(api: ModelApi, messages: readonly RequestMessage[]): ChatMessage[] {
  const made = new Map<string, Call>();
  return messages.flatMap(({ role, content }) => {
    const calls = content
      .filter((part) => part instanceof api.LanguageModelToolCallPart)
      .map(({ callId, name, input }) => ({ id: callId, name, args: input ?? {} }));
    for (const call of calls) made.set(call.id, call);
    const results = content
      .filter((part) => part instanceof api.LanguageModelToolResultPart)
      .map(({ callId, content }) => ({ answers: made.get(callId), ...contentOf(api, content) }));
    const own = contentOf(api, content);
    const images = [...results.flatMap(({ images }) => images), ...own.images];
    const saysAnything = own.text !== "" || images.length > 0 || calls.length > 0 || results.length === 0;
    return [
      ...results.map(({ answers, text }): ChatMessage => ({ role: "tool", text, answers })),
      ...(saysAnything ? [{ role: roles[role] ?? "user", text: own.text, images, calls }] : []),
    ];
  });
}

/** A part of any other kind, such as a mark for another vendor's cache, means nothing to the model. */
function contentOf(api: ModelApi, parts: readonly unknown[]): { text: string; images: string[] } {
  const content = { text: "", images: [] as string[] };
  for (const part of parts) {
    if (part instanceof api.LanguageModelTextPart) content.text += part.value;
    else if (part instanceof api.LanguageModelPromptTsxPart) content.text += JSON.stringify(part.value);
    else if (isData(part) && part.mimeType.startsWith("image/"))
      content.images.push(Buffer.from(part.data).toString("base64"));
    else if (isData(part) && /^text\/|[/+]json$/.test(part.mimeType))
      content.text += Buffer.from(part.data).toString();
  }
  return content;
}

/** The class of such parts came later than the rest of the API. */
function isData(part: unknown): part is { mimeType: string; data: Uint8Array } {
  const { mimeType, data } = Object(part);
  return typeof mimeType === "string" && ArrayBuffer.isView(data);
}
