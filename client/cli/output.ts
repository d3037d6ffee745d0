import { fstatSync, writeFileSync } from "node:fs";
import { cliWords } from "./words.ts";

/**
 * Node writes to a file once and ignores how much it took, so a full disk would cut the output short unnoticed.
 * Returns a function that throws if any output was lost.
 */
export function guardOutput(): () => void {
  const { stdout } = process;
  const target = fstatSync(stdout.fd);
  let failure: Error | undefined;
  if (!stdout.isTTY && (target.isFile() || target.isCharacterDevice())) {
    stdout._write = (chunk: Buffer, _encoding, done) => {
      try {
        if (!failure) writeFileSync(stdout.fd, chunk);
      } catch (error) {
        failure = error as Error;
      }
      done();
    };
  }
  return () => {
    if (failure) throw new Error(cliWords.outputLost(failure.message));
  };
}
