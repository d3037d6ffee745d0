import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { notableSkips } from "../chat/features/codebase.ts";
import type { Slot } from "../link/credentials.ts";
import type { Link } from "../link/link.ts";
import { describeProblem } from "../link/problems.ts";
import { type OpenWorkspace, openWorkspace } from "../workspace/open.ts";
import { ConversationLock } from "./conversation-lock.ts";
import type { Options } from "./options.ts";
import { fileSlot } from "./state.ts";
import { cliWords, words } from "./words.ts";

/** The host takes no other ID. */
const conversationId = /^[\w-]{8,64}$/;

/** The folder that myai-agent works in, as the options set it up. A single run and the chat both use it. */
export class Folder {
  readonly local: OpenWorkspace;
  private readonly lastConversation: Slot;

  /** `interactive` says that a person can be asked. */
  constructor(
    link: Link,
    private readonly options: Options,
    interactive: boolean,
  ) {
    const { stateDir, check } = options;
    this.local = openWorkspace(link, {
      folders: [options.workspace],
      stateDir,
      rules: { allow: options.allow, lines: check ? [check] : [] },
      check: () => check,
      hostTools: interactive ? ["ask_user"] : [],
      unattended: !interactive,
    });
    this.lastConversation = fileSlot(join(stateDir, "conversations", this.local.workspace.id));
    this.offerSearchOnceAttached();
  }

  /** The conversation that the options go on with, if they name one. */
  async continued(): Promise<string | undefined> {
    const { continues, resume } = this.options;
    const conversation = resume ?? (continues ? await this.lastConversation.read() : undefined);
    if (continues && !conversation) throw new Error(cliWords.noEarlierConversation);
    if (conversation && !conversationId.test(conversation)) throw this.missing;
    return conversation;
  }

  /** Why the conversation from `continued` did not open. */
  get missing(): Error {
    const { resume } = this.options;
    return new Error(resume ? cliWords.noSuchConversation(resume) : cliWords.lastConversationGone);
  }

  /** Makes it the conversation that --continue finds. */
  async remember(conversation: string, note: (line: string) => void): Promise<void> {
    await this.lastConversation
      .write(conversation)
      .catch((error: Error) => note(cliWords.notRemembered(error.message)));
  }

  newLock(): ConversationLock {
    return new ConversationLock(join(this.options.stateDir, "running"));
  }

  /** Attaches paths as the user typed them, and resolves once the index is up to date. */
  async attach(paths: string[], note: (line: string) => void): Promise<void> {
    const { codebase } = this.local;
    try {
      if (paths.length === 0) return;
      const { skipped } = await codebase.attachAll(paths.map((path) => this.locate(path)));
      for (const file of skipped)
        if (notableSkips.includes(file.reason)) note(describeProblem(file, words.language));
    } finally {
      // After a refusal too: what was refused has yet to be detached.
      await codebase.settled();
    }
  }

  /** Every request pays for a tool, so this one is offered only once there is something to search. */
  private offerSearchOnceAttached(): void {
    const { codebase, workspace } = this.local;
    const unsubscribe = codebase.state.subscribe(({ paths }) => {
      if (paths.length === 0) return;
      unsubscribe();
      workspace.offerHostTool("search_codebase");
    });
  }

  /** A relative path starts from the current folder if that leads into the workspace, else from the workspace. */
  private locate(path: string): string {
    const { workspace } = this.options;
    const fromShell = resolve(path);
    return existsSync(fromShell) && !relative(workspace, fromShell).startsWith("..")
      ? fromShell
      : resolve(workspace, path);
  }
}
