// Programming languages, through tree-sitter.
import type { Language, Node, Parser, Tree } from "@vscode/tree-sitter-wasm";
import { maxParseMillis } from "../limits.ts";
import { indentationProblems, strayDedentAfter } from "./python.ts";
import type { SyntaxProblem } from "./types.ts";

/** Where the parser could not go on: the end of the last token that fitted. */
interface Stop {
  row: number;
  column: number;
  state: number;
}

const maxProblems = 100;
const maxQuotedColumns = 40;

let loading: ReturnType<typeof loadLibrary> | undefined;
const languages = new Map<string, Promise<Language>>();

async function loadLibrary() {
  const [{ default: library }, { readWasm }] = await Promise.all([
    import("@vscode/tree-sitter-wasm"),
    import("./wasm.ts"),
  ]);
  const options = { wasmBinary: readWasm("tree-sitter"), locateFile: (name: string) => name };
  await library.Parser.init(options);
  return {
    newParser: () => new library.Parser(),
    loadGrammar: (grammar: string) => library.Language.load(readWasm(`tree-sitter-${grammar}`)),
  };
}

export async function checkCode(grammar: string, file: string): Promise<SyntaxProblem[] | undefined> {
  loading ??= loadLibrary();
  const { newParser, loadGrammar } = await loading;
  const language = languages.get(grammar) ?? loadGrammar(grammar);
  languages.set(grammar, language);
  const loaded = await language;
  const parser = newParser().setLanguage(loaded);
  // Go's grammar needs the last line to end.
  const text = `${file}\n`;
  const tree = parseInTime(parser, text);
  try {
    if (!tree) return undefined;
    if (tree.rootNode.hasError) {
      const lines = text.split("\n");
      return findStops(parser, text, tree)
        .slice(0, maxProblems)
        .map((stop) => {
          const endsLine = !lines[stop.row]?.slice(stop.column).trim();
          const dedent = grammar === "python" && endsLine ? strayDedentAfter(stop.row, lines) : undefined;
          return dedent ?? { line: stop.row + 1, message: explain(stop, lines, loaded) };
        });
    }
    return grammar === "python" ? indentationProblems(tree.rootNode, text) : [];
  } finally {
    tree?.delete();
    parser.delete();
  }
}

function parseInTime(parser: Parser, text: string, earlier?: Tree): Tree | null {
  const deadline = performance.now() + maxParseMillis;
  return parser.parse(text, earlier, { progressCallback: () => performance.now() > deadline });
}

/**
 * An error's node can span the whole file, so it does not say where the parser got stuck. Only the
 * parser's log does. Told that the broken parts changed, a second parse reads just those, so its log is short.
 */
function findStops(parser: Parser, text: string, tree: Tree): Stop[] {
  const broken = brokenNodes(tree.rootNode).map(({ startIndex, endIndex, startPosition, endPosition }) => ({
    ...{ startIndex, oldEndIndex: endIndex, newEndIndex: endIndex },
    ...{ startPosition, oldEndPosition: endPosition, newEndPosition: endPosition },
  }));
  for (const edit of broken) tree.edit(edit);
  const stops: Stop[] = [];
  let current: Stop | undefined;
  let failed: Stop | undefined;
  parser.setLogger((entry) => {
    const [, state, row, column] = /^process version:.* state:(\d+), row:(\d+), col:(\d+)/.exec(entry) ?? [];
    // The log counts columns in bytes of UTF-16.
    if (state) current = { state: Number(state), row: Number(row), column: Number(column) / 2 };
    else if (entry.startsWith("detect_error")) failed = current;
    // The parser tries several readings. It resumes a failed one only when no other is left.
    else if (entry.startsWith("resume version") && failed) stops.push(failed);
  });
  parseInTime(parser, text, tree)?.delete();
  parser.setLogger(null);
  return stops.length > 0 ? stops : broken.map(({ startPosition }) => ({ ...startPosition, state: 0 }));
}

/** The outermost errors, and the nodes that lack a token. */
function brokenNodes(node: Node): Node[] {
  const children = node.children.filter((child): child is Node => child?.hasError === true);
  return node.isError || children.length === 0 || children.some(({ isMissing }) => isMissing)
    ? [node]
    : children.flatMap(brokenNodes);
}

function explain({ row, column, state }: Stop, lines: string[], language: Language): string {
  const rest = lines[row]?.slice(column).trim();
  const next =
    rest ||
    lines
      .slice(row + 1, row + 50)
      .find((line) => line.trim() !== "")
      ?.trim();
  if (!next) return "the file ends too early: a bracket, a block or a string is not closed";
  const quoted = `"${next.slice(0, maxQuotedColumns)}"`;
  if (rest) return `unexpected ${quoted}`;
  const lookahead = state > 0 ? language.lookaheadIterator(state) : null;
  const signs = [...(lookahead ?? [])].filter((token) => /^[^\w\s]+$/.test(token));
  lookahead?.delete();
  return signs.length > 0 && signs.length <= 3
    ? `expected ${signs.map((sign) => `"${sign}"`).join(" or ")} at the end of the line`
    : `the line is not finished, or ${quoted} cannot follow it`;
}
