// write_file and edit_file: work out the new text, have it approved, and write exactly that.

import { isAscii } from "node:buffer";
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Target } from "../../access/boundary.ts";
import type { Question } from "../../access/policy.ts";
import { ToolError } from "../../errors.ts";
import { unifiedDiff } from "../../files/diff.ts";
import { type Document, loadDocument, notText, statFile } from "../../files/documents.ts";
import { declaredEncoding } from "../../files/editorconfig.ts";
import { decodeText, encodeText, encodingForNewFile, utf8, whyInexact } from "../../files/encoding.ts";
import { mediaKind } from "../../files/readable.ts";
import { checkEditedSize } from "../../files/replace.ts";
import { withoutMark } from "../../files/text.ts";
import { permissionBits, writeAtomically } from "../../files/write.ts";
import { maxDiffBytes, maxEditBytes, mebibyte } from "../../limits.ts";
import { newSyntaxError } from "../../syntax/check.ts";
import type { Outcome } from "../../types.ts";
import { absent, fingerprint, fingerprintAt } from "../../undo/version.ts";
import type { ToolContext } from "../context.ts";
import { changedLines, describeNewErrors, describeSyntaxError } from "./change-report.ts";
import { checkUnmoved, permitRead } from "./permit.ts";

interface Existing extends Document {
  text: string;
  encoding: string;
  mode: number;
}

interface Draft {
  text: string;
  /** For the model, once it is written. */
  summary: string;
  /** What the model is shown of the change, if not the lines of the file. */
  lines?: string;
}

export type Drafter = (old: Existing | undefined, target: Target) => Draft | Promise<Draft>;

const editLimit = `${maxEditBytes / mebibyte} MiB`;

export async function changeFile(context: ToolContext, path: string, drafter: Drafter): Promise<Outcome> {
  const { boundary, policy, editor, order } = context;
  const target = boundary.resolve(path);
  const question = policy.write(order.name, target);
  const { old, draft, bytes } = await prepare(context, path, target, drafter);
  if (draft.text === old?.text) {
    if (!target.folder) await permitRead(context, path);
    return { status: "ok", output: `${target.shown} already has that content.` };
  }

  const diff = await unifiedDiff(target.shown, old?.text, draft.text);
  if (question) await approve(context, question, target, diff, old?.text ?? "", draft.text);
  const errorsBefore = (await editor?.errors(target.real, false).catch(() => [])) ?? [];
  context.signal.throwIfAborted();
  checkUnmoved(context, path, target);
  const restorable = await commit(context, target, old, draft.text, bytes);
  const stillUnsaved = old?.unsaved !== undefined && editor?.unsavedText(target.real) !== undefined;
  const unsavedNote = stillUnsaved ? " The editor has not saved it, so commands see the old file." : "";
  const [errorsAfter = [], syntaxError] = await Promise.all([
    editor?.errors(target.real, true).catch(() => []),
    newSyntaxError(target.real, old?.text, draft.text),
  ]);
  return {
    status: "ok",
    output: [
      draft.summary,
      unsavedNote,
      // A new file holds just what the model wrote.
      draft.lines ?? (old && changedLines(diff, draft.text)),
      describeNewErrors(errorsBefore, errorsAfter),
      describeSyntaxError(target.real, syntaxError),
    ].join(""),
    changes: [
      {
        path: target.shown,
        diff: diff.length <= maxDiffBytes ? diff : undefined,
        permanent: !restorable || undefined,
        reverted: context.journal().isAsFound(target.real) || undefined,
      },
    ],
  };
}

/** A diff or an error tells what the file holds, so it takes the right to read it. */
async function prepare(context: ToolContext, path: string, target: Target, drafter: Drafter) {
  const guard = context.policy.read("read_file", target)?.reason;
  if (guard && guard !== "outside" && existsSync(target.real)) await permitRead(context, path);
  try {
    const old = loadEditable(context, target);
    const draft = await drafter(old, target);
    checkEditedSize(Buffer.byteLength(draft.text));
    return { old, draft, bytes: encodeFor(context, target, old, draft.text) };
  } catch (error) {
    // Outside the workspace, the one approval that would have covered both never comes.
    if (guard === "outside") await permitRead(context, path);
    throw error;
  }
}

function loadEditable({ editor }: ToolContext, target: Target): Existing | undefined {
  const stats = statFile(target);
  if (!stats) return undefined;
  if (stats.size > maxEditBytes)
    throw new ToolError(`${target.shown} is over ${editLimit}, too large to edit.`);
  if ((stats.mode & 0o222) === 0) throw new ToolError(`${target.shown} is read-only, so it was not changed.`);
  accessSync(target.real, constants.W_OK);
  const document = loadDocument(target.real, editor);
  if (mediaKind(target.real, document.saved))
    throw new ToolError(`${target.shown} is a document or a picture. It can be read, but not edited.`);
  const saved = decodeText(document.saved, () => declaredEncoding(target.real, editor));
  if (!saved) throw notText(target);
  if (!saved.exact) throw new ToolError(`${target.shown} ${whyInexact(saved)}, so it was not changed.`);
  const text = document.unsaved === undefined ? saved.text : document.bytes.toString();
  return { ...document, text, encoding: saved.encoding, mode: stats.mode & permissionBits };
}

/** A file keeps its encoding, and a new one gets the encoding that is declared for it. */
function encodeFor(
  { editor }: ToolContext,
  { real, shown }: Target,
  old: Existing | undefined,
  text: string,
) {
  const encoding = old?.encoding ?? encodingForNewFile(declaredEncoding(real, editor));
  const bytes = encodeText(text, encoding);
  if ("lacking" in bytes) {
    throw new ToolError(
      `${shown} is in ${encoding}, which has no "${bytes.lacking}", so nothing was written. Use an escape or another character.`,
    );
  }
  // The editor saves its buffer in an encoding of its own choice, and Undo keeps a buffer as UTF-8.
  if (old?.unsaved !== undefined && encoding !== utf8 && !(isAscii(old.bytes) && isAscii(bytes)))
    throw new ToolError(`${shown} is in ${encoding} and has unsaved changes. Ask the user to save it first.`);
  return bytes;
}

function approve(
  context: ToolContext,
  question: Question,
  target: Target,
  diff: string,
  before: string,
  after: string,
) {
  const texts = { path: target.real, before: withoutMark(before), after: withoutMark(after) };
  return context.ask(question, { path: target.shown, diff }, texts);
}

/** Nothing here waits between the last look at the file and the write. Returns whether it can be undone. */
async function commit(
  context: ToolContext,
  target: Target,
  old: Existing | undefined,
  text: string,
  bytes: Buffer,
) {
  const { real } = target;
  const overtaken = () =>
    new ToolError(`${target.shown} changed while the call waited, so nothing was written. Read it again.`);
  const current = loadEditable(context, target);
  if (current?.text !== old?.text || current?.encoding !== old?.encoding) throw overtaken();

  const journal = context.journal();
  for (let folder = dirname(real); !existsSync(folder); folder = dirname(folder)) {
    journal.record({ path: folder, before: absent, after: fingerprint({ ...absent, kind: "folder" }) });
  }
  const before = current ? { kind: "file" as const, mode: current.mode, bytes: current.bytes } : absent;
  const restorable = journal.record({
    path: real,
    before,
    after: fingerprint({ kind: "file", bytes }),
    dictated: true,
  });
  if (current?.unsaved === undefined) {
    mkdirSync(dirname(real), { recursive: true });
    writeAtomically(real, bytes);
  } else {
    if (!(await context.editor?.applyEdit(real, current.unsaved, withoutMark(text)))) throw overtaken();
    // The editor may have formatted the file as it saved it.
    context.journal().record({ path: real, before: undefined, after: fingerprintAt(real), dictated: true });
  }
  if (!old || context.order.name === "write_file" || context.readLog.knowledge(real, old.bytes) === "whole") {
    context.readLog.noteWhole(real, bytes);
  }
  return restorable;
}
