import { fstatSync, writeFileSync } from "node:fs";
import { attempt } from "../workspace/errors.ts";
import { cliWords } from "./words.ts";

/**
 * Node writes to a file once and ignores how much it took, so a full disk would cut the output short unnoticed.
 * Returns a function that throws if any output was lost.
 */
export function guardOutput(): () => void {
  const { stdout } = process;
  // Windows cannot describe every kind of handle.
  const target = attempt(() => fstatSync(stdout.fd));
  let failure: Error | undefined;
  if (!stdout.isTTY && (target?.isFile() || target?.isCharacterDevice())) {
    // The standalone program's runtime never calls the stream's own `_write`.
    stdout.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
      try {
        if (!failure) writeFileSync(stdout.fd, chunk);
      } catch (error) {
        failure = error as Error;
      }
      const done = rest.at(-1);
      if (typeof done === "function") process.nextTick(done);
      return true;
    };
  }
  return () => {
    if (failure) throw new Error(cliWords.outputLost(failure.message));
  };
}
