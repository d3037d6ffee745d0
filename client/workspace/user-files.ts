import { homedir } from "node:os";
import { join } from "node:path";

/** A path below the folder that holds the user's own skills and instructions: MYAI_HOME, else the home folder. */
export function userFile(path: string): string {
  return join(process.env.MYAI_HOME || homedir(), path);
}
