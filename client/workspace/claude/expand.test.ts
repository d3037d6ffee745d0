import fc from "fast-check";
import { expect, test } from "vitest";
import { expandTemplate, parseCommand } from "./expand.ts";

test.each([
  ["Fix $ARGUMENTS now", 'a "b c"', 'Fix a "b c" now'],
  ["PR $1, priority $2", "12 high", "PR 12, priority high"],
  ["From $0 to $1", "React Vue", "From React to Vue"],
  ["$ARGUMENTS[1] $ARGUMENTS[0]", "a 'b c'", "b c a"],
  ["Say $1 and $2", "it's Bob's", "Say it's and Bob's"],
  ["Use $1. It costs $1.50, or $100", "x", "Use x. It costs $1.50, or $100"],
  ["awk '{print $1}' $ARGUMENTS", "", "awk '{print $1}' "],
  ["Review.", "src/a.ts", "Review.\n\nARGUMENTS: src/a.ts"],
  ["Review.", "", "Review."],
])("%j with %j", (template, args, expanded) => {
  expect(expandTemplate(template, args)).toBe(expanded);
});

test("what the user types is never expanded in turn", () => {
  const piece = fc.oneof(fc.constantFrom("$1", "$&", "$'", "$$", "$ARGUMENTS", '"', " "), fc.string());
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const args = pieces.join("");
      expect(expandTemplate("<$ARGUMENTS>", args)).toBe(`<${args}>`);
    }),
    { seed: 1 },
  );
});

test("a command is told from a path", () => {
  expect(parseCommand(" /git:re\u0301sume\u0301_2 a\nb ")).toEqual({ name: "git:résumé_2", args: "a\nb" });
  expect(parseCommand("/etc/hosts is wrong")).toBeUndefined();
});
