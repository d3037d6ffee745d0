import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unifiedDiff } from "./diff.ts";
import { replaceText } from "./replace.ts";
import { withLineFeeds } from "./text.ts";

const textOf = (...units: string[]) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength: 30, size: "medium" });
const fileText = textOf("a", "é", "😀", " ", "\t", "$&", "\n", "\r\n");
const modelText = textOf("a", "è", "😁", " ", "$1", "\n");
const settings = { seed: 7, numRuns: 1000 };

test("an edit changes the bytes that it names and no others", () => {
  const mark = fc.constantFrom("", "\uFEFF");
  const property = fc.property(
    mark,
    fileText,
    fileText,
    fileText,
    modelText,
    (bom, head, inner, tail, fresh) => {
      const old = `<${inner}>`;
      const { text } = replaceText(bom + head + old + tail, withLineFeeds(old), fresh, false);
      const written = text.slice((bom + head).length, text.length - tail.length);
      expect(text).toBe(bom + head + written + tail);
      expect(withLineFeeds(written)).toBe(fresh);
    },
  );
  fc.assert(property, settings);
});

test("replace_all in a CRLF file gives the LF result in CRLF", () => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  const property = fc.property(modelText, modelText, modelText, (body, old, fresh) => {
    fc.pre(old !== "");
    const file = `${body}${old}\n${old}`;
    expect(replaceText(crlf(file), old, fresh, true).text).toBe(crlf(file.split(old).join(fresh)));
  });
  fc.assert(property, settings);
});

test("a diff, applied, gives the new text", async () => {
  const lines = textOf("a\n", "b\n", "\n", "c");
  const property = fc.asyncProperty(lines, lines, lines, lines, async (head, old, fresh, tail) => {
    const [before, after] = [head + old + tail, head + fresh + tail];
    expect(applyPatch(before, await unifiedDiff("f", before, after))).toBe(after);
  });
  await fc.assert(property, settings);
  const [before, after] = ["old\n".repeat(5000), `${"new\n".repeat(5000)}end`];
  expect(applyPatch(before, await unifiedDiff("f", before, after))).toBe(after);
});
