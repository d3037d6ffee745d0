import type { Enclosure } from "@myai-relay/client/chat/platform.ts";
import type { Action } from "@myai-relay/client/chat/port.ts";
import { WordedError } from "@myai-relay/client/chat/worded-error.ts";
import { type Attached, maxAttachmentBytes, maxMessageBytes } from "@myai-relay/client/link/protocol.gen.ts";
import { forHost } from "@myai-relay/client/workspace/files/readable.ts";
import type { Workspace } from "@myai-relay/client/workspace/workspace.ts";
import * as vscode from "vscode";
import { currentEditor, encodingOf, linesOf } from "./editor.ts";
import { toolPath } from "./files.ts";
import { chatWords, words } from "./words/words.ts";

/** A longer text is uploaded as a file, which leaves the message room for a few more. */
const maxInlineBytes = maxMessageBytes / 4;

type Attach = Extract<Action, { type: "attachText" | "attachFile" }>;

/** What auto-attach offers: only a file that the model could read without asking. */
export async function activeFileToAttach(workspace: Workspace | undefined): Promise<Attached | undefined> {
  const document = currentEditor()?.document;
  if (document?.uri.scheme !== "file" || !(await workspace?.mayRead(document.uri.fsPath))) return undefined;
  const text = document.getText();
  if (Buffer.byteLength(text) > maxInlineBytes) return undefined;
  return { name: toolPath(document.uri), language: document.languageId, text };
}

export function attachSelection(): Action[] {
  const editor = currentEditor();
  const selections = editor?.selections.filter(({ isEmpty }) => !isEmpty) ?? [];
  if (!editor || selections.length === 0) throw new WordedError(words.noSelection);
  const { document } = editor;
  // A chip replaces one of the same name, so selections on the same line go in one.
  const texts = new Map<string, string[]>();
  for (const selection of selections) {
    const { start, end } = linesOf(selection);
    const name = `${toolPath(document.uri)}:${start === end ? start : `${start}-${end}`}`;
    texts.set(name, [...(texts.get(name) ?? []), document.getText(selection)]);
  }
  return [...texts].map(([name, parts]) => attachText(name, parts.join("\n"), document.languageId));
}

/** The active tab may also show a picture or a PDF. */
export async function attachActiveFile(): Promise<Action[]> {
  const document = currentEditor()?.document;
  if (document) return [attachDocument(document)];
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputCustom || input instanceof vscode.TabInputText)
    return attachFiles([input.uri]);
  throw new WordedError(words.noActiveFile);
}

/** Without files, it asks which. */
export async function attachFiles(files?: vscode.Uri[]): Promise<Action[]> {
  const chosen =
    files ?? (await vscode.window.showOpenDialog({ canSelectMany: true, openLabel: words.attach }));
  return Promise.all((chosen ?? []).map(attachFile));
}

/** A whole file that was attached, as it is now: in its editor if it is open, else on disk. */
export async function readAgain(source: string): Promise<Enclosure | undefined> {
  const open = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === source);
  const uri = vscode.Uri.parse(source);
  const exists = () => vscode.workspace.fs.stat(uri).then(Boolean, () => false);
  if (!open && !(await exists())) return undefined;
  const { type: _type, source: _source, ...enclosure } = open ? attachDocument(open) : await attachFile(uri);
  return enclosure;
}

async function attachFile(uri: vscode.Uri): Promise<Attach> {
  const unsaved = vscode.workspace.textDocuments.find(
    (open) => open.isDirty && open.uri.toString() === uri.toString(),
  );
  if (unsaved) return attachDocument(unsaved);
  const name = toolPath(uri);
  const { size, type } = await vscode.workspace.fs.stat(uri);
  if (!(type & vscode.FileType.File)) throw new WordedError(chatWords.fileUnreadable(name));
  checkSize(name, size);
  const bytes = Buffer.from(await vscode.workspace.fs.readFile(uri));
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  const setting = { encodingOf: () => encodingOf(open ?? uri) };
  return { ...upload(name, forHost(uri.fsPath, bytes, setting)), source: uri.toString() };
}

function attachDocument(document: vscode.TextDocument): Attach {
  const { uri, languageId } = document;
  return { ...attachText(toolPath(uri), document.getText(), languageId), source: uri.toString() };
}

function attachText(name: string, text: string, language: string): Attach {
  const size = Buffer.byteLength(text);
  checkSize(name, size);
  return size <= maxInlineBytes
    ? { type: "attachText", name, text, language }
    : upload(name, Buffer.from(text));
}

function upload(name: string, bytes: Buffer): Attach {
  return { type: "attachFile", name, bytes };
}

function checkSize(name: string, size: number): void {
  if (size > maxAttachmentBytes)
    throw new WordedError(chatWords.fileTooLarge(name, maxAttachmentBytes >> 20));
}
