import fc from "fast-check";
import { expect, test } from "vitest";
import { digest } from "./digest.ts";

test.each([
  [
    "pytest",
    "tests/test_a.py::test_sum[1-2] PASSED  [ 10%]\n",
    "tests/test_a.py::test_b FAILED  [ 50%]\nE       assert 1 == 2\n",
  ],
  ["unittest", "test_error (a.Tests.test_error) ... ok\n", "test_b (a.Tests.test_b) ... FAIL\n"],
  ["Cargo", "test sums::adds ... ok\n", "test sums::b ... FAILED\n"],
  ["Jest", "    ✓ throws an Error (2 ms)\n", "    ✕ adds (3 ms)\n"],
  [
    "TAP",
    "# Subtest: a\nok 1 - a\n  ---\n  duration_ms: 1\n  ...\n",
    "not ok 2 - b\n  ---\n  error: 'no'\n  ...\n",
  ],
])("folds the passes of %s", (_, pass, failure) => {
  const folded = /\[\d+ lines about tests that started or passed\]/;
  const parts = digest(pass.repeat(300) + failure + pass.repeat(300), 15_000)?.split(folded);
  expect(parts).toEqual(["", `\n${failure}`, ""]);
});

test("leaves alone what fits, and what has no failure to keep", () => {
  expect(digest("an error\n".repeat(100), 15_000)).toBeUndefined();
  expect(digest("a line\n".repeat(10_000), 15_000)).toBeUndefined();
});

test("keeps a failed test and the last line among any noise, within the room", () => {
  const noise = fc.array(fc.constantFrom("--- PASS: A", "error: retrying", "é".repeat(900), "", "plain"), {
    minLength: 300,
    maxLength: 2000,
  });
  const property = fc.property(
    noise,
    noise,
    fc.integer({ min: 4000, max: 15_000 }),
    (before, after, room) => {
      const shown = digest([...before, "--- FAIL: TestSum", ...after, "the end"].join("\n"), room) ?? "";
      expect(shown).toContain("--- FAIL: TestSum");
      expect(shown).toMatch(/\nthe end$/);
      expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(room);
    },
  );
  fc.assert(property, { seed: 16, numRuns: 50 });
});
