// A server's definition, as the user is shown it.

import { basename } from "node:path";
import { holdsSecret } from "../secrets/content.ts";
import { quoteWord } from "../shell/launch.ts";
import type { ProgramAddress, ServerDefinition } from "./types.ts";

const quoted = (word: string) => (/^[\w@%+=:,./${}-]+$/.test(word) ? word : quoteWord(word));

export function commandLine({ command, args }: Pick<ProgramAddress, "command" | "args">): string {
  return [command, ...args].map(quoted).join(" ");
}

/** All that decides what the server is, with its variables unfilled. A key or a token within a word is left out. */
export function describeServer({ address, inputs }: ServerDefinition): string {
  const pairs = (values: Record<string, string>, sign: string) =>
    Object.entries(values).map(([key, value]) => `${key}${sign}${quoted(value)}`);
  const parts =
    address.type === "stdio"
      ? [
          ...pairs(address.env, "="),
          commandLine(address),
          ...(address.cwd ? [`(in ${address.cwd})`] : []),
          ...(address.envFile ? [`(with ${address.envFile})`] : []),
        ]
      : [address.url, ...pairs(address.headers, ": ").map((header) => `(${header})`)];
  const text = [...parts, ...pairs(inputs, " defaults to ").map((input) => `(${input})`)].join(" ");
  return text.replace(/[\w.+-]{12,}/g, (word) => (holdsSecret(word) ? "[secret]" : word));
}

/** For an approval, which other devices see. The user's own list, and any server's variables, may hold passwords. */
export function describeStart({ name, own, path, address }: ServerDefinition): string {
  const line = address.type === "stdio" ? commandLine(address) : "";
  return `# MCP: ${name} (${basename(path)})\n${own || holdsSecret(line) ? `${line.split(" ")[0]} …` : line}`;
}
