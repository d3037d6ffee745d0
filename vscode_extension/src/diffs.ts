import { basename } from "node:path";
import { WordedError } from "@myai-relay/client/chat/worded-error.ts";
import type { ApprovalAnswer } from "@myai-relay/client/workspace/types.ts";
import * as vscode from "vscode";
import type { LocalWorkspace } from "./local.ts";
import { words } from "./words/words.ts";

const scheme = "myai-relay-diff";

/** Shows a change that awaits approval in the diff editor. Both sides are read-only, and close once it is settled. */
export class ApprovalDiffs implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly local: LocalWorkspace) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      local.onDidChangeApprovals(() => this.closeSettled()),
    );
    this.closeSettled();
  }

  async open(call: string): Promise<void> {
    const texts = this.textsOf(call);
    if (!texts) throw new WordedError(words.noDiff);
    const side = (fragment: string) => vscode.Uri.file(texts.path).with({ scheme, query: call, fragment });
    const title = words.proposedChange(basename(texts.path));
    await vscode.commands.executeCommand("vscode.diff", side("before"), side("after"), title);
  }

  /** Answers for the diff whose title bar holds the button, else for the active one. */
  answer(answer: ApprovalAnswer, side = vscode.window.activeTextEditor?.document.uri): void {
    if (side?.scheme === scheme) this.local.answer(side.query, answer);
  }

  provideTextDocumentContent({ query, fragment }: vscode.Uri): string {
    return this.textsOf(query)?.[fragment === "before" ? "before" : "after"] ?? "";
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private textsOf(call: string) {
    return this.local.approvals.find((pending) => pending.call === call)?.texts;
  }

  private closeSettled(): void {
    const settled = vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter(
        ({ input }) =>
          input instanceof vscode.TabInputTextDiff &&
          input.modified.scheme === scheme &&
          !this.textsOf(input.modified.query),
      );
    if (settled.length > 0) void vscode.window.tabGroups.close(settled, true);
  }
}
