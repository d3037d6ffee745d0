// Follows a shell text far enough to tell which folders it enters, and which globs name what it runs.
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { foldersEntered, isGlob, scriptPlaces } from "../access/scripts.ts";

export interface Reach {
  /** In the order of the text. They may be globs. */
  folders: string[];
  scriptGlobs: string[];
}

const maxNesting = 3;
const maxValues = 16;

export function reachOf(text: string): Reach {
  const reader = new Reader();
  reader.visit(parse(text), 0);
  return reader.reach;
}

class Reader {
  readonly reach: Reach = { folders: [], scriptGlobs: [] };
  /** What each variable was last given, by a loop or an assignment. */
  private readonly variables = new Map<string, string[]>();

  visit(node: SyntaxNode, depth: number): void {
    if (node.type === "For") this.assign(node.name.value, node.wordlist ?? []);
    else if (node.type === "Assignment")
      this.assign(node.name, node.value.type === "Word" ? [node.value] : node.value.elements);
    else if (node.type === "Command") this.add(node, depth);
    forEachChild(node, (child) => this.visit(child, depth));
  }

  private assign(name: string, words: readonly { value: string }[]): void {
    this.variables.set(name, words.flatMap(({ value }) => this.valuesOf(value)).slice(0, maxValues));
  }

  private add({ name, args }: Command, depth: number): void {
    const words = (name ? [name, ...args] : []).map((arg) => (arg.type === "Word" ? arg.value : arg.text));
    this.reach.folders.push(...foldersEntered(words).flatMap((word) => this.valuesOf(word)));
    const places = scriptPlaces(words);
    for (const [i, word] of words.entries()) {
      const isScript = (value: string) =>
        value.endsWith(".sh") || (places.includes(i) && (i > 0 || value.includes("/")));
      if (words[i - 1]?.match(/^(-\w*c|eval)$/) && depth < maxNesting) this.visit(parse(word), depth + 1);
      else
        this.reach.scriptGlobs.push(
          ...this.valuesOf(word).filter((value) => isGlob(value) && isScript(value)),
        );
    }
  }

  /** What is known only when it runs, such as `$(dirname "$0")`, is taken for the current folder. */
  private valuesOf(word: string): string[] {
    const expansion = /^(.*?)(?:\$(\w+)|\$\{(\w+)[^}]*\}|\$\(.*\)|`.*`)(.*)$/s.exec(word);
    if (!expansion) return [word];
    const [, before, plain, braced, after = ""] = expansion;
    const endings = this.valuesOf(after);
    const values = this.variables.get(plain ?? braced ?? "") ?? ["."];
    return values.flatMap((value) => endings.map((end) => before + value + end)).slice(0, maxValues);
  }
}
