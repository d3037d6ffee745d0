import fc from "fast-check";
import { expect, test } from "vitest";
import { visibleWidth, wrapExactly } from "./style.ts";

test("an exact wrap keeps every character and every space, and fits the width", () => {
  const unit = fc.constantFrom("a", "/", " ", "     ", "日", "e\u0301", "🎉", "é");
  fc.assert(
    fc.property(
      fc.string({ unit, maxLength: 200, size: "max" }),
      fc.integer({ min: 10, max: 80 }),
      (line, width) => {
        const rows = wrapExactly(line, width, "  $ ");
        expect(
          rows.map((row, index) => row.slice(index > 0 ? "\x1b[2m  ↪ \x1b[22m".length : 4)).join(""),
        ).toBe(line);
        expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
        for (const row of rows) expect(row).not.toContain("m\u0301");
      },
    ),
    { seed: 1 },
  );
});
