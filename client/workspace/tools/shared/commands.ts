import { ToolError } from "../../errors.ts";
import { kibibyte, maxCommandBytes, maxTimeoutSeconds } from "../../limits.ts";
import type { Ending } from "../../shell/job.ts";

export function describeEnding({ code, signal, failure }: Ending): string {
  return failure ?? (code === null ? `Ended by ${signal}.` : `Exit code ${code}.`);
}

export function checkLength(text: string): void {
  if (Buffer.byteLength(text) <= maxCommandBytes) return;
  throw new ToolError(
    `That is over the limit of ${maxCommandBytes / kibibyte} KiB. Put the text in a file with write_file.`,
  );
}

export function boundedSeconds(name: string, seconds: number): number {
  if (seconds < 0) throw new ToolError(`${name} cannot be negative.`);
  return Math.min(seconds, maxTimeoutSeconds);
}

export function joinNotes(notes: (string | false)[]): string {
  return notes.filter(Boolean).join(" ");
}
