// The files that read_file cannot decode by itself: documents and pictures.
import { readFileSync } from "node:fs";
import { ProblemError } from "../../../link/problems.ts";
import { maxAttachmentBytes } from "../../../link/protocol.gen.ts";
import type { Target } from "../../access/boundary.ts";
import { ToolError } from "../../errors.ts";
import { mebibyte } from "../../limits.ts";
import type { Outcome } from "../../types.ts";
import type { ToolContext } from "../context.ts";

export async function documentText(context: ToolContext, target: Target, size: number): Promise<string> {
  const { host, bytes } = forHost(context, target, size);
  return host.documentText(target.shown, bytes, context.signal).catch((error) => {
    throw error instanceof ProblemError ? new ToolError(error.message) : error;
  });
}

export async function showPicture(context: ToolContext, target: Target, size: number): Promise<Outcome> {
  if (!context.order.vision) {
    throw new ToolError(
      `${target.shown} is a picture, and you cannot see pictures. Tell the user that it needs a model with vision.`,
    );
  }
  const { host, bytes } = forHost(context, target, size);
  const image = await host.sendPicture(bytes, context.signal);
  return { status: "ok", output: `${target.shown} is a picture.`, image };
}

function forHost({ host }: ToolContext, { real, shown }: Target, size: number) {
  if (!host) throw new ToolError(`${shown} is read by the host, and this workspace has no link to one.`);
  if (size > maxAttachmentBytes)
    throw new ToolError(
      `${shown} is over the limit of ${maxAttachmentBytes / mebibyte} MiB for a document or a picture.`,
    );
  return { host, bytes: readFileSync(real) };
}
