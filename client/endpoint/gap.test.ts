import fc from "fast-check";
import { expect, test } from "vitest";
import { gapAt, maxPrefixChars, maxSuffixChars, suggestionOf } from "./gap.ts";

const gapBefore = (suffix: string) => ({ start: 0, prefix: "", suffix });

test.each([
  ["a, b\nmore", ")\n", "a, b"],
  ["const ", "x = 1", "const "],
  ["\n  a;\n  b;\n\nfunction next() {}", "\n", "\n  a;\n  b;"],
  ["if (a) {\n    b;\n  }\n}\nmore", "\n\n}\n", "if (a) {\n    b;\n  }"],
  ["a;\r\nb;\r\n", "", "a;\nb;"],
  [" \n", "", ""],
])("of %j before %j, %j is shown", (answer, suffix, shown) =>
  expect(suggestionOf(answer, gapBefore(suffix), true).text).toBe(shown),
);

test("stopping the model early never changes the suggestion", () => {
  const code = fc.string({ unit: fc.constantFrom("a", "}", " ", "\n", "\r\n"), maxLength: 12 });
  fc.assert(
    fc.property(code, code, code, (start, rest, suffix) => {
      const gap = gapBefore(suffix.replaceAll("\r", ""));
      const early = suggestionOf(start, gap, false);
      if (early.enough) expect(suggestionOf(start + rest, gap, true).text).toBe(early.text);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a gap is whole lines around the cursor, and its start outlasts many keystrokes", () => {
  const text = `\uFEFF${"const é = '😀';\r\n".repeat(2000)}`;
  const starts = new Set<number>();
  for (let line = 1000; line < 1050; line++) {
    const { start, prefix, suffix } = gapAt(text, 1 + line * 17);
    expect([prefix, suffix].map((part) => part.replaceAll("const é = '😀';\n", ""))).toEqual(["", ""]);
    expect([prefix.length <= maxPrefixChars, suffix.length <= maxSuffixChars]).toEqual([true, true]);
    starts.add(start);
  }
  expect(starts.size).toBeLessThanOrEqual(2);
  expect(gapAt(text, 6).prefix).toBe("const");
});
