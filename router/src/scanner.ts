// Loaded when the user scans.

import { pause } from "@myai-relay/client/link/emitter.ts";
import { type DecodeOpts, decodeQR } from "qr/decode.js";

const frameGapMillis = 80;
const photoMillis = 3000;
const maxSidePixels = 2000;

/** Resolves with the first code that the camera sees, or with nothing once `signal` aborts. */
export async function readCamera(video: HTMLVideoElement, signal: AbortSignal): Promise<string | undefined> {
  const stream = await navigator.mediaDevices.getUserMedia({
    video: { facingMode: "environment", width: 1280 },
  });
  try {
    video.srcObject = stream;
    while (!signal.aborted) {
      const text = video.videoWidth > 0 && decode(video, video.videoWidth, video.videoHeight);
      if (text) return text;
      await pause(frameGapMillis, signal);
    }
    return undefined;
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}

export async function readPhoto(file: File): Promise<string | undefined> {
  const bitmap = await createImageBitmap(file).catch(() => undefined);
  return (
    bitmap &&
    decode(bitmap, bitmap.width, bitmap.height, { effort: Number.POSITIVE_INFINITY, timeLimit: photoMillis })
  );
}

function decode(
  image: CanvasImageSource,
  width: number,
  height: number,
  options?: DecodeOpts,
): string | undefined {
  const scale = Math.min(1, maxSidePixels / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
  const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  try {
    return decodeQR(context.getImageData(0, 0, canvas.width, canvas.height), options);
  } catch {
    return undefined; // There is no code in this picture.
  }
}
