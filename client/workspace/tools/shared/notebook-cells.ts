import { ToolError } from "../../errors.ts";
import { unifiedDiff } from "../../files/diff.ts";
import { cellsOf, isNotebook, showCells } from "../../files/notebook.ts";
import type { Drafter } from "./change-file.ts";
import { changedLines } from "./change-report.ts";

/** Lets a drafter work on a notebook as read_file shows it, unless the call `meansJson`. Other files pass through. */
export function throughCells(meansJson: (shown: string, json: string) => boolean, drafter: Drafter): Drafter {
  return async (old, target) => {
    if (!isNotebook(target.real)) return drafter(old, target);
    const { emptyNotebook, withCells } = await import("../../files/notebook-edit.ts");
    const json = old?.text ?? emptyNotebook;
    const cells = cellsOf(json);
    const before = cells ? showCells(cells) : "";
    if (!cells || meansJson(before, json)) return drafter(old, target);

    const draft = await drafter(old && { ...old, text: before }, target);
    const text = withCells(json, cells, draft.text);
    if (text === old?.text && draft.text !== before)
      throw new ToolError("No cell would change. Outputs cannot be edited: they come from running a cell.");
    const after = showCells(cellsOf(text) ?? []);
    const lines = old ? changedLines(await unifiedDiff(target.shown, before, after), after) : "";
    const stale = cells.some(({ outputs }) => outputs.length > 0)
      ? " The outputs are from before the edit."
      : "";
    return { text, summary: draft.summary + stale, lines };
  };
}
