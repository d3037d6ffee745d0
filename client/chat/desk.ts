import type { Unsubscribe } from "../link/emitter.ts";
import type { Local } from "./platform.ts";
import type { Action, ChatState } from "./port.ts";
import type { Store } from "./store.ts";
import type { Words } from "./words/words.ts";

/** Files that the user would expect to be searchable. Binaries and minified files go unmentioned. */
export const notableSkips = ["large", "secret", "unreadable", "document"];
const maxNamedSkips = 5;

/** What the chat does with the workspace in its own process: undo, hand-overs and @codebase. */
export class Desk {
  /** Settles once what the user has attached can be searched. Absent when nothing is on its way. */
  attaching?: Promise<unknown>;
  private readonly subscriptions: Unsubscribe[];

  constructor(
    readonly local: Local,
    private readonly store: Store,
    private readonly words: Words,
    changed: () => void,
  ) {
    const { workspace, server, codebase } = local;
    const watched = [
      workspace.approvals.pending,
      workspace.terminals.running,
      workspace.project.state,
      server.sharing,
    ];
    this.subscriptions = watched.map((value) => value.subscribe(changed));
    if (!codebase) return;
    this.subscriptions.push(
      codebase.state.subscribe(changed),
      codebase.onFailure((error) => store.notify("error", words.error(error.message))),
    );
  }

  describe(conversation: string): Pick<ChatState, "background" | "handedTo" | "codebase"> {
    const { workspace, server, codebase } = this.local;
    const handOvers = server.sharing.value.handOvers.filter(
      (handOver) => handOver.conversation === conversation,
    );
    return {
      background: workspace.terminals.running.value,
      handedTo: handOvers.map(({ device }) => device),
      codebase: codebase?.state.value ?? { paths: [], progress: null },
    };
  }

  async undo(
    conversation: string,
    { turn, path, overwrite }: Extract<Action, { type: "undo" }>,
  ): Promise<void> {
    const { words, store } = this;
    const result = await this.local.server.undo({ conversation, turn, path, overwrite });
    if (result.permanent.length > 0) store.notify("error", words.notRestorable(result.permanent.join(", ")));
    if (result.unwatched.length > 0) store.notify("info", words.notRecorded(result.unwatched.join(", ")));
    if (result.conflicts.length > 0) {
      const action: Action = { type: "undo", turn: result.turn, path, overwrite: true };
      store.notify("error", words.changedSince(result.conflicts.join(", ")), {
        label: words.undoAnyway,
        action,
      });
    }
  }

  async mention(query: string): Promise<void> {
    const entries = (await this.local.codebase?.mentions(query)) ?? [];
    this.store.publish({ type: "mentions", query, entries });
  }

  async attach(path: string): Promise<void> {
    const attached = this.local.codebase?.attach(path);
    const all = Promise.allSettled([this.attaching, attached]);
    this.attaching = all;
    void all.then(() => {
      if (this.attaching === all) this.attaching = undefined;
    });
    const skipped = (await attached)?.skipped.filter(({ reason }) => notableSkips.includes(reason)) ?? [];
    if (skipped.length === 0) return;
    const messages = skipped.slice(0, maxNamedSkips).map(({ message }) => this.words.error(message));
    this.store.notify("info", [this.words.leftOut(skipped.length), ...messages].join("\n"));
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }
}
