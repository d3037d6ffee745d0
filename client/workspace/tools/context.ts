import type { Approval, CallOrder, Mode } from "../../link/protocol.gen.ts";
import type { Consent } from "../access/approvals.ts";
import type { Boundary } from "../access/boundary.ts";
import type { Policy, Question } from "../access/policy.ts";
import type { ToolTraits } from "../access/traits.ts";
import type { Project } from "../claude/project.ts";
import type { ReadLog } from "../files/read-log.ts";
import type { McpServers } from "../mcp/servers.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Terminals } from "../shell/terminals.ts";
import type { Editor, HostReader, PendingApproval } from "../types.ts";
import type { Journal } from "../undo/journal.ts";
import type { Snapshot } from "../undo/snapshot.ts";

/** What a tool has to work with during one call. */
export interface ToolContext {
  order: CallOrder;
  tool: ToolTraits;
  signal: AbortSignal;
  onOutput?: (text: string) => void;
  boundary: Boundary;
  policy: Policy;
  project: Project;
  mcp: McpServers;
  /** All that a conversation here has, the host's tools included. */
  offeredTools: string[];
  editor?: Editor;
  host?: HostReader;
  ripgrep?: string;
  terminals: Terminals;
  sandbox: Sandbox;
  /** The conversation's, when the call began. */
  mode: Mode;
  snapshot: Snapshot;
  longCommandMillis?: number;
  readLog: ReadLog;
  /** The turn's checkpoint. */
  journal(): Journal;
  /** Whether any turn of the conversation has edited a file or run a command. */
  mayHaveChangedFiles(): boolean;
  /** Resolves once the user has allowed the call, and throws otherwise. */
  ask(
    question: Question,
    shown: Omit<Approval, "tool" | "reason">,
    texts?: PendingApproval["texts"],
  ): Promise<Consent>;
}
