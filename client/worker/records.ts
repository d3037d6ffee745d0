import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { TaskEnd } from "../link/protocol.gen.ts";
import { attempt } from "../workspace/errors.ts";
import { writeState } from "../workspace/files/write.ts";

/** What a worker remembers of a task. It is stored as JSON, so a field may be added but never renamed. */
export interface TaskRecord {
  conversation: string;
  /** The ID of the served workspace: a folder's, or the inbox's. */
  served: string;
  /** The ID to which the task's rules and acceptance belong. */
  workspace: string;
  /** The folder in which the tools run. */
  root: string;
  /** Absent in a folder without git. */
  worktree?: WorktreeRecord;
  /** When the task was last given work, or closed. */
  usedAt: number;
  /** Whether a call has run. Until then, the task holds no work. */
  begun?: boolean;
  /** The size of the worktree when it was last measured. */
  bytes?: number;
  end?: Omit<TaskEnd, "device">;
}

export interface WorktreeRecord {
  /** The repository's own folder, which all of its worktrees share. */
  gitDir: string;
  /** The top of the worktree. */
  path: string;
  branch: string;
  base: string;
  /** The top of the user's checkout. A repository that was sent has none. */
  checkout?: string;
  /** The branch that the checkout was on when the task began. */
  into?: string;
  /** The folder with the worktree's index and HEAD. It is set only while the worktree is whole. */
  ownGitDir?: string;
  /** The commit at which the worker last left the branch. The task added no secret up to it. */
  checked?: string;
  /** The set-up command that has run in this worktree. */
  setUp?: string;
}

/** The records of a worker's tasks, in its state folder, where no tool reaches. */
export class TaskRecords {
  constructor(private readonly folder: string) {}

  /** A damaged record is skipped. Its worktree and its branch then stay as they are. */
  all(): TaskRecord[] {
    const names = attempt(() => readdirSync(this.folder)) ?? [];
    return names
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => attempt(() => JSON.parse(readFileSync(join(this.folder, name), "utf8"))) ?? []);
  }

  save(record: TaskRecord): void {
    writeState(this.path(record), JSON.stringify(record));
  }

  remove(record: TaskRecord): void {
    rmSync(this.path(record), { force: true });
  }

  private path({ conversation }: TaskRecord): string {
    return join(this.folder, `${encodeURIComponent(conversation)}.json`);
  }
}
