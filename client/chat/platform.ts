import type { Attached } from "../link/protocol.gen.ts";

/** Small values that outlast the program. VS Code's Memento fits. */
export interface Storage {
  get<T>(key: string): T | undefined;
  /** Undefined removes the key. */
  update(key: string, value: unknown): unknown;
}

/** What the program around the chat can do. Screens offer only what is present here. */
export interface Platform {
  /** Asks the user for a connection string. */
  pair?(): unknown;
  /** Connects again after the user disconnected. */
  connect?(): unknown;
  /** Hands the user an exported conversation. */
  save?(name: string, markdown: string): unknown;
  /** Inserts text at the editor's cursor. */
  insert?(text: string): unknown;
  /** The path may come from the model or the host: relative to the workspace, or absolute. */
  openFile?(path: string, line?: number): unknown;
  /** Opens the diff editor on a call that awaits approval in the local workspace. */
  openDiff?(call: string): unknown;
  /** The editor's active file, unless there is none or it may not be read. */
  activeFile?(): Promise<Attached | undefined>;
}
