import { hashOf } from "./files/text.ts";
import { readSeed, storeSeed } from "./seed.ts";

/**
 * The ID under which this client and the host keep a folder's rules, acceptance, checkpoints, index and
 * conversations. It comes from the folder's path and a seed that the state folder stores once.
 */
export function workspaceId(folder: string, stateDir: string): string {
  storeSeed(stateDir);
  return hashOf(`${readSeed(stateDir)}\0${folder}`).slice(0, 16);
}
