import type { FileChange } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import { unifiedDiff } from "../files/diff.ts";
import { isText } from "../files/text.ts";
import { maxDiffBytes, maxListedChanges } from "../limits.ts";
import { Pace } from "../pace.ts";
import type { ToolContext } from "../tools/context.ts";
import { isIgnored } from "../walk.ts";
import type { Difference } from "./snapshot.ts";
import { fingerprint, fingerprintAt, type Version } from "./version.ts";

/** Adds what a command changed to the turn's checkpoint, and describes the first of it for screens. */
export async function recordCommandChanges(
  context: ToolContext,
  differences: Difference[],
  startedAt: number,
) {
  const { boundary, editor, snapshot } = context;
  const changes: FileChange[] = [];
  const pace = new Pace();
  let diffBytes = 0;
  for (const difference of differences) {
    if (pace.due) await pace.rest();
    const { path } = difference;
    const [before, after] = [difference.before(), difference.after()];
    const restorable = attempt(() =>
      context.journal().record({
        path,
        before,
        after: after ? fingerprint(after) : fingerprintAt(path),
        modeChanged: before?.mode !== after?.mode,
        relinked: difference.relinked,
        contested: (editor?.savedAt(path) ?? 0) >= startedAt,
      }),
    );
    const onlyFolders = [before, after].every(
      (version) => version?.kind === "folder" || version?.kind === "absent",
    );
    if (onlyFolders || changes.length === maxListedChanges) continue;
    const diff = diffBytes < maxDiffBytes ? await diffToShow(context, path, before, after) : undefined;
    diffBytes += diff?.length ?? 0;
    changes.push({
      path: boundary.locate(path).shown,
      diff: diffBytes <= maxDiffBytes ? diff : undefined,
      permanent: !restorable || undefined,
    });
  }
  for (const folder of snapshot.unwatched().slice(0, maxListedChanges)) {
    attempt(() => context.journal().noteUnwatched(`${boundary.locate(folder).shown}/`));
  }
  return changes;
}

/** Diffs go to the host, so there is none for a file that is ignored or may not be read. */
async function diffToShow(
  { boundary, policy }: ToolContext,
  path: string,
  before?: Version,
  after?: Version,
) {
  const target = boundary.locate(path);
  const showable = (version?: Version) =>
    version?.kind === "absent" || (version?.kind === "file" && isText(version.bytes));
  if (!showable(before) || !showable(after) || !target.folder) return undefined;
  if (!policy.isOpen(target) || isIgnored(target.folder, target.name)) return undefined;
  const text = (version?: Version) => (version?.kind === "file" ? version.bytes.toString() : undefined);
  return unifiedDiff(target.shown, text(before), text(after));
}
