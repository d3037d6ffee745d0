import { expect, test } from "vitest";
import { tables } from "./words.ts";

test("no table hides a word of another", () => {
  const keys = tables.flatMap(({ en }) => Object.keys(en));
  expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
});

test("no line can break between a French word and its punctuation", () => {
  // Of a function, only the quotation marks can be told from code.
  const sentences = JSON.stringify(
    tables.map(({ fr }) => fr),
    (_, value) => (typeof value === "function" ? `${value}`.match(/«.|.»/g) : value),
  );
  expect(sentences.match(/.{0,20}(?:« | »| [:;?!][ "]).{0,20}/g)).toBeNull();
});
