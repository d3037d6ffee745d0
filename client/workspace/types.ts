// What front ends see of a workspace. This file holds types only, so pages can import it too.
import type { Approval, CallOrder, Mode, ToolResult } from "../link/protocol.gen.ts";

export type Outcome = Omit<ToolResult, "call">;

export interface WorkspaceOptions {
  /** At least one absolute path. Relative paths resolve from the first. */
  folders: string[];
  /** The client's own state folder. It holds checkpoints and saved rules, and no file tool can reach it. */
  stateDir: string;
  rules?: Rules;
  /** The file that lists the user's own MCP servers. The default is mcp.json in the state folder. */
  ownServers?: string;
  /** The command that must pass before a turn that changed files is done. It runs under the usual approval. */
  check?: () => string | undefined;
  editor?: Editor;
  /** Without it, read_file reads no documents and no pictures. */
  host?: HostReader;
  /** The path of ripgrep. Without it, PATH is searched. */
  ripgrep?: string;
  /** Tools that the host runs and this client wants offered, such as ask_user and search_codebase. */
  hostTools?: string[];
  /** No user is present: whatever would ask is refused at once. */
  unattended?: boolean;
  /** The mode of a conversation until `setMode` changes it. The default is `ask`. */
  mode?: Mode;
  /** From this duration on, Undo asks about the changes that a command's line does not account for. */
  longCommandMillis?: number;
  /** Set for a worker's task. */
  task?: TaskOptions;
}

/** How the workspace of a task differs. Its confined commands can also move no branch but those under `myai/`. */
export interface TaskOptions {
  /** The ID of the workspace whose rules, acceptance and index the task shares. */
  workspace: string;
  /** Whether nobody could answer this approval. The call is then refused at once. */
  cannotAsk(approval: Approval): boolean;
  /** Carries out each call, by means of `run`. Never rejects. */
  aroundCall(order: CallOrder, run: (order: CallOrder) => Promise<Outcome>): Promise<Outcome>;
}

/** Each rule is a tool's name, or a name with a pattern: `run_command(git diff *)`. Deny wins, then ask. */
export interface Rules {
  allow?: string[];
  ask?: string[];
  deny?: string[];
  /** Command lines that are allowed exactly as they are written. */
  lines?: string[];
}

/** The user's editor. Paths are absolute. Those passed in are real paths, after every link. */
export interface Editor {
  activeFile(): ActiveFile | undefined;
  /** Shows a file without taking the focus. Lines count from 1. */
  open(path: string, line?: number): Promise<void>;
  /** The text of the file's buffer, if it has unsaved changes. */
  unsavedText(path: string): string | undefined;
  /** The encoding in which the editor has the file open, or would open it. */
  encodingOf?(path: string): string | undefined;
  /** The real paths of all files that have unsaved changes. */
  unsavedFiles(): string[];
  /**
   * Changes an unsaved buffer from `before` to `after` as one step of the undo stack, then saves it.
   * Returns false, having changed nothing, if the buffer no longer holds `before`.
   * Other files are written to disk, from where the editor reloads them.
   */
  applyEdit(path: string, before: string, after: string): Promise<boolean>;
  /** When the user last saved the file, in Unix milliseconds. Undo asks before it reverts such a save. */
  savedAt(path: string): number | undefined;
  /** The file's errors. With `settle` it first waits, briefly, for checkers to see a change just made. */
  errors(path: string, settle: boolean): Promise<Diagnostic[]>;
}

export interface HostReader {
  /** The text of a PDF or a DOCX. Rejects with the host's reason if there is none. */
  documentText(name: string, bytes: Uint8Array, signal: AbortSignal): Promise<string>;
  /** Uploads a picture, and returns the hash by which a call's outcome names it. */
  sendPicture(bytes: Uint8Array, signal: AbortSignal): Promise<string>;
}

export interface ActiveFile {
  path: string;
  language: string;
  /** The cursor's line, from 1. */
  line: number;
  selection?: { start: number; end: number; text: string };
}

export interface Diagnostic {
  line: number;
  message: string;
}

/** `file` and `tool` last until the grants are cleared. `rule` saves {@link PendingApproval.rules}. `auto` switches the conversation to auto mode. */
export type AllowChoice = "once" | "file" | "tool" | "rule" | "auto";

export type ApprovalAnswer = { choice: AllowChoice } | { choice: "refuse"; reason?: string };

/** A call that waits for the user. It is plain data. */
export interface PendingApproval {
  call: string;
  conversation: string;
  approval: Approval;
  /** The ways to allow it, starting with `once`. Refusing is always possible. */
  choices: AllowChoice[];
  /** What the `rule` choice would save. */
  rules?: string[];
  /** The whole file before and after, for a diff editor. The path is absolute. */
  texts?: { path: string; before: string; after: string };
}

/** A command started with `background: true` that is still running. */
export interface BackgroundCommand {
  id: string;
  conversation: string;
  command: string;
  startedAt: number;
}
