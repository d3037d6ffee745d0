import fc from "fast-check";
import { expect, test } from "vitest";
import { type Block, GrowingText, parseBlocks } from "./blocks.ts";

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
