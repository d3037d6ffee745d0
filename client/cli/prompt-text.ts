import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { maxMessageBytes } from "../link/protocol.gen.ts";
import { attempt } from "../workspace/errors.ts";
import { decodeText } from "../workspace/files/encoding.ts";
import { withoutMark } from "../workspace/files/text.ts";
import { cliWords } from "./words.ts";

/** The prompt that an argument gives, or standard input for `-`. Throws rather than garble it. */
export async function promptText(argument: string): Promise<string> {
  if (argument === "-") {
    const decoded = decodeText(await readInput());
    if (!decoded?.exact) throw new Error(cliWords.promptNotText);
    return withoutMark(decoded.text);
  }
  // Node has decoded the arguments already. Where their bytes can be seen, they tell a lost accent from a pasted U+FFFD.
  const typed = argument.includes("\uFFFD") && attempt(() => readFileSync("/proc/self/cmdline"));
  if (typed && !isUtf8(typed)) throw new Error(cliWords.promptNotText);
  return argument;
}

/** Stops at the limit, as the input may have no end. */
async function readInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxMessageBytes) {
      throw new Error(cliWords.promptTooLarge(maxMessageBytes >> 20));
    }
  }
  return Buffer.concat(chunks);
}
