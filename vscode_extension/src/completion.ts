import { Completer } from "@myai-relay/client/endpoint/completion.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import * as vscode from "vscode";
import { signalOf } from "./cancellation.ts";
import type { LocalWorkspace } from "./local.ts";
import { describeError, notify } from "./notify.ts";
import { onSettingChange, openSettings, settings, toggleSetting } from "./settings.ts";
import { words } from "./words/words.ts";

/** Offers inline completions while its setting is on. While that is off, VS Code knows of no provider. */
export class InlineCompletion implements vscode.Disposable {
  private readonly subscription = onSettingChange(() => this.apply(), "completion");
  private provider?: vscode.Disposable;

  constructor(
    private readonly link: Link,
    private readonly local: LocalWorkspace,
  ) {
    this.apply();
  }

  async toggle(): Promise<void> {
    const isOn = await toggleSetting("completion.enabled");
    vscode.window.setStatusBarMessage(isOn ? words.completionOn : words.completionOff, 4000);
  }

  dispose(): void {
    this.subscription.dispose();
    this.provider?.dispose();
  }

  private apply(): void {
    this.provider?.dispose();
    this.provider = settings().get("completion.enabled") === true ? this.register() : undefined;
  }

  private register(): vscode.Disposable {
    const completer = new Completer(this.link, {
      model: String(settings().get("completion.model") ?? "").trim(),
      mayRead: async (path) => (await this.local.current?.workspace.mayRead(path)) ?? false,
    });
    const reported = new Set<string>();
    const report = (error: unknown) => {
      const cause = describeError(error);
      if (!reported.has(cause))
        notify("error", words.completionFailed(cause), {
          label: words.openSettings,
          run: () => openSettings("completion"),
        });
      reported.add(cause);
      return "";
    };
    const provider: vscode.InlineCompletionItemProvider = {
      async provideInlineCompletionItems(document, position, _context, token) {
        const cursor = {
          path: document.uri.fsPath,
          text: document.getText(),
          offset: document.offsetAt(position),
        };
        const text = await completer.complete(cursor, signalOf(token)).catch(report);
        // The editor gives the text the document's own line ends.
        return text ? [new vscode.InlineCompletionItem(text, new vscode.Range(position, position))] : [];
      },
    };
    return vscode.Disposable.from(
      vscode.languages.registerInlineCompletionItemProvider({ scheme: "file" }, provider),
      {
        dispose: () => completer.cancel(),
      },
    );
  }
}
