import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { StreamedText } from "./streamed-text.ts";
import { visibleWidth } from "./style.ts";

const prose = [
  "# A title",
  "Some **bold**, `code` and a [link](http://example.com/a/rather/long/address).",
  "- one\n- two\n  1. nested and long enough to be wrapped on a narrow terminal",
  "> quoted\n> 日本語のテキスト🎉日本語のテキスト🎉日本語のテキスト🎉",
  "| name | meaning |\n|---|---|\n| 名前 | a cell that is long enough to be wrapped |",
  "| a | b | c | d | e | f |\n|-|-|-|-|-|-|\n| first cell | 2nd cell | 3rd cell | 4th cell | 5th cell | 6th |",
  "---",
  "A root $x_1$.\n\n$$\nE = mc^2\n$$",
  "\x1b[8m\x1b]0;title\x07\x9b2J &#27;[2J \u202e\r",
];
const documents = (blocks: string[]) =>
  fc.array(fc.constantFrom(...blocks), { maxLength: 8 }).map((chosen) => chosen.join("\n\n"));

/** The lines that are printed if the text comes in these versions, of which the last is final. */
function printed(versions: string[], width: number): string[] {
  const streamed = new StreamedText();
  return versions
    .flatMap((text, index) =>
      streamed.take({ kind: "answer", key: "a", text, thinking: "", streaming: index < versions.length - 1 }),
    )
    .flatMap((part) => part.render(width));
}

test("an answer prints the same, however its stream was cut", () => {
  const property = fc.property(
    documents([...prose, "```js\nconst a = 1;\n\nlet b;\n```"]),
    fc.integer({ min: 1, max: 40 }),
    (text, step) => {
      const starts = Array.from({ length: Math.ceil(text.length / step) }, (_, index) =>
        text.slice(0, index * step),
      );
      expect(printed([...starts, text], 60)).toEqual(printed([text], 60));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("prose fits the width, and holds no control but its own styles", () => {
  const property = fc.property(documents(prose), fc.integer({ min: 20, max: 100 }), (text, width) => {
    for (const line of printed([text], width)) {
      expect(visibleWidth(line)).toBeLessThanOrEqual(width);
      // biome-ignore lint/suspicious/noControlCharactersInRegex: it removes the codes of styles, of which 8 would hide text.
      expect(line.replace(/\x1b\[(?!8m)[\d;]+m/g, "")).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("an answer that starts again is printed again", () => {
  const lines = printed(["Same.\n\nOld.\n\nMore.\n\nMore", "", "Same.\n\nNew."], 60);
  expect(lines.map(stripVTControlCharacters)).toEqual(["Same.", "Old.", "Same.", "New."]);
});

test("code keeps its tabs and its long lines, for copying", () => {
  const line = `\t${"long ".repeat(30)}end`;
  expect(printed([`\`\`\`\n${line}\n\`\`\``], 40)).toContain(line);
});

test("a formula is printed as it was written", () => {
  const lines = ["From $HOME/a:$ and \\(x_1\\):", "$$\nE = mc^2\n$$", "\\[ a \\le b \\]"];
  expect(printed([lines.join("\n\n")], 60).join("\n")).toBe(lines.join("\n"));
});
