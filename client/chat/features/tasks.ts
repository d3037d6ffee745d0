import { linkProblem } from "../../link/problems.ts";
import type { Task } from "../../link/protocol.gen.ts";
import "../../worker/problems.ts"; // A worker's refusals can then be worded in French.
import type { ChatContext, Handlers } from "../context.ts";
import type { ChatState } from "../port.ts";
import { discardQuestion, isOpen } from "../tasks.ts";
import { WordedError } from "../worded-error.ts";
import type { ChangeReviews } from "./change-review.ts";

declare module "../port.ts" {
  interface Actions {
    /** If the task's review is on screen, the worker merges only what that review shows. */
    mergeTask: object;
    /** Unless it is `confirmed`, a notice asks first. */
    discardTask: { confirmed?: boolean };
  }
}

/** The open conversation as a task: its state, and the two ways to close it. */
export class Tasks {
  /** By conversation, what the worker is being asked to do. */
  private readonly closing = new Map<string, "merge" | "discard">();

  constructor(
    private readonly chat: ChatContext,
    private readonly reviews: ChangeReviews,
  ) {}

  readonly actions = {
    mergeTask: () => this.closeTask("merge"),
    discardTask: ({ confirmed }) => (confirmed ? this.closeTask("discard") : this.askToDiscard()),
  } satisfies Handlers;

  describe(): Partial<ChatState> {
    const { store, open } = this.chat;
    const task = store.state.conversations.find(({ id }) => id === open.id)?.task;
    return { task: task ? { ...task, closing: this.closing.get(open.id) } : null };
  }

  private requireOpenTask(): Task {
    const { store, words } = this.chat;
    if (!store.state.task || !isOpen(store.state.task)) throw new WordedError(words.noOpenTask);
    return store.state.task;
  }

  private askToDiscard(): void {
    const { store, words } = this.chat;
    store.notify("info", discardQuestion(this.requireOpenTask(), words), {
      label: words.discardTask,
      action: { type: "discardTask", confirmed: true },
    });
  }

  private async closeTask(action: "merge" | "discard"): Promise<void> {
    const { link, open, store } = this.chat;
    this.requireOpenTask();
    if (this.closing.has(open.id)) return;
    // Only the answer is worth waiting for. The request itself must not surprise the user hours later.
    if (link.state.kind !== "connected") throw linkProblem("dropped");
    const confirm = store.state.changeReview?.task?.hash;
    this.closing.set(open.id, action);
    this.chat.refresh();
    try {
      await link.deliver("task.act", { conversation: open.id, action, confirm });
      if (open === this.chat.open) this.reviews.actions.closeChanges();
    } catch (error) {
      // The work may have changed since it was shown.
      if (open === this.chat.open) await this.reviews.update().catch(() => {});
      throw error;
    } finally {
      this.closing.delete(open.id);
      this.chat.refresh();
    }
  }
}
