import { compileRules } from "@myai-relay/client/workspace/access/rules.ts";
import { allTools } from "@myai-relay/client/workspace/tools/registry.ts";
import type { Rules } from "@myai-relay/client/workspace/types.ts";
import type { Workspace } from "@myai-relay/client/workspace/workspace.ts";
import * as vscode from "vscode";
import { describeError, notify } from "./notify.ts";
import { asList, openSettings, settings } from "./settings.ts";
import { words } from "./words/words.ts";

/**
 * Only the user allows. A project's settings add restrictions, where VS Code would let them replace the user's.
 * While any rule is bad, everything is denied: it may be the one that was meant to protect something.
 */
export function rulesFromSettings(): Rules {
  const rules = {
    allow: asList(settings().inspect("permissions.allow")?.globalValue),
    ask: fromEveryLevel("permissions.ask"),
    deny: fromEveryLevel("permissions.deny"),
  };
  try {
    compileRules(rules, allTools);
    return rules;
  } catch (error) {
    const offer = { label: words.openSettings, run: () => openSettings("permissions") };
    notify("error", words.badRule(describeError(error)), offer);
    return { deny: allTools.map(({ name }) => name) };
  }
}

function fromEveryLevel(name: string): string[] {
  const levels = (vscode.workspace.workspaceFolders ?? []).flatMap((folder) => {
    const values = settings(folder).inspect(name);
    return [values?.globalValue, values?.workspaceValue, values?.workspaceFolderValue];
  });
  return [...new Set(levels.flatMap(asList))];
}

/** Lets the user take back what “Always allow” saved. */
export async function forgetSavedRules(workspace: Workspace): Promise<void> {
  const saved = workspace.savedRules();
  if (saved.length === 0) return notify("info", words.noSavedRules);
  for (const rule of await pickRules(saved)) await workspace.forgetRule(rule);
}

/** With no box ticked, Enter takes the highlighted rule. */
function pickRules(rules: string[]): Promise<string[]> {
  const list = vscode.window.createQuickPick();
  const items = rules.map((label) => ({ label }));
  Object.assign(list, { title: words.pickRules, canSelectMany: true, items, activeItems: items.slice(0, 1) });
  return new Promise<string[]>((resolve) => {
    list.onDidAccept(() =>
      resolve(
        (list.selectedItems.length > 0 ? list.selectedItems : list.activeItems).map(({ label }) => label),
      ),
    );
    list.onDidHide(() => resolve([]));
    list.show();
  }).finally(() => list.dispose());
}
