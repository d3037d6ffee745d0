import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "./errors.ts";
import { writeState } from "./files/write.ts";

/** Only the standalone myai-agent has it: see release/standalone.mjs. `name` changes with the program. */
const packed = (globalThis as { packedRipgrep?: { path: string; name: string } }).packedRipgrep;

/**
 * Returns the path of the ripgrep that this program carries, if it carries one and can unpack it.
 * ripgrep runs with the user's full rights, so it goes in the state folder, where no tool can write.
 */
export function unpackRipgrep(stateDir: string): string | undefined {
  if (!packed) return undefined;
  const program = join(stateDir, "programs", packed.name);
  return attempt(() => {
    if (!statSync(program, { throwIfNoEntry: false })?.size)
      writeState(program, readFileSync(packed.path), 0o700);
    return program;
  });
}
