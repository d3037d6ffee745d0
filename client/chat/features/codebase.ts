import { describeProblem } from "../../link/problems.ts";
import type { ChatContext, Handlers } from "../context.ts";

declare module "../port.ts" {
  interface Actions {
    /** Asks for the `@` menu's entries. */
    mention: { query: string };
    attachPath: { path: string };
    detachPath: { path: string };
    cancelIndexing: object;
  }
}

/** Files that the user would expect to be searchable. Binaries and minified files go unmentioned. */
export const notableSkips = ["large", "secret", "unreadable", "document"];
const maxNamedSkips = 5;

/** The files of the local workspace that the host can search. */
export class Codebase {
  /** Settles once what the user has attached can be searched. Absent when nothing is on its way. */
  attaching?: Promise<unknown>;

  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    mention: ({ query }) => this.mention(query),
    attachPath: ({ path }) => this.attach(path),
    detachPath: ({ path }) => this.chat.local?.codebase?.detach(path),
    cancelIndexing: () => this.chat.local?.codebase?.cancel(),
  } satisfies Handlers;

  describe() {
    return { codebase: this.chat.local?.codebase?.state.value ?? { paths: [], progress: null } };
  }

  private async mention(query: string): Promise<void> {
    const entries = (await this.chat.local?.codebase?.mentions(query)) ?? [];
    this.chat.store.publish({ type: "mentions", query, entries });
  }

  private async attach(path: string): Promise<void> {
    const attached = this.chat.local?.codebase?.attach(path);
    const all = Promise.allSettled([this.attaching, attached]);
    this.attaching = all;
    void all.then(() => {
      if (this.attaching === all) this.attaching = undefined;
    });
    const skipped = (await attached)?.skipped.filter(({ reason }) => notableSkips.includes(reason)) ?? [];
    if (skipped.length === 0) return;
    const messages = skipped
      .slice(0, maxNamedSkips)
      .map((file) => describeProblem(file, this.chat.words.language));
    this.chat.store.notify("info", [this.chat.words.leftOut(skipped.length), ...messages].join("\n"));
  }
}
