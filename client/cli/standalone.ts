import { resolve } from "node:path";

/** The program and the first arguments that start this myai-agent again, whether it is a script or standalone. */
export function ownCommand(): string[] {
  return process.versions.bun ? [process.execPath] : [process.execPath, resolve(process.argv[1] ?? "")];
}
