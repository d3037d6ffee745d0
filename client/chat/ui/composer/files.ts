import { useEffect, useState } from "preact/hooks";
import { maxAttachmentBytes } from "../../../link/protocol.gen.ts";
import { makeThumbnail } from "../common/thumbnail.tsx";
import type { Screen } from "../context.ts";

/** A text field that holds more takes seconds to fill, and lags at each key. Few models could read it whole. */
const maxPastedChars = 256 * 1024;

export async function attachFiles(files: Iterable<File>, screen: Screen): Promise<void> {
  for (const file of [...files]) await attachFile(file, screen);
}

/** Says whether it was attached. */
async function attachFile(file: File, { words, post, notify }: Screen): Promise<boolean> {
  const { name, size } = file;
  const tooLarge = size > maxAttachmentBytes;
  const content = tooLarge ? undefined : await file.arrayBuffer().catch(() => undefined);
  const thumbnail = content && file.type.startsWith("image/") ? await makeThumbnail(file) : undefined;
  if (content) post({ type: "attachFile", name, bytes: new Uint8Array(content), thumbnail });
  else if (tooLarge) notify({ level: "error", text: words.fileTooLarge(name, maxAttachmentBytes >> 20) });
  else notify({ level: "error", text: words.fileUnreadable(name) });
  return content !== undefined;
}

/** Attaches pasted files, and a very long text. Any other paste is left to the browser. */
export function attachPasted(event: ClipboardEvent, screen: Screen): void {
  const data = event.clipboardData;
  if (!data) return;
  const text = data.getData("text/plain");
  // Word processors and spreadsheets put a picture of the copied text beside it.
  const isDocument = data.types.includes("text/plain") && data.types.includes("text/html");
  if (data.files.length > 0 && !isDocument) void attachFiles(data.files, screen);
  else if (text.length > maxPastedChars) void attachLongText(text, screen);
  else return;
  event.preventDefault();
}

async function attachLongText(text: string, screen: Screen): Promise<void> {
  const { words, notify } = screen;
  const name = words.pastedName;
  if (!(await attachFile(new File([text], name), screen))) return;
  const offer = { label: words.pasteAsText, action: { type: "chipToText", name } } as const;
  notify({ level: "info", text: words.pasteAttached, offer });
}

/** Attaches files dropped anywhere on the screen. Returns whether some are being dragged over it. */
export function useFileDrop(screen: Screen): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") void attachFiles(event.dataTransfer.files, screen);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      document.addEventListener(type, handle, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [screen]);
  return dragging;
}
