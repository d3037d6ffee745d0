import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { errorInFrench, translations } from "./errors.ts";

const root = fileURLToPath(new URL("../../..", import.meta.url));

function sourcesIn(folder: string): string[] {
  return readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => /(?<![._]test)\.(go|ts)$/.test(name))
    .map((name) => readFileSync(join(root, folder, name), "utf8"));
}

test("each translated sentence is still one that the host or the workspace says", () => {
  const folders = ["agentloop", "codebase", "relay", "client/link", "client/workspace"];
  const sources = folders.flatMap(sourcesIn).join("\n").replaceAll('\\"', '"').toLowerCase();
  // The programs put a sentence together from its subject, its cause and its next step.
  const phrases = translations.flatMap(([english]) =>
    english.toLowerCase().split(/^ollama|^the model server|\{\d\}|: (?:it )?|\.$/),
  );
  expect(phrases.filter((phrase) => !sources.includes(phrase.trim()))).toEqual([]);
});

test("names and a server's own words pass through a translation as they are", () => {
  const part = fc.string({ unit: fc.constantFrom("a", "é", "$&", "{1}", ".", "\n", "日") });
  fc.assert(
    fc.property(
      fc.constantFrom(...translations),
      fc.array(part, { minLength: 3 }),
      ([english, french], parts) => {
        const fill = (template: string) => template.replace(/\{(\d)\}/g, (_, index) => parts[index] ?? "");
        expect(errorInFrench(fill(english))).toBe(fill(french));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test("an error that has no translation is shown as it is", () => {
  expect(errorInFrench("The chunk lies outside its file.")).toBe("The chunk lies outside its file.");
});
