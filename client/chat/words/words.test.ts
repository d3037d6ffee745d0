import { expect, test } from "vitest";
import { tables } from "./words.ts";

test("no table hides a word of another", () => {
  const keys = tables.flatMap(({ en }) => Object.keys(en));
  expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
});
