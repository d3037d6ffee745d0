// The first commit of a snapshot stands in for the sender's HEAD, and its message says where it belongs.
// A task's branch can therefore be put back onto the real history without any record on the sender's machine.

import { attempt } from "../errors.ts";
import { isObjectId } from "./objects.ts";

export interface Place {
  /** The commit that it stands in for. A repository with no commit has none. */
  origin?: string;
  /** The folder that was sent, from the top of the repository and with a final slash, or nothing. */
  prefix: string;
}

const trailer = "Myai-Sent-From: ";

export function standInMessage(place: Place, subject: string): string {
  const note = "The repository was sent without its history, its ignored files and its secrets.";
  return `${subject || "The files as they were sent"}\n\n${note}\n\n${trailer}${JSON.stringify(place)}\n`;
}

/** Undefined for any other commit. The commit may come from another machine. */
export function placeOf(commit: string): Place | undefined {
  const last = commit.trimEnd().split("\n").at(-1) ?? "";
  if (!last.startsWith(trailer) || /^tree \w+\nparent /.test(commit)) return undefined;
  const { origin, prefix } = attempt(() => JSON.parse(last.slice(trailer.length))) ?? {};
  const isFolder =
    prefix === "" || (typeof prefix === "string" && prefix.endsWith("/") && isPlainPath(prefix.slice(0, -1)));
  return isFolder && (origin === undefined || isObjectId(origin)) ? { origin, prefix } : undefined;
}

/** Whether a path from another machine leads only downwards, and not into a `.git` folder. */
export function isPlainPath(path: string): boolean {
  const names = path.split(process.platform === "win32" ? /[\\/]/ : "/");
  return !path.includes("\0") && names.every((name) => !/^(\.{0,2}|\.git)$/i.test(name));
}
