import type { Worker } from "@myai-relay/client/link/protocol.gen.ts";
import type { TransferOptions } from "@myai-relay/client/workspace/transfer/types.ts";
import * as vscode from "vscode";
import { withoutLinks } from "./notify.ts";
import { chatWords } from "./words/words.ts";

export async function chooseWorker(workers: Worker[]): Promise<Worker | undefined> {
  const items = workers.map((worker) => ({ label: worker.name, description: worker.device, worker }));
  return (await vscode.window.showQuickPick(items, { title: chatWords.continueAtHome }))?.worker;
}

/** Shows a transfer as a notification with a progress bar and a Cancel button. */
export async function showTransfer<T>(
  title: string,
  job: (options: TransferOptions) => Promise<T>,
): Promise<T> {
  const options = {
    title: withoutLinks(title),
    location: vscode.ProgressLocation.Notification,
    cancellable: true,
  };
  return vscode.window.withProgress(options, (progress, token) => {
    const cancel = new AbortController();
    token.onCancellationRequested(() => cancel.abort());
    let shown = 0;
    const onProgress = (done: number, total: number) => {
      const percent = Math.max(shown, (100 * done) / total);
      progress.report({ increment: percent - shown });
      shown = percent;
    };
    return job({ signal: cancel.signal, onProgress });
  });
}
