import type { ChatContext } from "./context.ts";
import type { ChatState } from "./port.ts";

/** The workspace of the open conversation, or the one in which it would begin. */
export function describeWorkspace({ open, local, store }: ChatContext): ChatState["workspace"] {
  const { workspace } = open.transcript;
  if (workspace) {
    const { workspaceOnline: online = true, mayAct = true } = open.feed.live ?? {};
    return { name: workspace.name, local: mayAct && workspace.id === local?.workspace.id, online };
  }
  if (open.begun) return null;
  const shared = store.state.sharedWorkspaces.find(({ instance }) => instance === open.choices.instance);
  if (shared) return { name: shared.name, local: false, online: shared.online };
  const name = local?.workspace.folders[0]?.split(/[\\/]/).pop();
  return name === undefined ? null : { name, local: true, online: true };
}
