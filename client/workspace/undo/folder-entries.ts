import { opendirSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Links } from "../access/links.ts";
import { attempt } from "../errors.ts";
import { below } from "../files/paths.ts";
import { nameFromBytes, onDisk } from "./disk-path.ts";
import { statsAt } from "./version.ts";

/** The names in a folder. `files` are the regular files. */
interface Names {
  files: string[];
  others: string[];
}

/** A folder that `links` listed when the folder had this stamp is not read again. */
export function listFolder(folder: string, stamp: number, links: Links): Names {
  const known = links.listings.get(folder);
  const names =
    known?.stamp === stamp
      ? {
          files: known.files,
          others: [known.folders, known.skipped, known.links, known.sockets]
            .flat()
            .map((path) => basename(path)),
        }
      : sortOut(attempt(() => readdirSync(onDisk(folder), { withFileTypes: true })) ?? []);
  // Names that are not UTF-8 come out spoilt, and are then read again as bytes.
  const isSpoilt = (name: string) => name.includes("\uFFFD");
  if (!names.files.some(isSpoilt) && !names.others.some(isSpoilt)) return names;
  const exact = (attempt(() => readdirSync(onDisk(folder), "buffer")) ?? []).map(nameFromBytes);
  return sortOut(exact.map((name) => ({ name, isFile: () => statsAt(below(folder, name))?.isFile() })));
}

function sortOut(entries: { name: string; isFile(): boolean | undefined }[]): Names {
  const names: Names = { files: [], others: [] };
  for (const entry of entries) names[entry.isFile() ? "files" : "others"].push(entry.name);
  return names;
}

/** Stops counting once past `limit`. */
export function countEntries(folder: string, limit: number): number {
  const handle = attempt(() => opendirSync(onDisk(folder)));
  let total = 0;
  for (let entry = handle?.readSync(); entry && total <= limit; entry = handle?.readSync()) {
    total += 1 + (entry.isDirectory() ? countEntries(join(folder, entry.name), limit - total - 1) : 0);
  }
  handle?.closeSync();
  return total;
}
