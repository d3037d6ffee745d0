import type { ChatContext } from "./context.ts";

/** Puts a text that was not sent back in its conversation's composer, ahead of what was typed since. */
export function returnText(chat: ChatContext, conversation: string, text: string): void {
  const typed = chat.drafts.of(conversation).text;
  if (conversation === chat.open.id) chat.store.publish({ type: "compose", text });
  else void chat.updateDraft({ text: [text, typed].filter(Boolean).join("\n\n") }, conversation);
}
