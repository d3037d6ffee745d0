// The seed of a client's workspace IDs. The extension loads this file when it activates, so it imports little.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { attempt } from "./errors.ts";

const seedPath = (stateDir: string) => join(stateDir, "workspace-seed");

export const hasSeed = (stateDir: string) => existsSync(seedPath(stateDir));

/**
 * Stores a random seed, unless there is a seed already.
 *
 * Version 0.1 used the hostname in the seed's place. A client that was `usedBefore`, or whose state folder
 * holds anything, stores its hostname as the seed, which keeps the ID of every folder that it ever opened.
 */
export function storeSeed(stateDir: string, usedBefore = false): void {
  if (hasSeed(stateDir)) return;
  attempt(() => {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    const seed = usedBefore || readdirSync(stateDir).length > 0 ? hostname() : randomUUID();
    // Of two clients that start together, the first decides.
    writeFileSync(seedPath(stateDir), seed, { flag: "wx", mode: 0o600, flush: true });
  });
}

/** A full disk leaves an empty file, and a read-only one leaves none. Neither may change the IDs. */
export function readSeed(stateDir: string): string {
  return (hasSeed(stateDir) && readFileSync(seedPath(stateDir), "utf8").trim()) || hostname();
}
