import type { FileTexts } from "@myai-relay/client/workspace/undo/types.ts";
import * as vscode from "vscode";
import { words } from "./words/words.ts";

const scheme = "myai-relay-changes";

/** Shows what a turn or a conversation changed in the multi-file diff editor. Both sides are read-only. */
export class ChangeReview implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** By the query of a side's URI. A text is read only once the editor scrolls to it. */
  private readonly texts = new Map<string, () => string | undefined>();
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(scheme, this);
  private title?: string;
  private sides = 0;

  async show(title: string, files: FileTexts[]): Promise<void> {
    await this.closeLast();
    this.title = title;
    const side = (path: string, read: () => string | undefined) => {
      const query = String(++this.sides);
      this.texts.set(query, read);
      return vscode.Uri.file(path).with({ scheme, query });
    };
    const resources = files.map(({ path, from, kind, before, after }) => [
      vscode.Uri.file(path),
      kind === "created" ? undefined : side(from ?? path, before),
      kind === "deleted" ? undefined : side(path, after),
    ]);
    await vscode.commands.executeCommand("vscode.changes", title, resources);
  }

  provideTextDocumentContent({ query }: vscode.Uri): string {
    return this.texts.get(query)?.() ?? words.noText;
  }

  dispose(): void {
    this.registration.dispose();
  }

  /** The editor adds a count of files to the title, and has no other name for such a tab. */
  private async closeLast(): Promise<void> {
    const { title } = this;
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(({ label }) => title !== undefined && label.startsWith(title)),
      true,
    );
    this.texts.clear();
  }
}
