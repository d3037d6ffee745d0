import fc from "fast-check";
import { expect, test } from "vitest";
import { cellsOf, showCells } from "../files/notebook.ts";
import { withCells } from "../files/notebook-edit.ts";
import { allowChanges, Fixture } from "../testing/fixture.ts";

const plot = {
  output_type: "display_data",
  data: { "image/png": "iVBO".repeat(20_000), "text/plain": ["<Figure>"] },
};
const code = (source: string[], ...outputs: object[]) => ({
  cell_type: "code",
  metadata: { scale: "ONE" },
  outputs,
  source,
});
const notebookOf = (cells: object[], indent = 1) =>
  // JSON.stringify would write 1.0 as 1, which Jupyter does not.
  `${JSON.stringify({ cells, metadata: { kernel: "python3" }, nbformat: 4, nbformat_minor: 5 }, null, indent).replaceAll('"ONE"', "1.0")}\n`;

const json = notebookOf([
  { cell_type: "markdown", metadata: {}, source: "# Été" },
  code(["import os\n", 'plot("a")'], plot, plot, plot),
  code(
    ["count()"],
    { text: Array.from({ length: 30 }, (_, i) => `\x1b[1m${i}\x1b[0m\n`) },
    { ename: "KeyError", evalue: "'x'" },
  ),
]);
const open = (text = json) => new Fixture({ "a.ipynb": text }, { rules: allowChanges });
const cellsIn = (ws: Fixture) => JSON.parse(ws.read("a.ipynb") ?? "").cells;

test("a notebook is read and searched as cells, with short outputs", async () => {
  const ws = open();
  expect((await ws.output("read_file", { path: "a.ipynb" })).split("\n")).toEqual([
    ...["[cell 1: markdown]", "# Été", "[cell 2: code]", "import os", 'plot("a")', "[output]"],
    ...Array(3).fill("| (a picture, image/png)"),
    ...["[cell 3: code]", "count()", "[output]", "| 0", "| 1", "| 2", "| 3", "| 4", "| (21 more lines)"],
    ...["| 26", "| 27", "| 28", "| 29", "| KeyError: 'x'", ""],
  ]);
  expect(await ws.output("grep", { pattern: '^plot\\("a' })).toBe('a.ipynb:5:plot("a")');
  expect(await ws.output("grep", { pattern: "iVBO" })).toBe("[No matches.]");
});

test.each(["\n", "\r\n"])("an edit of a cell changes no other byte, with %j", async (newline) => {
  const ws = open(json.replaceAll("\n", newline));
  const { output } = await ws.edit("a.ipynb", 'os\nplot("a")', 'sys\nplot("b")');
  expect(output).toContain(
    'outputs are from before the edit.\n[Lines 3-6 now:]\n[cell 2: code]\nimport sys\nplot("b")',
  );
  expect(ws.read("a.ipynb")).toBe(
    json.replace("import os", "import sys").replace('\\"a', '\\"b').replaceAll("\n", newline),
  );
});

test("headings add and remove cells, and the other cells keep their outputs", async () => {
  const ws = open();
  await ws.edit(
    "a.ipynb",
    "[cell 2: code]",
    "[cell 2: code]\nx = 1\n[new cell: markdown]\nNote\n[cell 2: code]",
  );
  await ws.edit("a.ipynb", "[cell 1: markdown]\n# Été\n", "");
  expect(cellsIn(ws)).toMatchObject([
    { cell_type: "code", source: ["x = 1"], outputs: [], execution_count: null, id: expect.any(String) },
    { cell_type: "markdown", source: ["Note"] },
    { outputs: [plot, plot, plot] },
    { source: ["count()"] },
  ]);
});

test("outputs are not edited, and the rest of the JSON can be", async () => {
  const ws = open();
  expect((await ws.edit("a.ipynb", "| 29", "| 30")).output).toContain("Outputs cannot be edited");
  expect((await ws.edit("a.ipynb", "KeyError: 'x'", "KeyError: 'x'\nprint()")).output).toContain(
    "[new cell: code]",
  );
  await ws.edit("a.ipynb", '"python3"', '"julia"');
  expect(ws.read("a.ipynb")).toBe(json.replace("python3", "julia"));
});

test("write_file makes a notebook of cells, and a damaged notebook is read as it is", async () => {
  const ws = open('{"cells": [');
  expect(await ws.output("read_file", { path: "a.ipynb" })).toMatch(
    /^{"cells": \[\n.*cannot be shown as cells/,
  );
  await ws.call("write_file", { path: "b.ipynb", content: "[new cell: code]\nprint(1)\n" });
  expect(JSON.parse(ws.read("b.ipynb") ?? "")).toMatchObject({
    nbformat: 4,
    cells: [{ source: ["print(1)"] }],
  });
});

test("cells that are shown and taken back give the same file, and any cells can replace them", () => {
  const line = fc.constantFrom("a\n", "\n", "| b\n", '"é"', "\\", " [output]", "\t");
  const cells = fc.array(
    fc.array(line).map((source) => code(source, { text: source })),
    { minLength: 1, maxLength: 4 },
  );
  fc.assert(
    fc.property(cells, cells, fc.constantFrom(0, 1, 2), (first, second, indent) => {
      const text = notebookOf(first, indent);
      const [old = [], wanted = []] = [cellsOf(text), cellsOf(notebookOf(second))];
      expect(withCells(text, old, showCells(old))).toBe(text);
      const sources = cellsOf(withCells(text, old, showCells(wanted)))?.map(({ source }) => source);
      expect(sources).toEqual(second.map(({ source }) => source.join("")));
    }),
    { seed: 16 },
  );
});
