import { parseArgs } from "node:util";

export interface Subcommand {
  /** `args` lacks the subcommand's name. `stopped` resolves when a signal asks the program to end. Throws a one-line reason. */
  run(args: string[], stopped: Promise<void>): Promise<void>;
}

/** Each is loaded only when it is named, which keeps the launch quick. */
const subcommands = new Map<string, () => Promise<Subcommand>>([["endpoint", () => import("./endpoint.ts")]]);

/** The options with a value that may come before a subcommand's name. */
const leadingOptions = {
  "state-dir": { type: "string" },
  connect: { type: "string" },
  name: { type: "string" },
} as const;

/** The subcommand that the first word names. After `--`, that word is a prompt. */
export function findSubcommand(args: string[]) {
  const { tokens } = parseArgs({ args, options: leadingOptions, strict: false, tokens: true });
  const first = tokens.find((token) => token.kind !== "option" || !(token.name in leadingOptions));
  const load = first?.kind === "positional" && subcommands.get(first.value);
  return load ? { load, args: args.filter((_, index) => index !== first.index) } : undefined;
}
