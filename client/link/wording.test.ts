import fc from "fast-check";
import { expect, test } from "vitest";
import { defineProblems, describeProblem } from "./wording.ts";

const sample = defineProblems({
  sample: { en: "{file} is not in {folder}.", fr: "{folder} n’a pas {file}." },
});

test("arguments stay text in both languages", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "$&", "{folder}", ".", "\n", "日") });
  fc.assert(
    fc.property(text, text, (file, folder) => {
      const problem = JSON.parse(JSON.stringify(sample("sample", { file, folder }).problem));
      expect(describeProblem(problem, "en")).toBe(`${file} is not in ${folder}.`);
      expect(describeProblem(problem, "fr")).toBe(`${folder} n’a pas ${file}.`);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("the host's codes are worded in French", () => {
  const problem = { code: "attachment_encrypted", args: { name: "a.pdf" }, message: "a.pdf is encrypted." };
  expect(describeProblem(problem, "fr")).toMatch(/^a\.pdf est chiffré/);
});

test.each([
  { code: "of_a_newer_host" },
  { code: "" },
  { code: "constructor" },
  { code: "sample", args: { file: "a" } },
])("%j keeps the English that came with it", (cause) =>
  expect(describeProblem({ ...cause, message: "As stored." }, "fr")).toBe("As stored."),
);

test("a code has one meaning", () => {
  expect(() => defineProblems({ busy: { en: "Other.", fr: "Autre." } })).toThrow("defined twice");
});
