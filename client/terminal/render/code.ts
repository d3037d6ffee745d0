// Source code and diffs, in colour.

import { revealHidden } from "../../chat/text.ts";
import {
  blue,
  bold,
  cyan,
  dim,
  green,
  hasColour,
  magenta,
  plain,
  red,
  type Style,
  wrap,
  wrapExactly,
  yellow,
} from "../style.ts";
import { common, createLowlight } from "./libraries.ts";

/** Longer code is shown without colours, which would hold up the keys. */
const maxHighlightedChars = 20_000;

const scopes: [Style, string][] = [
  [magenta, "keyword doctag template-tag"],
  [green, "string regexp addition"],
  [yellow, "number literal symbol bullet"],
  [blue, "title section name selector-tag selector-class selector-id"],
  [cyan, "built_in type attr attribute variable meta"],
  [dim, "comment quote"],
  [red, "deletion"],
];
const styles = new Map<string, Style>(
  scopes.flatMap(([style, names]) => names.split(" ").map((name) => [`hljs-${name}`, style] as const)),
);

let lowlight: ReturnType<typeof createLowlight> | undefined;
type Nodes = ReturnType<NonNullable<typeof lowlight>["highlight"]>["children"];

/** `code` is clean already. */
export function highlight(code: string, language: string): string {
  if (!hasColour || !language || code.length > maxHighlightedChars) return code;
  lowlight ??= createLowlight(common);
  return lowlight.registered(language) ? paint(lowlight.highlight(language, code).children) : code;
}

function paint(nodes: Nodes): string {
  const texts = nodes.map((node) => {
    if (node.type !== "element") return node.type === "text" ? node.value : "";
    const [scope = ""] = node.properties.className as string[];
    return (styles.get(scope) ?? plain)(paint(node.children));
  });
  return texts.join("");
}

/** The lines of a unified diff that follow its two file names. */
export function diffBody(diff: string): string[] {
  const body = diff.replaceAll("\r\n", "\n").replace(/^--- .*\n\+\+\+ .*\n/, "");
  return body ? body.replace(/\n$/, "").split("\n") : [];
}

/** Lines of a diff with their numbers. Hidden characters are spelt out, and nothing is cut. */
export function renderDiff(lines: string[], width: number): string[] {
  let [before, after] = [0, 0];
  return lines.flatMap((line, index) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      return index === 0 ? [] : [dim("     ⋮")];
    }
    const [sign = " "] = line;
    if (!"+- ".includes(sign)) return wrap(dim(revealHidden(line)), width, "  ");
    const number = sign === "-" ? before : after;
    if (sign !== "+") before++;
    if (sign !== "-") after++;
    const style = sign === "+" ? green : sign === "-" ? red : plain;
    const gutter = `${dim(String(number).padStart(6))} ${style(sign)} `;
    return wrapExactly(revealHidden(line.slice(1)), width, gutter, style);
  });
}

/** Such as "+3 −1". */
export function diffCount(diffs: string[]): string {
  const lines = diffs.flatMap(diffBody);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return lines.length > 0 ? `${green(`+${count("+")}`)} ${red(`−${count("-")}`)}` : "";
}

export function fileHeading(path: string): string {
  return bold(revealLine(path));
}

/** A name with a line break must not pass for two lines of the screen's own. */
export function revealLine(name: string): string {
  return revealHidden(name).replaceAll("\n", "␊");
}
