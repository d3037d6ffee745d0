import type { Conversation, SearchHit } from "../link/protocol.gen.ts";
import { matchesQuery } from "./text.ts";

/** The host's answer to the last search. While a newer query is on its way, the hits are still the earlier ones. */
export interface SearchView {
  query: string;
  hits: SearchHit[];
  /** Older conversations match too. */
  more: boolean;
  /** While it is `offline`, only titles can be searched. */
  status: "searching" | "done" | "offline";
}

type Titled = Pick<Conversation, "id" | "title" | "workspaceName">;

/** The conversations that a query finds by their title, their workspace or their messages, in the list's order. */
export function findConversations<Row extends Titled>(
  { conversations, search }: { conversations: Row[]; search: SearchView | null },
  query: string,
): (Row & Partial<Pick<SearchHit, "excerpt" | "seq">>)[] {
  if (!query.trim()) return conversations;
  const hits = new Map(search?.hits.map((hit) => [hit.conversation, hit]));
  return conversations.flatMap((row) => {
    const { excerpt, seq } = hits.get(row.id) ?? {};
    if (excerpt !== undefined && excerpt !== row.title) return [{ ...row, excerpt, seq }];
    return excerpt || matchesQuery(`${row.title} ${row.workspaceName ?? ""}`, query) ? [row] : [];
  });
}
