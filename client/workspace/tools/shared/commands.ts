import { attempt, ToolError } from "../../errors.ts";
import { kibibyte, maxCommandBytes, maxTimeoutSeconds } from "../../limits.ts";
import type { Ending } from "../../shell/job.ts";
import type { ToolContext } from "../context.ts";

export function describeEnding({ code, signal, failure }: Ending): string {
  return failure ?? (code === null ? `Ended by ${signal}.` : `Exit code ${code}.`);
}

/** What it changes cannot be told from what the user does meanwhile, so Undo only names it. */
export function noteBackground(context: ToolContext, command: string): void {
  attempt(() => context.journal().noteUnwatched(`$ ${command}`));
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
