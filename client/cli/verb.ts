import { parseArgs } from "node:util";

/** The options with a value that may come before a subcommand's name. */
const leadingOptions = {
  "state-dir": { type: "string" },
  connect: { type: "string" },
  name: { type: "string" },
} as const;

/** Takes the first word out of the arguments. After `--`, that word is a prompt. */
export function findVerb(args: string[]): { verb?: string; args: string[] } {
  const { tokens } = parseArgs({ args, options: leadingOptions, strict: false, tokens: true });
  const first = tokens.find((token) => token.kind !== "option" || !(token.name in leadingOptions));
  if (first?.kind !== "positional") return { args };
  return { verb: first.value, args: args.filter((_, index) => index !== first.index) };
}
