import { homedir } from "node:os";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { WordedError } from "@myai-relay/client/chat/worded-error.ts";
import * as vscode from "vscode";
import { atLine, currentEditor } from "./editor.ts";
import { words } from "./words/words.ts";

export function diskFolders(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

/** A path that the tools understand: relative within the first folder, else absolute. */
export function toolPath(uri: vscode.Uri): string {
  const [first] = diskFolders();
  if (!first || uri.scheme !== "file") return uri.fsPath;
  const path = relative(first, uri.fsPath);
  const parts = path.split(sep);
  return parts[0] === ".." || isAbsolute(path) ? uri.fsPath : parts.join("/") || ".";
}

function uriOfToolPath(path: string): vscode.Uri {
  return vscode.Uri.file(resolve(diskFolders()[0] ?? homedir(), path));
}

/** Reports every change on disk. A save is heard of sooner than the watcher reports it. */
export function watchFiles(changed: (path: string) => void): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*");
  const report = (uri: vscode.Uri) => uri.scheme === "file" && changed(uri.fsPath);
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(report),
    watcher.onDidChange(report),
    watcher.onDidDelete(report),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => report(uri)),
  );
}

export async function openFile(path: string, line?: number): Promise<void> {
  const uri = uriOfToolPath(path);
  const { type } = await vscode.workspace.fs.stat(uri).then(undefined, () => {
    throw new WordedError(words.fileMissing(path));
  });
  if (type & vscode.FileType.Directory) await vscode.commands.executeCommand("revealInExplorer", uri);
  else await vscode.commands.executeCommand("vscode.open", uri, { selection: atLine(line) });
}

/** Replaces each selection, as pasting does. */
export async function insertAtCursor(text: string): Promise<void> {
  const editor = currentEditor();
  if (!editor) throw new WordedError(words.noEditor);
  const { version } = editor.document;
  await editor.edit((edit) => {
    for (const selection of editor.selections) {
      edit.delete(selection);
      edit.insert(selection.start, text);
    }
  });
  // A read-only editor reports success too.
  if (editor.document.version === version) throw new WordedError(words.noEditor);
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

export async function saveMarkdown(name: string, markdown: string): Promise<void> {
  const uri = await vscode.window.showSaveDialog({
    defaultUri: uriOfToolPath(name),
    filters: { Markdown: ["md"] },
  });
  if (!uri) return;
  await vscode.workspace.fs.writeFile(uri, Buffer.from(markdown));
  await vscode.commands.executeCommand("vscode.open", uri);
}
