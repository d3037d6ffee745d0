// JSON, YAML and TOML.
import type { Checker } from "./types.ts";

/** The programs that read these files allow comments and trailing commas. */
const lenientJson =
  /\.jsonc$|(^|[\\/])(\.vscode|\.devcontainer)[\\/]|(^|[\\/])([tj]sconfig|\.eslintrc|\.?devcontainer|deno|appsettings)[^\\/]*$/i;

export function dataChecker(path: string, extension: string): Checker | undefined {
  if (extension === ".json" || extension === ".jsonc")
    return (text) => checkJson(text, lenientJson.test(path));
  if (extension === ".yaml" || extension === ".yml") return checkYaml;
  return extension === ".toml" ? checkToml : undefined;
}

async function checkJson(text: string, lenient: boolean) {
  const { parse } = await import("@humanwhocodes/momoa");
  const faults = problemsOf(() => parse(text, { mode: "jsonc", allowTrailingCommas: true }));
  if (lenient) return faults;
  // A comment that the file always had must not hide a fault further down.
  const first = problemsOf(() => parse(text, { mode: "json" }));
  return [...first, ...faults.filter(({ line }) => line !== first[0]?.line)];
}

async function checkToml(text: string) {
  const { parse } = await import("smol-toml");
  return problemsOf(() => parse(text, { integersAsBigInt: true }));
}

async function checkYaml(text: string) {
  // A template, such as a Helm chart, is YAML only once it has been filled in.
  if (/^[ \t]*\{[{%]|[:-] \{\{/m.test(text)) return undefined;
  const { LineCounter, parseAllDocuments } = await import("yaml");
  const lineCounter = new LineCounter();
  return parseAllDocuments(text, { lineCounter, prettyErrors: false }).flatMap(({ errors }) =>
    errors.map(({ pos, message }) => ({ line: lineCounter.linePos(pos[0]).line, message })),
  );
}

/** For a parser that throws at its first error. */
function problemsOf(parse: () => unknown) {
  try {
    parse();
    return [];
  } catch (error) {
    const { line, message } = error as Error & { line?: number };
    if (line === undefined) throw error;
    return [{ line, message: message.replace(/\n.*| \(\d+:\d+\)$/s, "") }];
  }
}
