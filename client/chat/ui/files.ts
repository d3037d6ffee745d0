import { useEffect, useState } from "preact/hooks";
import { maxAttachmentBytes } from "../../link/protocol.gen.ts";
import type { Screen } from "./context.ts";

export async function attachFiles(files: Iterable<File>, { words, post, notify }: Screen): Promise<void> {
  for (const file of [...files]) {
    if (file.size > maxAttachmentBytes) {
      notify({ level: "error", text: words.fileTooLarge(file.name, maxAttachmentBytes >> 20) });
      continue;
    }
    try {
      post({ type: "attachFile", name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
    } catch {
      notify({ level: "error", text: words.fileUnreadable(file.name) });
    }
  }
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
