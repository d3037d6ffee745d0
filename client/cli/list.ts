import type { Chat } from "../chat/chat.ts";
import { findConversations } from "../chat/search.ts";
import { timeAgo } from "../chat/ui/common/format.ts";
import type { Conversation } from "../link/protocol.gen.ts";
import { words } from "./words.ts";
import { oneLine, write } from "./write.ts";

export function whenListed(chat: Chat): Promise<void> {
  return new Promise((listed) => {
    chat.subscribe(() => chat.state.listed && listed());
    if (chat.state.listed) listed();
  });
}

/** When a conversation was last used, where it works, and how it stands. */
export function conversationFacts({ updatedAt, workspaceName, task, running }: Conversation): string {
  const standing = task ? words.taskStates[task.state] : running && words.running;
  return [standing, timeAgo(updatedAt, words.language), workspaceName].filter(Boolean).join(" · ");
}

/** `myai-agent /list [WORDS]`: one line for each conversation, newest first, in fields that tabs part. */
export async function printList(chat: Chat, query: string): Promise<void> {
  await Promise.all([whenListed(chat), chat.dispatch({ type: "search", query })]);
  const rows = findConversations(chat.state, query).map((row) =>
    [row.id, row.title || words.newChat, conversationFacts(row), ...(row.excerpt ? [row.excerpt] : [])]
      .map(oneLine)
      .join("\t"),
  );
  write(process.stdout, rows.map((row) => `${row}\n`).join(""));
  if (rows.length === 0) write(process.stderr, `${query ? words.noMatches : words.noConversations}\n`);
  if (chat.state.search?.more) write(process.stderr, `${words.searchStatus.more}\n`);
}
