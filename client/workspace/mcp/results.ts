import type { CallToolResult } from "@modelcontextprotocol/client";
import { maxAttachmentBytes } from "../../link/protocol.gen.ts";
import { mediaKind } from "../files/readable.ts";
import { firstBytes } from "../files/text.ts";
import { kibibyte, maxResultBytes } from "../limits.ts";
import type { ToolContext } from "../tools/context.ts";
import type { Outcome } from "../types.ts";

/** A server's result as text, with its first picture if the model can see. */
export async function outcomeOf(
  result: CallToolResult,
  { order, host, signal }: ToolContext,
): Promise<Outcome> {
  let image: string | undefined;
  const parts: string[] = [];
  for (const block of result.content ?? []) {
    if (block.type === "text") parts.push(block.text);
    else if (block.type === "resource_link") parts.push(`${block.name}: ${block.uri}`);
    else if (block.type === "resource")
      parts.push("text" in block.resource ? block.resource.text : `[${block.resource.uri} is not text.]`);
    else if (block.type === "image" && order.vision && !image) {
      const bytes = Buffer.from(block.data, "base64");
      const isUsable = mediaKind("", bytes) === "picture" && bytes.length <= maxAttachmentBytes;
      // The call has had its effect, so a failed upload must not hide its outcome.
      if (isUsable) image = await host?.sendPicture(bytes, signal).catch(() => undefined);
      parts.push(image ? "[A picture.]" : "[A picture, which cannot be shown.]");
    } else parts.push(`[Content of the type ${block.mimeType}, which you cannot see.]`);
  }
  if (parts.length === 0 && result.structuredContent) parts.push(JSON.stringify(result.structuredContent));
  const whole = parts.join("\n");
  const kept = firstBytes(whole, maxResultBytes);
  const note = kept === whole ? "" : `\n[Cut at ${maxResultBytes / kibibyte} KiB. Ask the tool for less.]`;
  return { status: result.isError ? "error" : "ok", output: kept + note, image };
}
