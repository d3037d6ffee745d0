import { useEffect, useRef } from "preact/hooks";

const maxPixels = 192;

/** Returns a small JPEG in base64, or nothing if the browser cannot read the file as a picture. */
export async function makeThumbnail(file: File): Promise<string | undefined> {
  const canvas = document.createElement("canvas");
  return (await draw(file, canvas)) ? canvas.toDataURL("image/jpeg", 0.7).split(",")[1] : undefined;
}

/** It is drawn from its bytes, so a message can make the screen load nothing. */
export function Thumbnail({ base64 }: { base64: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const show = async () =>
      draw(new Blob([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))]), canvas.current);
    show().catch(() => {}); // The name beside it says what it is.
  }, [base64]);
  return <canvas class="thumbnail" ref={canvas} width={1} height={1} />;
}

async function draw(picture: Blob, canvas: HTMLCanvasElement | null): Promise<boolean> {
  const bitmap = await createImageBitmap(picture).catch(() => undefined);
  const context = bitmap && canvas?.getContext("2d");
  if (!bitmap || !canvas || !context) return false;
  const scale = Math.min(1, maxPixels / Math.max(bitmap.width, bitmap.height));
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  context.fillStyle = "#fff"; // JPEG has no transparency.
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  return true;
}
