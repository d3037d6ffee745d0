import * as vscode from "vscode";
import { seedState } from "./first-run.ts";
import { offerSecondarySidebar, viewId } from "./layout.ts";
import type { Relay } from "./relay.ts";
import { secretName } from "./settings.ts";
import { Status } from "./status.ts";

let relay: Promise<Relay> | undefined;

/** Registers what VS Code can call. The rest loads on first use, or as soon as there is a pairing to connect with. */
export function activate(context: vscode.ExtensionContext): void {
  const status = new Status();
  const secret = context.secrets.get(secretName);
  const seeded = seedState(context, secret);
  const load = () => {
    relay ??= Promise.all([import("./relay.ts"), seeded]).then(([{ Relay }]) => new Relay(context, status));
    return relay;
  };
  const commands: { command: string }[] = context.extension.packageJSON.contributes.commands;

  context.subscriptions.push(
    status,
    vscode.window.registerWebviewViewProvider(
      viewId,
      { resolveWebviewView: async (view) => (await load()).view.show(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    ...commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (clicked, selected) =>
        (await load()).run(command, clicked, selected),
      ),
    ),
    context.secrets.onDidChange(load),
  );
  const start = async (stored: string | undefined) => {
    if (stored) await load();
    else if (!relay) status.showLink("unpaired");
  };
  // If the secret cannot be read, the link tries again and says why.
  void secret.then(start, load);
  void offerSecondarySidebar(context.globalState);
}

export async function deactivate(): Promise<void> {
  await (await relay)?.close();
}
