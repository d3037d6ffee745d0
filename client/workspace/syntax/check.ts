// Finds syntax errors with real parsers, each of which loads on its first use.
import { extname } from "node:path";
import { withLineFeeds, withoutMark } from "../files/text.ts";
import { maxParsedBytes } from "../limits.ts";
import { dataChecker } from "./data.ts";
import grammars from "./grammars.json";
import type { Checker, SyntaxProblem } from "./types.ts";

export interface Finding extends SyntaxProblem {
  /** The text of the line. */
  source: string;
}

/** Undefined if the kind of file is unknown, or the text cannot be checked within the limits. Never rejects. */
export async function syntaxErrors(path: string, file: string): Promise<Finding[] | undefined> {
  if (Buffer.byteLength(file) > maxParsedBytes) return undefined;
  // No parser counts lines that end in CR alone.
  if (file.includes("\r") && !file.includes("\n")) return undefined;
  const text = withLineFeeds(withoutMark(file));
  // A parser that fails must not hide that an edit was made.
  const problems = await checkerFor(path)?.(text).catch((error) => warnOnce(path, error));
  if (!problems?.length) return problems && [];
  const lines = text.trimEnd().split("\n");
  return problems.map(({ line, message }) => {
    const within = Math.min(line, lines.length);
    return { line: within, message, source: lines[within - 1] ?? "" };
  });
}

/**
 * The first error that a change brought. Later ones often only follow from the first. An old error
 * is known by its line's text, since lines move. It may be a form that the parser does not know.
 */
export async function newSyntaxError(
  path: string,
  before: string | undefined,
  after: string,
): Promise<Finding | undefined> {
  const found = await syntaxErrors(path, after);
  if (!found?.length) return undefined;
  const old = before?.trim() ? await syntaxErrors(path, before) : [];
  if (!old) return undefined;
  const known = old.map(({ source }) => source);
  return found.find(({ source }) => {
    const index = known.indexOf(source);
    if (index >= 0) known.splice(index, 1);
    return index < 0;
  });
}

/** The extensions of the files whose parser has failed. */
const warned = new Set<string>();

/** The warning goes to the terminal's standard error, or to the log of VS Code's extension host. */
function warnOnce(path: string, error: unknown): undefined {
  const extension = extname(path).toLowerCase();
  if (warned.has(extension)) return;
  warned.add(extension);
  console.warn(
    `The syntax of a ${extension} file was not checked: ${JSON.stringify(String(error).slice(0, 300))}`,
  );
}

function checkerFor(path: string): Checker | undefined {
  const extension = extname(path).toLowerCase();
  const [grammar] = Object.entries(grammars).find(([, extensions]) => extensions.includes(extension)) ?? [];
  if (!grammar) return dataChecker(path, extension);
  return async (text) => (await import("./code.ts")).checkCode(grammar, text);
}
