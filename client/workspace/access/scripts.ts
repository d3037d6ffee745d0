// Tells, from a command's words, where it finds the scripts that it runs.
import { programName } from "./command-pattern.ts";

const interpreter = /^(\.|source|exec|(ba|da|z|k|fi)?sh|node|tsx|python[\d.]*|ruby|perl|php|bun|deno|run)$/;
/** After one of these comes a program's text or a module's name. */
const takesCode = /^-([a-z]*c|[emp]|-eval)$/;
const packageManager = /^(npm|pnpm|yarn)$/;
const taskRunner = /^(npm|pnpm|yarn|bun|make|just)$/;
const changesFolder = /^(cd|pushd|popd)$/;
const folderOption = /^(-C|--(prefix|cwd|dir|directory))$/;

export const isGlob = (word: string) => /[*?]|\[.+\]|\{.*,.*\}/.test(word);

/** The places of the words that may name a script: the program's, and those that follow an interpreter. */
export function scriptPlaces(words: string[]): number[] {
  const places = [0];
  let awaited = false;
  for (const [i, word] of words.entries()) {
    if (takesCode.test(word) && !(word === "-e" && /sh$/.test(words[i - 1] ?? ""))) awaited = false;
    if (word.startsWith("-")) continue;
    if (awaited) places.push(i);
    awaited = interpreter.test(programName(word)) && !packageManager.test(words[i - 1] ?? "");
  }
  return places;
}

/** Where `cd` and its kin lead, or an option such as `make -C`. With no operand that is "~". */
export function foldersEntered(words: string[]): string[] {
  if (taskRunner.test(programName(words[0]))) {
    const parts = words.flatMap((word) => word.split("="));
    return parts.filter((_, i) => folderOption.test(parts[i - 1] ?? ""));
  }
  if (!movesShell(words)) return [];
  const operands = words.slice(words.findIndex((word) => changesFolder.test(word)) + 1);
  return [operands.find((word) => !/^-./.test(word)) ?? "~"];
}

/** Whether the commands that follow this one run in another folder. */
export function movesShell(words: string[]): boolean {
  return changesFolder.test(words.find((word) => !/^(builtin|command|eval|time|-.*)$/.test(word)) ?? "");
}
