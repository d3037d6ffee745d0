import type { StructuredPatchHunk } from "diff";
import { commonEnds, withLineFeeds, withoutMark } from "./text.ts";

const context = 3;
/** Past this many differing lines, the search for a shortest diff would hold up the editor. */
const maxEditLength = 500;

/** A unified diff. A missing side is a file that does not exist. */
export async function unifiedDiff(path: string, before?: string, after?: string): Promise<string> {
  const { structuredPatch, formatPatch, FILE_HEADERS_ONLY } = await import("diff");
  const [oldText, newText] = readable(before ?? "", after ?? "");
  const { skippedLines, oldPart, newPart } = differingParts(oldText, newText);
  const hunks = structuredPatch("", "", oldPart, newPart, "", "", { context, maxEditLength })?.hunks ?? [
    wholeHunk(oldPart, newPart),
  ];
  for (const hunk of hunks) {
    hunk.oldStart += skippedLines;
    hunk.newStart += skippedLines;
  }
  const oldFileName = before === undefined ? "/dev/null" : path;
  const newFileName = after === undefined ? "/dev/null" : path;
  const patch = { oldFileName, newFileName, oldHeader: undefined, newHeader: undefined, hunks };
  return formatPatch(patch, FILE_HEADERS_ONLY);
}

/** Line endings and the byte order mark are noise, unless they are all that changed. */
function readable(before: string, after: string): [string, string] {
  const [oldText, newText] = [withLineFeeds(withoutMark(before)), withLineFeeds(withoutMark(after))];
  return oldText === newText ? [before, after] : [oldText, newText];
}

/** Cuts off the lines that both texts share at either end, apart from those needed for context. */
function differingParts(before: string, after: string) {
  const { head, tail } = commonEnds(before, after);
  let start = head;
  let end = before.length - tail;
  for (let line = 0; line <= context; line++) {
    start = start > 0 ? before.lastIndexOf("\n", start - 1) : -1;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  let skippedLines = 0;
  for (let at = before.indexOf("\n"); at >= 0 && at <= start; at = before.indexOf("\n", at + 1))
    skippedLines++;
  const newEnd = after.length - (before.length - end);
  return { skippedLines, oldPart: before.slice(start + 1, end), newPart: after.slice(start + 1, newEnd) };
}

function wholeHunk(before: string, after: string): StructuredPatchHunk {
  const side = (text: string, sign: string) => {
    const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
    const ending = text === "" || text.endsWith("\n") ? [] : ["\\ No newline at end of file"];
    return { count: lines.length, lines: lines.map((line) => sign + line).concat(ending) };
  };
  const [removed, added] = [side(before, "-"), side(after, "+")];
  const lines = removed.lines.concat(added.lines);
  return { oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines };
}
