// What the model is shown of a command's output.
import { kibibyte, maxResultBytes, mebibyte } from "../../limits.ts";
import { digest } from "../../shell/digest.ts";
import type { Job } from "../../shell/job.ts";
import type { ToolContext } from "../context.ts";

/** A shorter output is shown whole. */
const minDigestedBytes = 4 * kibibyte;
/** Failures are sought in this much of an output's end. */
const maxDigestedBytes = 2 * mebibyte;

/** The output of a command that has ended. The command is kept for read_output if anything is left out. */
export function shownOutput({ terminals, order }: ToolContext, job: Job): string {
  const room = Math.min(order.readBytes ?? maxResultBytes, maxResultBytes - kibibyte);
  const { text, bytesBefore } = job.output.last(maxDigestedBytes);
  const digested = text.length > minDigestedBytes ? digest(text, room) : undefined;
  const advice = `with read_output, id "${job.id}", and a pattern if you want only some lines.`;
  if (digested !== undefined) {
    const start = bytesBefore > 0 ? `[${bytesBefore} bytes left out]\n` : "";
    return `${start}${digested}\n[Read the whole output ${advice}]`;
  }
  const { head, omittedBytes, tail } = job.output.ends();
  if (omittedBytes === 0) terminals.forget(job);
  const gap = omittedBytes > 0 ? `\n[${omittedBytes} bytes are left out here. Read them ${advice}]\n` : "";
  return (head + gap + tail).trimEnd();
}
