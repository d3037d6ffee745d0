import { createHash } from "node:crypto";
import type { Connection } from "../../link/connection.ts";
import { type ManifestFile, maxPageFiles } from "../../link/protocol.gen.ts";
import { SendWindow } from "../../link/window.ts";
import type { Pace } from "../pace.ts";

/** The hash of each file that the host should have, by path. */
export type Manifest = Map<string, string>;

/** About what a path and its hash take in a page. */
const listedFileBytes = 128;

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
  const window = new SendWindow(connection.channel.roundTripMillis);
  const replies: Promise<{ paths: string[] }>[] = [];
  for (let at = 0, last = false; !last; at += maxPageFiles) {
    last = at + maxPageFiles >= files.length;
    // The last page has the host erase the texts that no file has, so it must follow all others.
    if (last) await window.drain();
    signal.throwIfAborted();
    const page = files.slice(at, at + maxPageFiles);
    const after = files[at - 1]?.path ?? "";
    const reply = connection.request("codebase.manifest", { workspace, after, files: page, last });
    replies.push(reply);
    await window.add(page.length * listedFileBytes, reply);
  }
  return (await Promise.all(replies)).flatMap(({ paths }) => paths);
}
