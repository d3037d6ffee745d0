import { open } from "node:fs/promises";
import type { Target } from "../access/boundary.ts";
import { ToolError } from "../errors.ts";
import { loadDocument, notText, statFile } from "../files/documents.ts";
import { declaredEncoding } from "../files/editorconfig.ts";
import { type DecodedText, encodingOf, utf8Converter, whyInexact } from "../files/encoding.ts";
import { isNotebook } from "../files/notebook.ts";
import { maxWholeBytes, mediaKind, mediaStartBytes, readableDocument, readStart } from "../files/readable.ts";
import { count, firstBytes, withLineFeeds, withoutMark } from "../files/text.ts";
import { kibibyte, maxReadBytes, maxReadLines, mebibyte } from "../limits.ts";
import type { ToolContext } from "./context.ts";
import { documentText, showPicture } from "./shared/media.ts";
import { notFound } from "./shared/near-paths.ts";
import { permitRead } from "./shared/permit.ts";
import { defineTool } from "./tool.ts";

const lineFeed = 10;

/** The bytes from the start of a line on: one more than a result holds, if there are as many. */
interface Window {
  bytes: Buffer;
  linesBefore: number;
}

/** All of a file's text. */
interface Whole {
  /** In UTF-8. */
  text: Buffer;
  /** The file itself, if the model may go on to overwrite it. */
  source?: Buffer;
  note?: string;
}

export const readFile = defineTool({
  name: "read_file",
  description: "Read a file",
  parameters: {
    path: { type: "string", required: true, path: "existing" },
    offset: { type: "integer", description: "first line" },
    limit: { type: "integer" },
  },
  access: "read",
  readOnly: true,
  claudeNames: ["Read"],

  async run(context, { path, offset = 1, limit = 0 }) {
    if (offset < 0 || limit < 0)
      throw new ToolError("offset and limit cannot be negative. Lines count from 1.");
    const target = await permitRead(context, path);
    const stats = statFile(target);
    if (!stats) throw await notFound(context, target);
    const media = mediaKind(target.real, readStart(target.real, mediaStartBytes));
    if (media === "picture") return showPicture(context, target, stats.size);
    const first = Math.max(1, offset);
    const whole: Whole | undefined = media
      ? { text: Buffer.from(await documentText(context, target, stats.size)) }
      : loadWhole(context, target, stats.size);
    const window = await seekLine(whole ? [whole.text] : chunksOf(context, target), first);
    // Of a large file only the start was judged, and of a document nothing.
    if (!context.policy.read("read_file", target)) await permitRead(context, path, window.bytes);
    if (window.bytes.length === 0 && first > 1) {
      throw new ToolError(
        `offset ${first} is past the end: ${target.shown} has ${count(window.linesBefore, "line")}.`,
      );
    }

    const maxBytes = Math.min(context.order.readBytes ?? maxReadBytes, maxReadBytes);
    const maxLines = Math.min(limit || maxReadLines, maxReadLines);
    const { text, lines, more, cutLine } = takeLines(window.bytes, maxLines, maxBytes);
    const last = first + lines - 1;
    if (whole?.source && !cutLine)
      context.readLog.noteRead(target.real, whole.source, first, more ? last : Number.POSITIVE_INFINITY);
    const total = whole && (more || first > 1) ? ` of ${countLines(whole.text)}` : "";
    const notes = [
      cutLine &&
        `Line ${first} is cut at ${Math.floor(maxBytes / kibibyte)} KiB; use run_command for the rest of it.`,
      (more || first > 1) && `Lines ${first}-${last}${total}.`,
      more && `For more, use offset ${last + 1}.`,
      whole?.note,
      !whole &&
        text.includes("\uFFFD") &&
        "\uFFFD stands for bytes that are not valid in the file's encoding.",
      text === "" && "The file is empty.",
    ].filter(Boolean);
    if (notes.length === 0) return text;
    return `${text}${/[^\n]$/.test(text.slice(-1)) ? "\n" : ""}[${notes.join(" ")}]`;
  },
});

/** Undefined for a file that is too large to hold. */
function loadWhole({ editor }: ToolContext, target: Target, size: number): Whole | undefined {
  if (size > maxWholeBytes(target.real)) return undefined;
  const document = loadDocument(target.real, editor);
  const readable = readableDocument(target.real, document, editor);
  if (!readable) throw notText(target);
  return { text: Buffer.from(readable.text), source: document.bytes, note: noteOn(target, readable) };
}

function noteOn({ real }: Target, readable: DecodedText): string | undefined {
  if (!readable.exact)
    return `The file ${whyInexact(readable)}. Some characters may show as \uFFFD, and it cannot be edited.`;
  const isJson = isNotebook(real) && readable.text.trimStart().startsWith("{");
  return isJson ? "The notebook cannot be shown as cells, so this is its JSON." : undefined;
}

/** The file in UTF-8. Each chunk may be overwritten by the next. */
async function* chunksOf({ editor, signal }: ToolContext, target: Target): AsyncGenerator<Buffer> {
  const file = await open(target.real);
  let convert: ((part: Buffer) => Buffer) | undefined;
  const buffer = Buffer.alloc(mebibyte);
  try {
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      signal.throwIfAborted();
      const part = buffer.subarray(0, read.bytesRead);
      if (!convert) {
        const encoding = encodingOf(part, () => declaredEncoding(target.real, editor));
        if (!encoding) throw notText(target);
        convert = utf8Converter(encoding);
      }
      yield convert(part);
    }
  } finally {
    await file.close();
  }
}

async function seekLine(chunks: Iterable<Buffer> | AsyncIterable<Buffer>, line: number): Promise<Window> {
  let bytes = Buffer.alloc(0);
  let linesBefore = 0;
  let lastByte: number | undefined;
  for await (const chunk of chunks) {
    lastByte = chunk.at(-1);
    let start = 0;
    while (linesBefore < line - 1 && start < chunk.length) {
      const end = chunk.indexOf(lineFeed, start);
      start = end < 0 ? chunk.length : end + 1;
      if (end >= 0) linesBefore++;
    }
    bytes = Buffer.concat([bytes, chunk.subarray(start, start + maxReadBytes + 1 - bytes.length)]);
    if (bytes.length > maxReadBytes) break;
  }
  const endsMidLine = bytes.length === 0 && lastByte !== undefined && lastByte !== lineFeed;
  return { bytes, linesBefore: linesBefore + (endsMidLine ? 1 : 0) };
}

function takeLines(bytes: Buffer, limit: number, maxBytes: number) {
  let end = 0;
  let lines = 0;
  while (lines < limit && end < bytes.length) {
    const next = bytes.indexOf(lineFeed, end) + 1 || bytes.length;
    if (next > maxBytes) break;
    end = next;
    lines++;
  }
  const cutLine = lines === 0 && bytes.length > 0;
  const text = cutLine ? firstBytes(bytes.toString(), maxBytes) : bytes.toString("utf8", 0, end);
  return {
    text: withLineFeeds(withoutMark(text)),
    lines: Math.max(lines, 1),
    more: end < bytes.length,
    cutLine,
  };
}

function countLines(bytes: Buffer): number {
  let lines = 0;
  for (let start = 0; start < bytes.length; start = bytes.indexOf(lineFeed, start) + 1 || bytes.length)
    lines++;
  return lines;
}
