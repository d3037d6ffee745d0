import { extname } from "node:path";
import type { Diagnostic } from "@myai-relay/client/workspace/types.ts";
import * as vscode from "vscode";

/** How long checkers get to react, and how long they must then stay quiet. */
const checkerMillis = 1500;
const quietMillis = 300;
/** The whole wait for a language server that is starting or busy. */
const busyServerMillis = 6000;
/** Prose has no errors worth a tab and a wait. */
const uncheckedLanguages = ["plaintext", "markdown"];

interface Manifest {
  main?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id: string }[] };
}

/** Most checkers look only at files that have a tab, so one without is first opened in the background. */
export async function errorsOf(file: vscode.Uri, justChanged: boolean): Promise<Diagnostic[]> {
  const document = await vscode.workspace.openTextDocument(file).then(undefined, () => undefined);
  if (!document || !mayBeChecked(document)) return [];
  const unseen = !hasTab(file);
  if (unseen) {
    const options = { background: true, preserveFocus: true, preview: false };
    await vscode.commands.executeCommand("vscode.open", file, options);
  }
  if (unseen || justChanged) await checkersSettled(file);
  return vscode.languages
    .getDiagnostics(file)
    .filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error)
    .map(({ range, message }) => ({ line: range.start.line + 1, message }));
}

/** VS Code does not list its checkers. The signs of one are code for the language, or findings in a like file. */
function mayBeChecked({ languageId, uri }: vscode.TextDocument): boolean {
  if (uncheckedLanguages.includes(languageId)) return false;
  const serves = ({ main, activationEvents, contributes }: Manifest) =>
    activationEvents?.includes(`onLanguage:${languageId}`) ||
    (main && contributes?.languages?.some(({ id }) => id === languageId));
  return (
    vscode.extensions.all.some(({ packageJSON }) => serves(packageJSON)) ||
    vscode.languages.getDiagnostics().some(([other]) => extname(other.path) === extname(uri.path))
  );
}

function hasTab(file: vscode.Uri): boolean {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === file.toString());
}

function checkersSettled(file: vscode.Uri): Promise<void> {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(deadline);
      clearTimeout(reaction);
      clearTimeout(quiet);
      listening.dispose();
      resolve();
    };
    const deadline = setTimeout(finish, busyServerMillis);
    let reaction: NodeJS.Timeout | undefined;
    let quiet: NodeJS.Timeout | undefined;
    const caughtUp = () => {
      reaction = setTimeout(finish, checkerMillis);
    };
    // A language server answers in order, so its answer shows that it has the file as it now is.
    vscode.commands.executeCommand("vscode.executeDocumentSymbolProvider", file).then(caughtUp, caughtUp);
    const listening = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (!uris.some(({ fsPath }) => fsPath === file.fsPath)) return;
      clearTimeout(quiet);
      quiet = setTimeout(finish, quietMillis);
    });
  });
}
