import { createHash } from "node:crypto";
import type { Connection } from "../../link/connection.ts";
import { type ManifestFile, maxPageFiles } from "../../link/protocol.gen.ts";
import type { Pace } from "../pace.ts";

/** The hash of each file that the host should have, by path. */
export type Manifest = Map<string, string>;

/** About 1 MiB, as for contents. */
const pagesInFlight = 4;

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
  const comparePage = async (at: number) => {
    signal.throwIfAborted();
    const page = {
      workspace,
      after: files[at - 1]?.path ?? "",
      files: files.slice(at, at + maxPageFiles),
      last: at + maxPageFiles >= files.length,
    };
    return (await connection.request("codebase.manifest", page)).paths;
  };
  const earlierPages = Math.max(0, Math.ceil(files.length / maxPageFiles) - 1);
  const missing: string[][] = [];
  let next = 0;
  const work = async () => {
    for (let page = next++; page < earlierPages; page = next++)
      missing[page] = await comparePage(page * maxPageFiles);
  };
  await Promise.all(Array.from({ length: pagesInFlight }, work));
  // The last page has the host erase the texts that no file has, so it must follow all others.
  missing.push(await comparePage(earlierPages * maxPageFiles));
  return missing.flat();
}
