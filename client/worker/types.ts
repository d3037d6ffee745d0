import type { Link } from "../link/link.ts";
import type { Mode } from "../link/protocol.gen.ts";
import type { TaskRecord } from "./records.ts";

export interface WorkerOptions {
  stateDir: string;
  /** The folders to serve. Their base names differ. One that is missing is served once it is there. */
  folders: string[];
  /** The IDs of the devices that the user named. */
  sharedWith: string[];
  mode: Mode;
  allow: string[];
  check?: string;
  /** Installs a worktree's dependencies. */
  setUp?: string;
  /** Returns a link of the worker's device that has not been started. */
  createLink(): Link;
  tell(news: WorkerNews): void;
}

/** What a worker has to say to whoever reads its log. */
export type WorkerNews =
  | { kind: "began" | "merged" | "discarded"; task: TaskRecord }
  | { kind: "kept" | "missing" | "back"; folder: string }
  | { kind: "failed"; error: Error };
