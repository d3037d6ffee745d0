import { findVerb } from "./verb.ts";

export interface Subcommand {
  /** `args` lacks the subcommand's name. `stopped` resolves when a signal asks the program to end. Throws a one-line reason. */
  run(args: string[], stopped: Promise<void>): Promise<void>;
}

/** Each is loaded only when it is named, which keeps the launch quick. */
const subcommands = new Map<string, () => Promise<Subcommand>>([
  ["endpoint", () => import("./endpoint.ts")],
  ["serve", () => import("./serve.ts")],
  ["service", () => import("./service.ts")],
]);

/** The subcommand that the first word names. */
export function findSubcommand(allArgs: string[]) {
  const { verb = "", args } = findVerb(allArgs);
  const load = subcommands.get(verb);
  return load && { load, args };
}
