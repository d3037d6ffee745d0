// Finds the source files that a test is about.
import { baseName } from "./names.ts";

const maxImported = 8;

const testPath =
  /(^|\/)(tests?|specs?|__tests__|e2e)\/|(^|\/)test_[^/]*$|[._](test|spec)\.[^/]*$|Tests?\.\w+$/;
const importLine = /^\s*(?:import|from|use|using|#include)\b.*|\brequire(?:_relative)?\b.*|\bfrom ["'].*/gm;

export function isTest(path: string): boolean {
  return testPath.test(path);
}

/** What code calls a file when it imports it. */
function moduleName(path: string): string {
  const [name = ""] = baseName(path).split(".");
  return /^(index|mod|__init__)$/.test(name) ? baseName(path.slice(0, path.lastIndexOf("/"))) : name;
}

/** The files that the test is named after or imports. Imports are matched by name, as each language resolves them its own way. */
export function testedFiles(test: string, text: string, files: string[]): string[] {
  const subject = moduleName(test).replace(/^test_|_(test|spec)$|Tests?$/g, "");
  const words = new Set([
    subject,
    ...(text
      .match(importLine)
      ?.join(" ")
      .match(/[\w-]+/g) ?? []),
  ]);
  const folders = test.split("/").slice(0, -1);
  const nearness = (path: string) =>
    Number(moduleName(path) === subject) * 100 +
    path.split("/").filter((name) => words.has(name) || folders.includes(name)).length;
  return files
    .filter((path) => words.has(moduleName(path)) && !isTest(path))
    .sort((a, b) => nearness(b) - nearness(a) || (a < b ? -1 : 1))
    .slice(0, maxImported);
}
