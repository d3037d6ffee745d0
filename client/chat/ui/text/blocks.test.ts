import fc from "fast-check";
import { expect, test } from "vitest";
import { type Block, GrowingText, linkedFile, parseBlocks } from "./blocks.ts";
import { drawableTex } from "./maths-syntax.ts";

const shape = (blocks: Block[]) =>
  blocks.map(({ tokens }) => tokens.map(({ type, content, hidden }) => [type, content, hidden]));

const lines = [
  "text",
  "",
  "",
  "# Title",
  "- item",
  "  - inner",
  "1. one",
  "2. two",
  "```ts",
  "```",
  "> quote",
  "| a | b |",
  "|---|---|",
  "---",
  "    code",
  "**bold",
  "$$",
  "\\[",
  "\\]",
];

test("a text parsed as it grows reads like the same text parsed whole", () => {
  const texts = fc.tuple(
    fc.array(fc.constantFrom(...lines), { maxLength: 30, size: "max" }),
    fc.constantFrom("\n", "\r\n"),
  );
  const property = fc.property(texts, fc.integer({ min: 1, max: 9 }), ([chosen, ending], step) => {
    const text = chosen.join(ending);
    const growing = new GrowingText();
    for (let end = 0; end < text.length; end += step) growing.blocks(text.slice(0, end));
    expect(shape(growing.blocks(text))).toEqual(shape(parseBlocks(text)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("blocks that can no longer change are not parsed again", () => {
  const growing = new GrowingText();
  const [first] = growing.blocks("one\n\ntwo\n\nthree");
  expect(growing.blocks("one\n\ntwo\n\nthree and more")[0]).toBe(first);
});

test.each([
  ["[a](src/été.ts:12)", { path: "src/été.ts", line: 12 }],
  ["[a](<été/my notes.md#L3-L9>)", { path: "été/my notes.md", line: 3 }],
  ["[a](command:workbench.action.quit)", undefined],
  ["[a](command%3Aworkbench.action.quit)", undefined],
  ["[a](/etc/hosts)", undefined],
  ["[a](//example.com/a)", undefined],
])("the link %s names the file %j", (markdown, file) => {
  const link = parseBlocks(markdown)[0]?.tokens[1]?.children?.[0];
  expect(linkedFile(String(link?.attrGet("href")))).toEqual(file);
});

const formulas = (text: string) =>
  parseBlocks(text)
    .flatMap(({ tokens }) => tokens.flatMap((token) => token.children ?? [token]))
    .flatMap(({ type, content }) => (type.startsWith("maths") ? [content.trim()] : []));

test.each([
  ["So $a_1 * b_2 * c$, or \\(x^2\\).", ["a_1 * b_2 * c", "x^2"]],
  ["Then $$E = mc^2$$ and \\[ y \\] hold", ["E = mc^2", "y"]],
  ["Thus:\r\n$$\r\nx\r\n=\r\n- y\r\n$$\r\nDone", ["x\n=\n- y"]],
  ["1. First\n   \\[\n   a \\\\ b\n   \\]\n2. $$c$$", ["a \\\\ b", "c"]],
  ["> $$\n> a\n> $$", ["a"]],
  ["It costs $5 and $10, or $5-$10.\n\n5$ et 10$, 5 $ et 10 $.", []],
  ["Use $HOME/$USER, $(a)$(b), \\$x\\$, `$x$` and see \\[1\\].", []],
  ["```sh\n$$\nx\n$$\n```\n\n    $$x$$", []],
  ["$$\nnever closed\n\n$$", []],
  [`$$${"x".repeat(5000)}$$`, []],
])("the maths in text %# is found, and nothing else", (text, expected) => {
  expect(formulas(text)).toEqual(expected);
});

test("a percent sign hides nothing of a formula", () => {
  expect(drawableTex(String.raw`50% of y \\% 5\% \left( a \right)`)).toBe(
    String.raw`50\% of y \\\% 5\% \left( a \right)`,
  );
  expect(drawableTex(String.raw`\begin{alignedat}{2} a \end{alignedat}`)).toBeDefined();
});

test.each([
  String.raw`\ref{a}`,
  String.raw`x \tag{1} \label{composer}`,
  String.raw`\def\a#1{#1#1}\a{x}`,
  String.raw`\newcommand{\a}{x}`,
  String.raw`\begin{alignedat}{3000000} a \end{alignedat}`,
  String.raw`\colorbox{white}{x}`,
])("%s shows as it was written", (tex) => {
  expect(drawableTex(tex)).toBeUndefined();
});
