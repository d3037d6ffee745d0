import type { OutgoingFile } from "../link/outbox.ts";
import type { Attached, Changes, ChangesParams, HandOver, Mode, Worker } from "../link/protocol.gen.ts";
import type { ProjectFiles } from "../workspace/claude/types.ts";
import type { TransferOptions, Transfers } from "../workspace/transfer/types.ts";
import type { ApprovalAnswer, BackgroundCommand, PendingApproval } from "../workspace/types.ts";
import type { ChangesOptions, FileTexts } from "../workspace/undo/types.ts";
import type { CodebaseView, MentionEntry } from "./port.ts";

/** Small values that outlast the program. VS Code's Memento fits. */
export interface Storage {
  get<T>(key: string): T | undefined;
  /** Undefined removes the key. */
  update(key: string, value: unknown): unknown;
}

/** Stores a value whose loss costs the user no work, so storage that is full or turned off is no error. */
export function keepCopy(storage: Storage, key: string, value: unknown): void {
  new Promise((resolve) => resolve(storage.update(key, value))).catch(() => {});
}

export function memoryStorage(initial: Record<string, unknown> = {}): Storage {
  const values = new Map(Object.entries(initial));
  return {
    get: <T>(key: string) => values.get(key) as T | undefined,
    update: (key, value) => values.set(key, value),
  };
}

/** A text or a file that goes with a message. */
export type Enclosure = Attached | OutgoingFile;

/** What the program around the chat can do. Screens offer only what is present here. */
export interface Platform {
  /** Asks the user for a connection string. */
  pair?(): unknown;
  /** Hands the user an exported conversation. */
  save?(name: string, markdown: string): unknown;
  /** Inserts text at the editor's cursor. */
  insert?(text: string): unknown;
  /** The path may come from the model or the host: relative to the workspace, or absolute. */
  openFile?(path: string, line?: number): unknown;
  /** Opens the diff editor on a call that awaits approval in the local workspace. */
  openDiff?(call: string): unknown;
  /** Opens a review of the local workspace's changes in the editor. */
  showChanges?(title: string, files: FileTexts[]): unknown;
  /** Resolves to nothing if the user cancels. */
  chooseWorker?(workers: Worker[]): Promise<Worker | undefined>;
  /** Shows how far a transfer is while `job` runs, and lets the user cancel it. */
  showTransfer?<T>(title: string, job: (options: TransferOptions) => Promise<T>): Promise<T>;
  /** It prints lists of changes, which therefore need not be cut. */
  printsChanges?: boolean;
  /** The check that a task is to have in place of its worker's. */
  taskCheck?: string;
  /** What a user types to give a conversation a command, if that is more than the command. */
  spellCommand?(conversation: string, command: string, path?: string): string;
  /** The editor's active file, unless there is none or it may not be read. */
  activeFile?(): Promise<Attached | undefined>;
  /** An attached file as it is now, unless it has gone. */
  readAgain?(source: string): Promise<Enclosure | undefined>;
}

export function withProgress<T>(
  platform: Platform,
  title: string,
  job: (options: TransferOptions) => Promise<T>,
): Promise<T> {
  return platform.showTransfer?.(title, job) ?? job({});
}

interface Watched<T> {
  readonly value: T;
  subscribe(listener: (value: T) => void): () => void;
}

/** The workspace whose tools run in this process. */
export interface Local {
  workspace: {
    id: string;
    folders: readonly string[];
    approvals: { pending: Watched<PendingApproval[]>; answer(call: string, answer: ApprovalAnswer): boolean };
    terminals: { running: Watched<BackgroundCommand[]>; stop(id: string): Promise<void> };
    project: ProjectFiles;
    changedTexts(request: Pick<ChangesParams, "conversation" | "turns" | "messages" | "path">): FileTexts[];
    modes: {
      of(conversation: string): Mode;
      approvePlan(conversation: string): void;
      subscribe(listener: () => void): () => void;
    };
    setMode(conversation: string, mode: Mode): void;
  };
  server: {
    sharing: Watched<{ handOvers: HandOver[]; sharedWith: string[] }>;
    handOver(conversation: string, device: string): unknown;
    takeBack(conversation: string): unknown;
    changes(request: ChangesParams, options?: ChangesOptions): Promise<Changes>;
  };
  transfers?: Transfers;
  codebase?: {
    state: Watched<CodebaseView>;
    attach(path: string): Promise<{ skipped: { reason: string; message: string }[] }>;
    detach(path: string): Promise<void>;
    mentions(query: string): Promise<MentionEntry[]>;
    cancel(): void;
    onFailure(listener: (error: Error) => void): () => void;
  };
}
