import { Chat } from "@myai-relay/client/chat/chat.ts";
import * as vscode from "vscode";
import { promptForApprovals } from "./approvals.ts";
import { activeFileToAttach } from "./attachments.ts";
import { registerCommands } from "./commands.ts";
import { Connection } from "./connection.ts";
import { ApprovalDiffs } from "./diffs.ts";
import { insertAtCursor, openFile, saveMarkdown } from "./files.ts";
import { offerSecondarySidebar } from "./layout.ts";
import { LocalWorkspace } from "./local.ts";
import { Sharing } from "./sharing.ts";
import { showStatus } from "./status.ts";
import { ChatView } from "./view.ts";
import { language } from "./words/words.ts";

let shutDown: (() => Promise<void>) | undefined;

/** The link, the chat and the workspace last as long as the window. The webview only shows them. */
export function activate(context: vscode.ExtensionContext): void {
  const connection = new Connection(context.secrets);
  const { link } = connection;
  const local = new LocalWorkspace(link, context.globalStorageUri.fsPath);
  const diffs = new ApprovalDiffs(local);
  const sharing = new Sharing(link, local, context.workspaceState);
  const chat = new Chat({
    link,
    language,
    storage: context.workspaceState,
    local: local.current,
    platform: {
      pair: () => connection.pair(),
      save: saveMarkdown,
      insert: insertAtCursor,
      openFile,
      openDiff: (call) => diffs.open(call),
      activeFile: () => activeFileToAttach(local.current?.workspace),
    },
  });
  const view = new ChatView(chat, context.extensionUri);

  context.subscriptions.push(
    diffs,
    sharing,
    view,
    showStatus(chat),
    promptForApprovals(local, chat, view),
    registerCommands({ chat, view, connection, local, diffs, sharing }),
    local.onDidChange(() => chat.setLocal(local.current)),
    vscode.window.onDidChangeActiveTextEditor(() => chat.activeFileChanged()),
  );
  shutDown = async () => {
    chat.dispose();
    await local.close();
    connection.dispose();
  };
  void connection.start();
  void offerSecondarySidebar(context.globalState);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
