import { words } from "./words.ts";

/** The user or the system asked the program to end. */
export class Interruption extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super(words.endings.stopped);
  }
}

/** Starts to listen for signals, and rejects at the first that is not ignored. */
export function interruption(ignores = (_: NodeJS.Signals) => false): Promise<never> {
  return new Promise((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
      process.on(signal, () => ignores(signal) || reject(new Interruption(signal)));
    for (const stream of [process.stdout, process.stderr])
      stream.on("error", () => reject(new Interruption("SIGPIPE")));
  });
}
