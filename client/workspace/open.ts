import type { Link } from "../link/link.ts";
import { Codebase } from "./codebase/codebase.ts";
import { hostReader } from "./files/host-reader.ts";
import { type ServerLink, WorkspaceServer } from "./server.ts";
import { transfersOf } from "./transfer/lazy.ts";
import type { Transfers } from "./transfer/types.ts";
import type { WorkspaceOptions } from "./types.ts";
import { Workspace } from "./workspace.ts";

/** A workspace that is served to the host, with its index there. */
export interface OpenWorkspace {
  readonly workspace: Workspace;
  /** `leaveHost` replaces the server. */
  readonly server: WorkspaceServer;
  readonly codebase: Codebase;
  readonly transfers: Transfers;
  /** Ends the calls, grants and hand-overs, and tells the host before `cutLink` runs. Background commands go on. */
  leaveHost(cutLink?: () => unknown): Promise<void>;
  /** Tells the host, and ends every call, sync and command. The link stays open. */
  close(): Promise<void>;
}

/** Assembles a workspace for any client. A worker shares a link between workspaces by `serverLink`. Throws for a missing folder or a bad rule. */
export function openWorkspace(
  link: Link,
  options: WorkspaceOptions,
  serverLink: ServerLink = link,
): OpenWorkspace {
  const workspace = new Workspace({ ...options, host: hostReader(link) });
  let server = new WorkspaceServer(workspace, serverLink);
  const codebase = new Codebase(workspace, link, options.stateDir);
  // The index is of the served folder, so a task must not send its own files to it.
  if (options.task) codebase.close();
  return {
    workspace,
    get server() {
      return server;
    },
    codebase,
    transfers: transfersOf(workspace, link),
    async leaveHost(cutLink) {
      await server.close();
      try {
        await cutLink?.();
      } finally {
        server = new WorkspaceServer(workspace, serverLink);
      }
    },
    async close() {
      codebase.close();
      // The server goes first, so that a call which still asks is left to the next client. The workspace does
      // not wait for the host's reply, since an editor that is closing allows little time.
      await Promise.all([server.close(), workspace.close()]);
    },
  };
}
