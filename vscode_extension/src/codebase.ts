import { describeProblem } from "@myai-relay/client/link/problems.ts";
import type { Codebase } from "@myai-relay/client/workspace/codebase/codebase.ts";
import * as vscode from "vscode";
import { toolPath } from "./files.ts";
import { notify } from "./notify.ts";
import { chatWords, words } from "./words/words.ts";

type Report = Awaited<ReturnType<Codebase["reindex"]>>;

/** Without folders, it asks which. */
export async function attachFolders(codebase: Codebase, folders?: vscode.Uri[]): Promise<void> {
  for (const folder of folders ?? (await chooseFolder())) {
    await indexWithProgress(codebase, (signal) => codebase.attach(toolPath(folder), signal));
  }
}

export async function reindex(codebase: Codebase): Promise<void> {
  if (codebase.state.value.paths.length === 0) {
    return notify("info", words.nothingAttached, {
      label: words.attachFolder,
      run: () => vscode.commands.executeCommand("myaiRelay.attachFolder"),
    });
  }
  await indexWithProgress(codebase, (signal) => codebase.reindex(signal));
}

async function chooseFolder(): Promise<vscode.Uri[]> {
  const roots = (vscode.workspace.workspaceFolders ?? []).map(({ name, uri }) => ({
    label: name,
    description: uri.fsPath,
    uri,
  }));
  const chosen = await vscode.window.showQuickPick([...roots, { label: words.subfolder, uri: undefined }], {
    title: words.attachFolder,
  });
  if (!chosen) return [];
  if (chosen.uri) return [chosen.uri];
  const options = {
    canSelectFiles: false,
    canSelectFolders: true,
    defaultUri: roots[0]?.uri,
    openLabel: words.attach,
  };
  return (await vscode.window.showOpenDialog(options)) ?? [];
}

async function indexWithProgress(
  codebase: Codebase,
  job: (signal: AbortSignal) => Promise<Report>,
): Promise<void> {
  const cancelling = new AbortController();
  const options = { location: vscode.ProgressLocation.Notification, title: "@codebase", cancellable: true };
  await vscode.window.withProgress(options, async (bar, cancellation) => {
    cancellation.onCancellationRequested(() => cancelling.abort());
    let shown = 0;
    const unsubscribe = codebase.state.subscribe(({ progress }) => {
      if (!progress?.total) return;
      const percent = Math.max(shown, (100 * progress.done) / progress.total);
      bar.report({ message: chatWords.indexing(progress.done, progress.total), increment: percent - shown });
      shown = percent;
    });
    try {
      showReport(await job(cancelling.signal));
    } catch (error) {
      if ((error as Error).name !== "AbortError") throw error;
    } finally {
      unsubscribe();
    }
  });
}

function showReport({ files, skipped }: Report): void {
  const list = async () => {
    const content = skipped.map((file) => describeProblem(file, chatWords.language)).join("\n");
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content }));
  };
  notify(
    "info",
    words.indexed(files),
    skipped.length > 0 ? { label: words.showSkipped(skipped.length), run: list } : undefined,
  );
}
