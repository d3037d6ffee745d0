import { createHash } from "node:crypto";
import type { Connection } from "../../link/connection.ts";
import { type ManifestFile, maxPageFiles } from "../../link/protocol.gen.ts";
import type { Pace } from "../pace.ts";

/** The hash of each file that the host should have, by path. */
export type Manifest = Map<string, string>;

/** Lists the files in the order of their paths' bytes in UTF-8, as the host does. */
export function sorted(manifest: Manifest): ManifestFile[] {
  // Only surrogates sort otherwise in UTF-16: they come before the last characters of its first plane.
  const keyOf = (path: string) => path.replace(/[\ud800-\udbff]/g, "\uffff$&");
  const keyed = Array.from(manifest, ([path, hash]) => ({ key: keyOf(path), file: { path, hash } }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ file }) => file);
}

export async function digestOf(files: ManifestFile[], pace: Pace): Promise<string> {
  const digest = createHash("sha256");
  for (const { path, hash } of files) {
    if (pace.due) await pace.rest();
    digest.update(`${path}\0${hash}\0`);
  }
  return digest.digest("hex");
}

/** Has the host drop every other file, and returns the paths of those that it lacks. */
export async function compare(
  connection: Connection,
  workspace: string,
  files: ManifestFile[],
  signal: AbortSignal,
): Promise<string[]> {
  const missing: string[] = [];
  for (let at = 0, last = false; !last; at += maxPageFiles) {
    signal.throwIfAborted();
    last = at + maxPageFiles >= files.length;
    const page = {
      workspace,
      after: files[at - 1]?.path ?? "",
      files: files.slice(at, at + maxPageFiles),
      last,
    };
    missing.push(...(await connection.request("codebase.manifest", page)).paths);
  }
  return missing;
}
