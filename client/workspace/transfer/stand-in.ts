// The first commit of a snapshot stands in for the sender's HEAD, and its message names that commit.
// A task's branch can therefore be put back onto the real history without any record on the sender's machine.

import type { Git } from "./git.ts";
import { readObjects } from "./objects.ts";

export interface StandIn {
  commit: string;
  /** The commit that it stands in for. A repository with no commit has none. */
  origin?: string;
}

export function standInMessage(origin: string | undefined, subject: string): string {
  const note = "The repository was sent without its history, its ignored files and its secrets.";
  return `${subject || "The files as they were sent"}\n\n${note}\n\nMyai-Sent-From: ${origin ?? "none"}\n`;
}

/** `base` is the commit at which a task began. Undefined if that was in the worker's own clone, which has real history. */
export async function standInOf(git: Git, base: string): Promise<StandIn | undefined> {
  for await (const [commit, bytes] of readObjects(
    git,
    await git.lines(["rev-list", "--max-count=2", base]),
  )) {
    const found = /^tree \w+\nauthor .*\nMyai-Sent-From: (?:([0-9a-f]{40})|none)\n$/s.exec(bytes.toString());
    if (found) return { commit, origin: found[1] };
  }
  return undefined;
}
