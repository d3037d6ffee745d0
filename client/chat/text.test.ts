import { expect, test } from "vitest";
import { callSubject, matchesQuery, revealHidden } from "./text.ts";

test("controls and direction marks are spelled out, and ordinary text is left alone", () => {
  expect(revealHidden("ls\r\u001b[2K\u202etxt\u200b")).toBe("ls‹U+000D›‹U+001B›[2K‹U+202E›txt‹U+200B›");
  expect(revealHidden("a\u3164\u{e0100}\u034f")).toBe("a‹U+3164›‹U+E0100›‹U+034F›");
  expect(revealHidden("été\t日本語\n😀")).toBe("été\t日本語\n😀");
});

test("a search finds its words in any order, whatever their accents and spaces", () => {
  const found = ["Zürich ", "projet zurich", " ETE  2027", "projet bern"].map((query) =>
    matchesQuery("Été à Zürich: projet 2027", query),
  );
  expect(found).toEqual([true, true, true, false]);
});

test("a call on a background command is named by that command, never by its JSON", () => {
  const calls = [{ command: "npm start", background: true }, { id: "job1" }, { wait: 5 }];
  expect(calls.map(callSubject)).toEqual(["npm start", "job1", ""]);
});
