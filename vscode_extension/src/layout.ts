import * as vscode from "vscode";
import { notify } from "./notify.ts";
import { settings } from "./settings.ts";
import { words } from "./words/words.ts";

export const viewId = "myaiRelay.chat";
const offeredKey = "secondarySidebarOffered";

export async function offerSecondarySidebar(state: vscode.Memento): Promise<void> {
  // Cursor keeps that side of the window for its own chat.
  if (vscode.env.uriScheme === "cursor") return;
  if (!settings().get("openInSecondarySidebar") || state.get(offeredKey)) return;
  notify("info", words.offerSidebar, { label: words.moveChat, run: moveToSecondarySidebar });
  await state.update(offeredKey, true);
}

/**
 * An extension for VS Code before 1.106 cannot place a view there. Nor can it read the editor's list of places,
 * which differs from one editor to another, so the user picks from that list.
 */
export async function moveToSecondarySidebar(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.moveFocusedView", viewId);
}
