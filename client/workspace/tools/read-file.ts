import { isUtf8 } from "node:buffer";
import { open } from "node:fs/promises";
import type { Target } from "../access/boundary.ts";
import { ToolError } from "../errors.ts";
import { loadDocument, notText, statFile } from "../files/documents.ts";
import { count, firstBytes, isBinary, withLineFeeds, withoutMark } from "../files/text.ts";
import { kibibyte, maxEditBytes, maxReadBytes, maxReadLines, mebibyte } from "../limits.ts";
import { notFound } from "./shared/near-paths.ts";
import { permitRead } from "./shared/permit.ts";
import { defineTool } from "./tool.ts";

const lineFeed = 10;

/** The bytes from the start of a line on: one more than a result holds, if there are as many. */
interface Window {
  bytes: Buffer;
  linesBefore: number;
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
    const first = Math.max(1, offset);
    const whole = stats.size <= maxEditBytes ? loadDocument(target.real, context.editor).bytes : undefined;
    const window = await seekLine(whole ? [whole] : chunksOf(target.real, context.signal), first, target);
    if (window.bytes.length === 0 && first > 1) {
      throw new ToolError(
        `offset ${first} is past the end: ${target.shown} has ${count(window.linesBefore, "line")}.`,
      );
    }

    const maxBytes = Math.min(context.order.readBytes ?? maxReadBytes, maxReadBytes);
    const maxLines = Math.min(limit || maxReadLines, maxReadLines);
    const { text, lines, more, cutLine } = takeLines(window.bytes, maxLines, maxBytes);
    const last = first + lines - 1;
    if (whole && !cutLine)
      context.readLog.noteRead(target.real, whole, first, more ? last : Number.POSITIVE_INFINITY);
    const total = whole && (more || first > 1) ? ` of ${countLines(whole)}` : "";
    const notes = [
      cutLine &&
        `Line ${first} is cut at ${Math.floor(maxBytes / kibibyte)} KiB; use run_command for the rest of it.`,
      (more || first > 1) && `Lines ${first}-${last}${total}.`,
      more && `For more, use offset ${last + 1}.`,
      whole &&
        !isUtf8(whole) &&
        "The file is not UTF-8: some characters show as \uFFFD, and it cannot be edited.",
      text === "" && "The file is empty.",
    ].filter(Boolean);
    if (notes.length === 0) return text;
    return `${text}${/[^\n]$/.test(text.slice(-1)) ? "\n" : ""}[${notes.join(" ")}]`;
  },
});

/** Each chunk is overwritten by the next. */
async function* chunksOf(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const file = await open(path);
  const buffer = Buffer.alloc(mebibyte);
  try {
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      signal.throwIfAborted();
      yield buffer.subarray(0, read.bytesRead);
    }
  } finally {
    await file.close();
  }
}

async function seekLine(
  chunks: Iterable<Buffer> | AsyncIterable<Buffer>,
  line: number,
  target: Target,
): Promise<Window> {
  let bytes = Buffer.alloc(0);
  let linesBefore = 0;
  let lastByte: number | undefined;
  for await (const chunk of chunks) {
    if (lastByte === undefined && isBinary(chunk)) throw notText(target);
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
