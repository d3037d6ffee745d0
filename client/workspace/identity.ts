import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { attempt } from "./errors.ts";
import { hashOf } from "./files/text.ts";

/**
 * The ID under which this client and the host keep a folder's rules, acceptance, checkpoints, index and
 * conversations. It comes from the folder's path and a seed that the state folder stores once.
 *
 * Version 0.1 used the hostname in the seed's place. A client that was `usedBefore`, or whose state folder
 * holds anything, stores its hostname as the seed, which keeps the ID of every folder that it ever opened.
 */
export function workspaceId(folder: string, stateDir: string, usedBefore = false): string {
  const path = join(stateDir, "workspace-seed");
  if (!existsSync(path)) {
    attempt(() => {
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
      const seed = usedBefore || readdirSync(stateDir).length > 0 ? hostname() : randomUUID();
      // Of two clients that start together, the first decides.
      writeFileSync(path, seed, { flag: "wx", mode: 0o600, flush: true });
    });
  }
  // A full disk leaves an empty file, and a read-only one leaves none. Neither may change the IDs.
  const stored = existsSync(path) ? readFileSync(path, "utf8").trim() : "";
  return hashOf(`${stored || hostname()}\0${folder}`).slice(0, 16);
}
