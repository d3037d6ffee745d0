import { dirname, join, relative } from "node:path";
import type { Changes, Conversation, TaskEnd, TaskOrder, TaskReport } from "../link/protocol.gen.ts";
import { withSlashes } from "../workspace/files/paths.ts";
import { Queue } from "../workspace/pace.ts";
import { holdsSecret } from "../workspace/secrets/content.ts";
import { mayFindNothing } from "../workspace/transfer/git.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { transitionsBetween } from "./diff.ts";
import { sizeOf } from "./disk.ts";
import { resolveName } from "./git.ts";
import { closedTaskMillis, idleWorktreeMillis } from "./limits.ts";
import { merge, mergeTarget } from "./merge.ts";
import { somePaths, workerProblem } from "./problems.ts";
import type { TaskRecord, TaskRecords } from "./records.ts";
import type { TaskBranch } from "./seam.ts";
import type { WorkerNews } from "./types.ts";
import { Worktree } from "./worktree.ts";

type Answer = Omit<TaskReport, "id">;

/** The tools of a task, as the task itself needs them. */
export interface TaskTools {
  /** Whether a call is under way. */
  readonly busy: boolean;
  readonly isOpen: boolean;
  /** The workspace whose rules judge the task's files. Its first folder stands for the task's root. */
  readonly judge: Workspace;
  /** Reviews or undoes turns by their checkpoints. */
  changes(request: Parameters<Workspace["changes"]>[0]): Promise<Changes>;
  close(): Promise<void>;
}

/** The message of a commit that no turn's end asked for. */
const savingMessage = "Save the task's work";
const lfsPointer = "-G^oid sha256:[0-9a-f]{64}$";
/** A task that the host does not know may be one whose first message is still on its way. */
const unclaimedMillis = 600_000;

/** A task's work: its commits, its diff, its merge or discard, and its clean-up. */
export class Task {
  readonly worktree?: Worktree;
  /** All that changes the worktree or the branch takes turns. */
  readonly queue = new Queue();

  constructor(
    readonly record: TaskRecord,
    private readonly records: TaskRecords,
    private readonly tell: (news: WorkerNews) => void,
  ) {
    this.worktree = record.worktree && new Worktree(record.worktree, () => this.save());
  }

  save(change: Partial<TaskRecord> = {}): void {
    this.records.save(Object.assign(this.record, change));
  }

  act(order: TaskOrder, tools: TaskTools): Promise<Answer> {
    const { worktree } = this;
    if (!worktree) return this.actInPlace(order, tools);
    return this.queue.run(async () => {
      if (order.action === "diff") return this.diff(worktree, order.path, tools.judge);
      if (order.action === "commit") return this.commit(order.message);
      return this.record.end ? this.repeatEnd(order) : this.close(worktree, order, tools);
    });
  }

  branch(tools: Pick<TaskTools, "busy"> | undefined): Promise<Omit<TaskBranch, "mayLeave">> {
    return this.queue.run(async () => {
      const { worktree, record } = this;
      if (!worktree) throw workerProblem("task_has_no_branch");
      if (!tools?.busy) await this.commit(savingMessage);
      const { gitDir, branch, base, checkout } = worktree.record;
      const commit = record.end?.commit ?? (await worktree.tip());
      // The branch holds only a pointer to such a file's content.
      const pointers = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "--text", lfsPointer];
      const [path] = checkout ? await worktree.repository.records([...pointers, base, commit]) : [];
      if (path) throw workerProblem("task_lfs", { path });
      return { gitDir, branch, base, commit, ref: record.end ? this.closedRef(worktree) : worktree.ref };
    });
  }

  /**
   * Commits what a turn left while the link was down, and gives up what is no longer needed.
   * `listed` is the conversation as the host has it. Returns whether the task is now forgotten.
   */
  tidy(listed: Conversation | undefined, tools: TaskTools | undefined, now = Date.now()): Promise<boolean> {
    return this.queue.run(async () => {
      const { worktree, record } = this;
      const idleMillis = now - record.usedAt;
      if (record.end) {
        await this.clear();
        if (idleMillis < closedTaskMillis) return false;
        if (worktree) await worktree.repository.bytes(["update-ref", "-d", this.closedRef(worktree)]);
      } else if (listed) {
        if (listed.task?.state === "working" || listed.running || !worktree?.exists) return false;
        await this.commit(savingMessage);
        const isSpare = idleMillis > idleWorktreeMillis && !tools?.isOpen;
        if (isSpare && (await worktree.leftovers()).length === 0) await this.clear();
        return false;
      } else {
        if (!record.begun && idleMillis < unclaimedMillis) return false;
        await this.abandon(tools);
        // A restore on the host may bring the conversation back.
        const hasWork = record.begun && worktree && (await resolveName(worktree.repository, worktree.ref));
        if (hasWork && idleMillis < closedTaskMillis) return false;
      }
      this.records.remove(record);
      return true;
    });
  }

  /** For a task without a conversation. A branch with work stays. The caller has the queue's turn. */
  async abandon(tools: TaskTools | undefined): Promise<void> {
    await tools?.close();
    await this.commit(savingMessage);
    await this.clear();
    const { worktree } = this;
    if (worktree && (await resolveName(worktree.repository, worktree.ref)) === worktree.record.base)
      await this.deleteBranch(worktree);
  }

  /** Where the top of the repository is, as the workspace that judges the task's files sees it. */
  topFor(judge: Workspace): string {
    const { root, worktree } = this.record;
    return join(judge.folders[0], relative(root, worktree?.path ?? root));
  }

  async measure(): Promise<void> {
    if (this.worktree) this.save({ bytes: await sizeOf(dirname(this.worktree.record.path)) });
  }

  private async commit(message: string): Promise<Answer> {
    const { worktree } = this;
    if (!worktree?.exists || this.record.end) return {};
    const { leftOut } = await worktree.commit(message && !holdsSecret(message) ? message : savingMessage);
    if (leftOut.length === 0) return {};
    return {
      remark: workerProblem("task_left_out", { folder: worktree.record.path, paths: somePaths(leftOut) })
        .problem,
    };
  }

  private async diff(worktree: Worktree, path: string | undefined, judge: Workspace): Promise<Answer> {
    const { repository, record } = worktree;
    const { end, root } = this.record;
    const commit = end?.commit ?? (await worktree.tip());
    const isLive = worktree.exists && !end;
    const tree = isLive
      ? (await worktree.snapshot()).tree
      : await repository.text(["rev-parse", `${commit}^{tree}`]);
    const into = end ? end.into : await mergeTarget(record).catch(() => undefined);
    // What the task has merged from that branch is not the task's own work.
    const from =
      into && !end
        ? await repository.text(["merge-base", commit, record.base, `refs/heads/${into}`], mayFindNothing)
        : "";
    const top = this.topFor(judge);
    const only = path && withSlashes(join(relative(record.path, root), path));
    const transitions = await transitionsBetween(repository, [from || record.base, tree], top, only);
    const changes = {
      ...(await judge.describeChanges(transitions)),
      turns: [],
      gaps: [],
      unwatched: [],
      hash: tree,
    };
    return { changes, commit, into };
  }

  private async close(
    worktree: Worktree,
    { action, confirm, message }: TaskOrder,
    tools: TaskTools,
  ): Promise<Answer> {
    await tools.close(); // No command may write after the last commit.
    await this.commit(message);
    const commit = await worktree.tip();
    if (confirm && confirm !== (await resolveName(worktree.repository, `${commit}^{tree}`)))
      throw workerProblem("task_changed");
    const into = action === "merge" ? await merge(worktree.record, commit) : undefined;
    await worktree.repository.bytes(["update-ref", this.closedRef(worktree), commit]);
    this.end({ outcome: action === "discard" ? "discarded" : "merged", commit, into });
    // The work is safe by now, and the next tidying tries again.
    await this.clear().catch((error: Error) => this.tell({ kind: "failed", error }));
    return { commit, into };
  }

  /** A folder without git has only the checkpoints of its turns. */
  private async actInPlace(order: TaskOrder, tools: TaskTools): Promise<Answer> {
    const { conversation, action, turns, path } = order;
    if (action === "diff")
      return { changes: await tools.changes({ conversation, action: "review", turns, path }) };
    if (this.record.end) return this.repeatEnd(order);
    if (action === "discard") {
      const preview = await tools.changes({ conversation, action: "undo", turns });
      const stuck = (changes: Changes) =>
        changes.files.filter(({ obstacle }) => obstacle).map(({ path }) => path);
      let paths = stuck(preview);
      if (paths.length === 0)
        paths = stuck(await tools.changes({ conversation, action: "undo", turns, confirm: preview.hash }));
      if (paths.length > 0) throw workerProblem("task_not_undone", { paths: somePaths(paths) });
    }
    this.end({ outcome: action === "discard" ? "discarded" : "merged" });
    await tools.close();
    return {};
  }

  private end(end: Omit<TaskEnd, "device">): void {
    this.save({ end, usedAt: Date.now() });
    this.tell({ kind: end.outcome, task: this.record });
  }

  /** The host did not hear the first answer. */
  private repeatEnd({ action }: TaskOrder): Answer {
    const { outcome, commit, into } = this.record.end ?? {};
    if ((action === "discard") !== (outcome === "discarded")) throw workerProblem("task_ended");
    return { commit, into };
  }

  /** Removes the worktree, and a closed task's branch. Files that exist nowhere else are moved aside first. */
  private async clear(): Promise<void> {
    const { worktree, record } = this;
    if (!worktree) return;
    if (worktree.exists) {
      const leftovers = await worktree.leftovers();
      if (leftovers.length > 0) this.tell({ kind: "kept", folder: await worktree.keep(leftovers) });
    }
    if (worktree.exists || !worktree.record.ownGitDir) await worktree.erase();
    if (record.end && (await resolveName(worktree.repository, worktree.ref)) === record.end.commit)
      await this.deleteBranch(worktree);
    if (record.bytes) await this.measure();
  }

  /** Git refuses while the user has the branch checked out, and the branch then stays. */
  private async deleteBranch({ repository, record }: Worktree): Promise<void> {
    await repository.bytes(["branch", "--delete", "--force", record.branch], { accepts: () => true });
  }

  private closedRef({ record }: Worktree): string {
    return `refs/myai/closed/${record.branch.replace(/^myai\//, "")}`;
  }
}
