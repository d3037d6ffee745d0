// What front ends see of sending a task home and bringing it back. This file holds types only, so pages can import it too.
import type {
  ChangeCounts,
  ChangedPath,
  Changes,
  ChangesParams,
  MoveParams,
  SentRepository,
  Worker,
} from "../../link/protocol.gen.ts";
import type { ChangesOptions, FileTexts } from "../undo/types.ts";

export interface Transfers {
  /** Gives the worker the workspace as it is now. It starts no task. */
  send(worker: Pick<Worker, "device" | "inbox">, options?: TransferOptions): Promise<Sending>;
  /** Makes a conversation a task on what was sent. Like `send`, it waits a while for a worker that has gone. */
  move(params: MoveParams): Promise<void>;
  /** Brings a task's branch into the repository, and changes no working file. A folder without git gets no branch. */
  fetch(conversation: string, options?: FetchOptions): Promise<string | undefined>;
  /** Previews or applies what was fetched last. */
  apply(request: ApplyRequest): Promise<Application>;
  /** The numbers of the checkpoints of a task's applications, oldest first. */
  appliedTurns(conversation: string): Promise<number[]>;
  /** Reviews, undoes or redoes those. The host is not told, since the task's own files stay as they are. */
  restore(request: ChangesParams, options?: ChangesOptions): Promise<Changes>;
}

export interface TransferOptions {
  signal?: AbortSignal;
  onProgress?(doneBytes: number, totalBytes: number): void;
}

export interface FetchOptions extends TransferOptions {
  /** The task is closed, so what was fetched before will do. */
  closed?: boolean;
}

export interface Sending {
  sent: SentRepository;
  leftOut: LeftOut[];
}

/** A file that git does not ignore, and that stays on this machine all the same. */
export interface LeftOut {
  path: string;
  /** `repository` is for another git repository inside the folder. */
  reason: "secret" | "denied" | "repository";
}

/**
 * What is special about a file that a task changed.
 * - `merged`: the user changed the file too, and both changes fit.
 * - `conflict`: both changed the same lines, which the file then holds between conflict markers.
 * - `runs_later`: git, an editor or a shell acts on the file, so it is applied only with consent.
 * - `link`: a link that leads out of the workspace or into `.git`, which is applied only with consent.
 *
 * With any other remark the file is left as it is:
 * - `diverged`: both changed it, and it is no text or one side deleted it.
 * - `protected`: it is a secret of the user's, or a rule denies it.
 * - `outside`: it lies outside the workspace.
 * - `blocked`: a link or a folder is in the way, the file cannot be read, or it is a submodule.
 * - `failed`: it changed at the last moment, or could not be written.
 */
export type Remark =
  "merged" | "conflict" | "runs_later" | "link" | "diverged" | "protected" | "outside" | "blocked" | "failed";

/** What applying a fetched task would do or, with `done`, what that did. */
export interface Application {
  /** A folder without git has none. */
  branch?: string;
  /** The last of the task's commits, as the worker names it. */
  tip: string;
  files: (ChangedPath & { remark?: Remark })[];
  /** Counts the files that were cut from the list. */
  unlisted?: ChangeCounts;
  /** Names this preview. */
  hash: string;
  done?: boolean;
  /** How many files were written, and how many were left. */
  counts: { applied: number; left: number };
  /** The whole texts, for a diff editor. */
  texts: FileTexts[];
}

export interface ApplyRequest {
  conversation: string;
  /** The hash of the preview that the user agreed to. Unless the preview is still the same, nothing changes. */
  confirm?: string;
  /** Includes the files that need consent. */
  consent?: boolean;
  /** The list and its diffs are not cut. */
  whole?: boolean;
}
