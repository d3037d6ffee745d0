import type { ChatContext } from "./context.ts";
import type { ChatState } from "./port.ts";

/** The workspace of the open conversation, or the one in which it would begin. */
export function describeWorkspace(chat: ChatContext): ChatState["workspace"] {
  const { open, local, store, drafts } = chat;
  const listed = store.state.conversations.find(({ id }) => id === open.id);
  const online = open.feed.live?.workspaceOnline ?? true;
  if (listed?.task) return { name: listed.workspaceName ?? "", local: false, online, worker: true };
  // Until the log has arrived, the list says where the conversation works.
  const { id = listed?.workspaceId, name = listed?.workspaceName } = open.transcript.workspace ?? {};
  if (name !== undefined) return { name, local: id === local?.workspace.id && mayAct(chat), online };
  if (listed || open.feed.last > 0) return null;
  const { start } = drafts.of(open.id);
  if (start?.shared) {
    const { instance, name, home } = start.shared;
    if (home) return { name, local: false, online: true, worker: true };
    const shared = store.state.sharedWorkspaces.filter(({ id }) => id === instance);
    return { name, local: false, online: shared.some(({ online }) => online), worker: shared[0]?.worker };
  }
  const folder = local?.workspace.folders[0]?.split(/[\\/]/).pop();
  return folder === undefined || (open.loading && !start)
    ? null
    : { name: folder, local: true, online: true };
}

/** While the workspace is away, nobody can say no. A workspace that has left the host loses its rights there, and has them again when it connects. */
export function mayAct({ open, link, local }: ChatContext): boolean {
  const isHere = local !== undefined && open.transcript.workspace?.id === local.workspace.id;
  return (
    (open.feed.live?.mayAct ?? true) ||
    open.feed.live?.accessUnknown === true ||
    (isHere && link.state.kind !== "connected")
  );
}
