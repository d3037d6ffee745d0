import { isAscii } from "node:buffer";
import { readFileSync, realpathSync } from "node:fs";
import { basename, sep } from "node:path";
import { byteOrderMark } from "@myai-relay/client/workspace/files/text.ts";
import { writeAtomically } from "@myai-relay/client/workspace/files/write.ts";
import { Queue } from "@myai-relay/client/workspace/pace.ts";
import type { ActiveFile, Diagnostic, Editor } from "@myai-relay/client/workspace/types.ts";
import * as vscode from "vscode";
import { errorsOf } from "./diagnostics.ts";
import { differingSpan } from "./span.ts";

/** What the workspace's tools know of VS Code. They speak of real paths; VS Code keeps the path it was given. */
export class EditorAdapter implements Editor, vscode.Disposable {
  private readonly userSaves = new Map<string, number>();
  private readonly savingHere = new Set<vscode.TextDocument>();
  /** In turn, as a file that has just got its tab has not been checked yet. */
  private readonly checks = new Queue();
  private readonly subscription = vscode.workspace.onDidSaveTextDocument((document) => {
    if (!this.savingHere.has(document)) this.userSaves.set(realPathOf(document.uri), Date.now());
  });

  activeFile(): ActiveFile | undefined {
    const editor = currentEditor();
    if (editor?.document.uri.scheme !== "file") return undefined;
    const { document, selection } = editor;
    return {
      path: document.uri.fsPath,
      language: document.languageId,
      line: selection.active.line + 1,
      selection: selection.isEmpty ? undefined : { ...linesOf(selection), text: document.getText(selection) },
    };
  }

  async open(path: string, line?: number): Promise<void> {
    await vscode.window.showTextDocument(uriOf(path), { selection: atLine(line), preserveFocus: true });
  }

  unsavedText(path: string): string | undefined {
    return unsavedDocument(path)?.getText();
  }

  encodingOf(path: string): string | undefined {
    return encodingOf(documentsOnDisk().find(({ uri }) => realPathOf(uri) === path) ?? uriOf(path));
  }

  unsavedFiles(): string[] {
    return unsavedDocuments().map(({ uri }) => realPathOf(uri));
  }

  async applyEdit(path: string, before: string, after: string): Promise<boolean> {
    const document = documentsOnDisk().find(
      (open) => realPathOf(open.uri) === path && open.getText() === before,
    );
    if (!document) return false;
    checkEncodable(document, after);
    const { start, end, text } = differingSpan(before, after);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
    if (!(await vscode.workspace.applyEdit(edit))) return false;
    this.savingHere.add(document);
    try {
      await save(document, path, after);
    } finally {
      this.savingHere.delete(document);
    }
    return true;
  }

  savedAt(path: string): number | undefined {
    return this.userSaves.get(path);
  }

  errors(path: string, settle: boolean): Promise<Diagnostic[]> {
    const file = documentsOnDisk().find(({ uri }) => realPathOf(uri) === path)?.uri ?? uriOf(path);
    return this.checks.run(() => errorsOf(file, settle));
  }

  dispose(): void {
    this.subscription.dispose();
  }
}

/** VS Code also counts the Output panel as an editor, while it has the focus. */
export function currentEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  if (activeTextEditor?.document.uri.scheme !== "output") return activeTextEditor;
  return visibleTextEditors.find(({ viewColumn }) => viewColumn !== undefined);
}

/** Counts from 1. A selection of whole lines ends at the start of the next one, which is not part of it. */
export function linesOf({ start, end }: vscode.Range): { start: number; end: number } {
  const endsBeforeLine = end.character === 0 && end.line > start.line;
  return { start: start.line + 1, end: endsBeforeLine ? end.line : end.line + 1 };
}

export function atLine(line: number | undefined): vscode.Range | undefined {
  return line && line >= 1 ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
}

function documentsOnDisk(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === "file");
}

function unsavedDocuments(): vscode.TextDocument[] {
  return documentsOnDisk().filter(({ isDirty }) => isDirty);
}

function unsavedDocument(path: string): vscode.TextDocument | undefined {
  return unsavedDocuments().find(({ uri }) => realPathOf(uri) === path);
}

function realPathOf({ fsPath }: vscode.Uri): string {
  try {
    return realpathSync.native(fsPath);
  } catch {
    // A buffer can outlive its file.
    return fsPath;
  }
}

/** Names a file as the window does, so that a folder opened through a link gets no second buffer for it. */
function uriOf(path: string): vscode.Uri {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const root = realPathOf(uri) + sep;
    if (path.startsWith(root)) return vscode.Uri.joinPath(uri, ...path.slice(root.length).split(sep));
  }
  return vscode.Uri.file(path);
}

/** An open document tells its own encoding from VS Code 1.100 on. Any other file has that of the settings. */
export function encodingOf(file: vscode.Uri | vscode.TextDocument): string {
  const own = (file as { encoding?: string }).encoding;
  return own ?? vscode.workspace.getConfiguration("files", file).get("encoding", "utf8");
}

/** VS Code saves “?” for a character that the encoding lacks, and Undo knows the file only as UTF-8. */
function checkEncodable(document: vscode.TextDocument, text: string): void {
  const encoding = encodingOf(document);
  if (encoding.startsWith("utf8") || isAscii(Buffer.from(text))) return;
  throw new Error(
    `${basename(document.fileName)} has unsaved changes and is open as ${encoding}, so it can be edited only while it is all ASCII.`,
  );
}

/**
 * Format on save would change more than was approved. VS Code can skip it for the active editor only.
 * For another, the approved text is put back on disk, from where the editor reloads it.
 */
async function save(document: vscode.TextDocument, path: string, approved: string): Promise<void> {
  if (vscode.window.activeTextEditor?.document === document) {
    await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
    return;
  }
  let touchedByUser = false;
  const listening = vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
    touchedByUser ||= textEditor.document === document && kind !== undefined;
  });
  await Promise.resolve(document.save()).finally(() => listening.dispose());
  const saved = document.getText();
  if (saved === approved || document.isDirty || touchedByUser) return;
  const onDisk = readFileSync(path, "utf8");
  const mark = ["", byteOrderMark].find((mark) => onDisk === mark + saved);
  if (mark !== undefined) writeAtomically(path, Buffer.from(mark + approved));
}
