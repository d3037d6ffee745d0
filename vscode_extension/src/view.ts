import { randomUUID } from "node:crypto";
import type { Chat } from "@myai-relay/client/chat/chat.ts";
import type { Action, ChatUpdate, Notice } from "@myai-relay/client/chat/port.ts";
import * as vscode from "vscode";
import { viewId } from "./layout.ts";
import { notify } from "./notify.ts";
import { chatWords, language, words } from "./words/words.ts";

/** The webview that shows the chat. VS Code makes it when first shown, and anew whenever it is moved. */
export class ChatView implements vscode.Disposable {
  private readonly unsubscribe: () => void;
  private view?: vscode.WebviewView;
  /** What a page that is still loading would miss, because no snapshot holds it. Undefined once it has loaded. */
  private held: ChatUpdate[] | undefined = [];

  constructor(
    private readonly chat: Chat,
    private readonly extensionUri: vscode.Uri,
  ) {
    this.unsubscribe = chat.subscribe((update) => this.forward(update));
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Shows the chat, with the cursor in its composer. */
  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${viewId}.focus`);
    this.forward({ type: "compose" });
  }

  /** Shows the chat, and leaves the user's typing where it goes. */
  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${viewId}.focus`, { preserveFocus: true });
  }

  show(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist", "webview");
    this.view = view;
    this.held ??= [];
    view.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    view.webview.html = page(view.webview.asWebviewUri(assets), view.webview.cspSource);
    view.webview.onDidReceiveMessage((action) => this.receive(action));
    view.onDidDispose(() => {
      if (this.view !== view) return;
      this.view = undefined;
      this.held = [];
    });
    this.showBadge();
  }

  dispose(): void {
    this.unsubscribe();
  }

  private receive(action: Action): void {
    const missed = action.type === "ready" ? this.held : undefined;
    if (missed) this.held = undefined;
    void this.chat.dispatch(action);
    for (const update of missed ?? []) this.forward(update);
    if (missed && !vscode.workspace.isTrusted) this.chat.notify("info", words.untrusted);
  }

  private forward(update: ChatUpdate): void {
    if (update.type === "state" && update.patch.approvals) this.showBadge();
    if (update.type === "attention" && !this.visible)
      notify("info", update.text, {
        label: words.showInChat,
        run: async () => {
          if (update.offer) await this.chat.dispatch(update.offer.action);
          await this.focus();
        },
      });
    else if (update.type === "notice" && !this.visible) this.notifyInstead(update);
    else if (!this.held) void this.view?.webview.postMessage(update);
    else if (update.type === "notice" || update.type === "compose") this.held.push(update);
  }

  private notifyInstead({ level, text, offer }: Notice): void {
    notify(level, text, offer && { label: offer.label, run: () => this.chat.dispatch(offer.action) });
  }

  private showBadge(): void {
    if (!this.view) return;
    this.view.badge = { value: this.chat.state.approvals.length, tooltip: chatWords.statuses.approval };
  }
}

/** The page may load its own script and styles, and nothing else. */
function page(assets: vscode.Uri, source: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}' 'strict-dynamic'; style-src ${source}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="${language}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>My_AI Relay</title>
    <link rel="stylesheet" href="${assets}/main.css">
    <script nonce="${nonce}" type="module" src="${assets}/main.js"></script>
  </head>
  <body><div id="chat"></div></body>
</html>`;
}
