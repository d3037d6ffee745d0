import fc from "fast-check";
import { expect, test } from "vitest";
import { differingSpan } from "./span.ts";

test("only the changed line is replaced", () => {
  expect(differingSpan("a\nb\nc\n", "a\nB\nc\n")).toEqual({ start: 2, end: 4, text: "B\n" });
});

test("the span gives the new text, and lies on line boundaries", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\r\n", "😀", "😁") });
  const property = fc.property(text, text, text, text, (head, old, fresh, tail) => {
    const [before, after] = [head + old + tail, head + fresh + tail];
    const { start, end, text } = differingSpan(before, after);
    expect(before.slice(0, start) + text + before.slice(end)).toBe(after);
    expect(start === 0 || before[start - 1] === "\n").toBe(true);
    expect(end === before.length || before[end - 1] === "\n").toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
