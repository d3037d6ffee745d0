import { join } from "node:path";
import { mebibyte } from "../workspace/limits.ts";
import { type Git, listInput } from "../workspace/transfer/git.ts";
import type { Side, Transition } from "../workspace/undo/describe.ts";
import { maxDiffedFileBytes, maxReviewedFiles } from "../workspace/undo/limits.ts";
import { absent, absentFingerprint } from "../workspace/undo/version.ts";

/** What is read for one diff. The files after that are listed without theirs. */
const maxReadBytes = 32 * mebibyte;

/** How the files differ between two trees, as changes to the files under `top`. */
export async function transitionsBetween(
  git: Git,
  trees: [string, string],
  top: string,
  only?: string,
): Promise<Transition[]> {
  const records = await git.records([
    "diff-tree",
    "-r",
    "-z",
    "--no-renames",
    ...trees,
    "--",
    ...(only ? [only] : []),
  ]);
  const changes = Array.from({ length: records.length / 2 }, (_, index) => {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = (records[2 * index] ?? "")
      .slice(1)
      .split(" ");
    const path = join(top, records[2 * index + 1] ?? "");
    return { path, before: { mode: oldMode, id: oldId }, after: { mode: newMode, id: newId } };
  });
  const isFile = ({ mode }: { mode: string }) => mode.startsWith("100");
  const files = changes
    .slice(0, maxReviewedFiles)
    .flatMap(({ before, after }) => [before, after].filter(isFile));
  const contents = await readBlobs(git, new Set(files.map(({ id }) => id)));

  const sideOf = (entry: { mode: string; id: string }): Side => {
    if (Number(entry.mode) === 0) return { fingerprint: absentFingerprint, read: () => absent };
    const bytes = isFile(entry) ? contents.get(entry.id) : undefined;
    return {
      fingerprint: `${isFile(entry) ? "file" : "link"} ${entry.id}`,
      read: () => bytes && { kind: "file", mode: 0, bytes },
    };
  };
  return changes.map(({ path, before, after }) => ({ path, before: sideOf(before), after: sideOf(after) }));
}

/** Reads those that fit the limits. */
async function readBlobs(git: Git, ids: Set<string>): Promise<Map<string, Buffer>> {
  const sizes = new Map<string, number>();
  let total = 0;
  for (const line of await git.lines(["cat-file", "--batch-check"], listInput(ids))) {
    const [id = "", , size] = line.split(" ");
    if (!(Number(size) <= maxDiffedFileBytes && total + Number(size) <= maxReadBytes)) continue;
    sizes.set(id, Number(size));
    total += Number(size);
  }
  // With an empty format, each content is between two line breaks.
  const output = await git.bytes(["cat-file", "--batch="], listInput(sizes.keys()));
  let end = -1;
  return new Map(
    [...sizes].map(([id, size]) => {
      end += size + 2;
      return [id, output.subarray(end - size, end)];
    }),
  );
}
