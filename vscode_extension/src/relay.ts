import { Chat } from "@myai-relay/client/chat/chat.ts";
import * as vscode from "vscode";
import { promptForApprovals } from "./approvals.ts";
import { activeFileToAttach, readAgain } from "./attachments.ts";
import { FileBlobStore } from "./blob-store.ts";
import { ChangeReview } from "./change-review.ts";
import { type Command, commands, resourcesOf } from "./commands.ts";
import { InlineCompletion } from "./completion.ts";
import { Connection } from "./connection.ts";
import { ApprovalDiffs } from "./diffs.ts";
import { EndpointSwitch } from "./endpoint.ts";
import { insertAtCursor, openFile, saveMarkdown } from "./files.ts";
import { LocalWorkspace } from "./local.ts";
import { provideModels } from "./models.ts";
import { reportingErrors } from "./notify.ts";
import { section } from "./settings.ts";
import { Sharing } from "./sharing.ts";
import type { Status } from "./status.ts";
import { chooseWorker, showTransfer } from "./transfers.ts";
import { ChatView } from "./view.ts";
import { language } from "./words/words.ts";

/** The link, the chat and the workspace, which last as long as the window. The webview only shows them. */
export class Relay {
  readonly view: ChatView;
  private readonly connection: Connection;
  private readonly local: LocalWorkspace;
  private readonly blobs?: FileBlobStore;
  private readonly endpoint: EndpointSwitch;
  private readonly chat: Chat;
  private readonly commands: Record<string, Command>;
  private readonly started: Promise<void>;

  constructor(context: vscode.ExtensionContext, status: Status) {
    const connection = new Connection(context.secrets);
    const { link } = connection;
    const local = new LocalWorkspace(link, context.globalStorageUri.fsPath);
    const diffs = new ApprovalDiffs(local);
    const review = new ChangeReview();
    const sharing = new Sharing(link, local, context.workspaceState);
    const blobs = context.storageUri && new FileBlobStore(context.storageUri.fsPath);
    const chat = new Chat({
      link,
      language,
      storage: context.workspaceState,
      blobs,
      local: local.current,
      platform: {
        pair: () => connection.pair(),
        save: saveMarkdown,
        insert: insertAtCursor,
        openFile,
        readAgain,
        chooseWorker,
        showTransfer,
        openDiff: (call) => diffs.open(call),
        showChanges: (title, files) => review.show(title, files),
        activeFile: () => activeFileToAttach(local.current?.workspace),
      },
    });
    const view = new ChatView(chat, context.extensionUri);
    const endpoint = new EndpointSwitch(link);
    const completion = new InlineCompletion(link, local);

    context.subscriptions.push(
      completion,
      provideModels(link),
      diffs,
      review,
      sharing,
      view,
      { dispose: chat.subscribe(({ type }) => type === "state" && status.show(chat.state)) },
      promptForApprovals(local, chat, view),
      local.onDidChange(() => chat.setLocal(local.current)),
      vscode.window.onDidChangeActiveTextEditor(() => chat.activeFileChanged()),
    );
    this.view = view;
    this.connection = connection;
    this.local = local;
    this.blobs = blobs;
    this.chat = chat;
    this.endpoint = endpoint;
    this.commands = commands({ chat, view, connection, local, diffs, endpoint, completion, sharing });
    this.started = connection.start();
  }

  /** Runs one of the manifest's commands, once it is known whether there is a pairing. */
  async run(id: string, clicked: unknown, selected: unknown): Promise<void> {
    await this.started;
    const command = this.commands[id.slice(section.length + 1)] as Command;
    await reportingErrors(() => command(resourcesOf(clicked, selected)));
  }

  async close(): Promise<void> {
    this.chat.dispose();
    await Promise.all([this.local.close(), this.endpoint.close(), this.blobs?.settled()]);
    this.connection.dispose();
  }
}
