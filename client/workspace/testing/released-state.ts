import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { hashOf } from "../files/text.ts";
import { temporaryFolder } from "./fixture.ts";

const source = fileURLToPath(new URL("../../../test/testdata/format-1/client", import.meta.url));

interface Expected {
  hostname: string;
  folder: string;
  id: string;
  /** Its turn 2 edited src/prices.js and made docs/vat.md. In turn 11, a command changed notes.txt and removed old.txt. */
  conversation: string;
  rules: string[];
  /** The workspace's files before the first turn. */
  before: Record<string, string>;
}

export const released: Expected = JSON.parse(readFileSync(join(source, "expected.json"), "utf8"));

/** How version 0.1 named a workspace. */
export const releasedId = (host: string, folder: string) => hashOf(`${host}\0${folder}`).slice(0, 16);

/**
 * A copy of the workspace and the state folder that myai-agent 0.1 left, as if it had run on this machine in
 * a temporary folder: only the folder's path, and the ID that follows from it, are replaced.
 */
export function releasedState() {
  const top = temporaryFolder();
  cpSync(source, top, { recursive: true });
  const [folder, stateDir] = [join(top, "workspace"), join(top, "state")];
  const id = releasedId(hostname(), folder);
  for (const name of readdirSync(stateDir, { recursive: true, encoding: "utf8" })) {
    const path = join(stateDir, name);
    if (name.endsWith(".jsonl"))
      writeFileSync(path, readFileSync(path, "utf8").replaceAll(released.folder, folder));
    if (name.includes(released.id)) renameSync(path, path.replace(released.id, id));
  }
  return { folder, stateDir, id };
}
