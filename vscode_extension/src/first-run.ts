import { hasSeed, storeSeed } from "@myai-relay/client/workspace/seed.ts";
import type * as vscode from "vscode";

/**
 * Stores the seed of the workspace IDs. An earlier version may have left the state folder empty, so what
 * VS Code keeps for the extension tells whether one ran. Call this before anything is stored there.
 */
export async function seedState(
  context: vscode.ExtensionContext,
  secret: PromiseLike<unknown>,
): Promise<void> {
  const stateDir = context.globalStorageUri.fsPath;
  if (hasSeed(stateDir)) return;
  const remembers = [context.globalState, context.workspaceState].some((state) => state.keys().length > 0);
  // A secret that cannot be read may be a pairing.
  storeSeed(stateDir, remembers || (await secret.then(Boolean, () => true)));
}
