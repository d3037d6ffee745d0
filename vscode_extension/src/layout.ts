import * as vscode from "vscode";
import { notify } from "./notify.ts";
import { settings } from "./settings.ts";
import { words } from "./words/words.ts";

export const viewId = "myaiRelay.chat";
const offeredKey = "secondarySidebarOffered";

export async function offerSecondarySidebar(state: vscode.Memento): Promise<void> {
  if (!settings().get("openInSecondarySidebar") || state.get(offeredKey)) return;
  notify("info", words.offerSidebar, { label: words.moveChat, run: moveToSecondarySidebar });
  await state.update(offeredKey, true);
}

/**
 * An extension for VS Code before 1.106 cannot place a view there, so this answers the Move View list.
 * For a view in its first place, the secondary sidebar is that list's second entry, in every language.
 */
export async function moveToSecondarySidebar(): Promise<void> {
  const run = vscode.commands.executeCommand;
  // Sent together and run in order. In any pause, the webview would take the focus and so close the list.
  await Promise.all([
    run(`${viewId}.resetViewLocation`),
    run("workbench.action.moveFocusedView", viewId),
    run("workbench.action.quickOpenSelectNext"),
    run("workbench.action.acceptSelectedQuickOpenItem"),
  ]);
}
