// Python's grammar accepts indentation that Python itself refuses, which is the commonest fault of an edit.
import type { Node } from "@vscode/tree-sitter-wasm";
import type { SyntaxProblem } from "./types.ts";

const misaligned = "the indentation does not match the lines above";
const clauses = ["elif_clause", "else_clause", "except_clause", "finally_clause"];

export function indentationProblems(root: Node, text: string): SyntaxProblem[] {
  /** Undefined unless the node begins a line. */
  const indentOf = ({ startIndex }: Node) => {
    const start = startIndex === 0 ? 0 : text.lastIndexOf("\n", startIndex - 1) + 1;
    const before = text.slice(start, startIndex);
    return /^[ \t]*$/.test(before) && text[start - 2] !== "\\" ? before : undefined;
  };
  const problems: SyntaxProblem[] = [];
  const report = (node: Node, message: string) =>
    problems.push({ line: node.startPosition.row + 1, message });
  const align = (nodes: Node[], indent: string | undefined) => {
    const stray = indent !== undefined && nodes.find((node) => (indentOf(node) ?? indent) !== indent);
    if (stray) report(stray, misaligned);
  };

  align(statementsOf(root), "");
  for (const node of root.descendantsOfType(["block", "decorated_definition", ...clauses])) {
    if (!node?.parent) continue;
    if (clauses.includes(node.type)) {
      align([node], indentOf(node.parent));
      continue;
    }
    const statements = statementsOf(node);
    if (statements[0]) align(statements, indentOf(statements[0]));
    else report(node.parent, "an indented block must follow");
  }
  return problems.sort((a, b) => a.line - b.line);
}

/** The parser stops at the end of a sound line if the next one steps back to a depth that no open block has. */
export function strayDedentAfter(row: number, lines: string[]): SyntaxProblem | undefined {
  const depths = lines.map((line) => (/^\s*(#|$)/.test(line) ? Number.NaN : line.search(/\S/)));
  const next = depths.findIndex((depth, index) => index > row && depth >= 0);
  const depth = depths[next] ?? 0;
  const enclosing = depths.slice(0, row + 1).findLast((other) => other <= depth) ?? 0;
  return depth < (depths[row] ?? 0) && enclosing < depth
    ? { line: next + 1, message: misaligned }
    : undefined;
}

function statementsOf(node: Node): Node[] {
  return node.namedChildren.filter((child): child is Node => child !== null && !child.isExtra);
}
