// What is known of common programs. Deny rules need it to see into wrappers. A user's allow rules need it
// only for commands that run without the sandbox, where it keeps a star from allowing more than it seems to.
import { assignment, programName, type SimpleCommand } from "./command-pattern.ts";

const names = (list: string) => new Set(list.split(" "));

/** These run the program that their arguments name. */
const wrappers = names(
  "env sudo doas su xargs nice ionice nohup setsid timeout time watch stdbuf command builtin exec " +
    "flock chroot strace parallel npx pnpx bunx uvx source . busybox " +
    "wsl winpty start saps start-process ii invoke-item",
);

/** These take a program as text. */
const interpreters = names(
  "sh bash dash zsh ksh fish eval trap alias awk gawk sed cmd powershell pwsh iex invoke-expression",
);

/** These change what the later commands of a line mean. */
const shellState = names("export declare typeset local readonly set shopt hash enable let read mapfile");

/** Names that PowerShell gives to one command. A deny or ask rule for one of them covers the others. */
const synonyms = [
  "rm del erase rd ri rmdir remove-item",
  "mv move mi move-item",
  "cp copy cpi copy-item",
  "cat type gc get-content",
  "ls dir gci get-childitem",
  "kill spps stop-process",
  "curl wget iwr irm invoke-webrequest invoke-restmethod",
].map(names);

/** The same command under each of its names in PowerShell. */
export function underOtherNames(command: SimpleCommand): SimpleCommand[] {
  const [program, ...args] = command.words;
  const group = synonyms.find((each) => each.has(programName(program))) ?? [];
  return [...group].map((name) => ({ ...command, words: [name, ...args] }));
}

/** Options with which a program that seems to read runs or writes something, or works in another folder. */
const riskyOptions = new Map<string, RegExp>(
  Object.entries({
    git: /^(-[cC]|-[a-zA-Z]*O|-[ux]$|--(git-dir|work-tree|config-env|exec|outp|ext-diff|upload-pack|receive-pack|open-files|extcmd))/,
    find: /^-(exec|execdir|ok|okdir|delete|fprint0?|fprintf|fls)$/,
    fd: /^(-[a-zA-Z]*[xX]|--exec)/,
    rg: /^--(pre|hostname-bin)($|=)/,
    sort: /^(-[a-zA-Z]*o|--(o|co))/,
    tree: /^-[a-zA-Z]*o/,
    tar: /^(-[a-zA-Z]*[IF]|--(to-com|use-comp|checkpoint-a|rsh-com|info-s|new-vol))/,
    go: /^--?(exec|toolexec|vettool)($|=)/,
    npm: /^(-[Cw]|--(prefix|workspace|script-shell|node-options))/,
    pnpm: /^(-[CF]|--(dir|filter))/,
    yarn: /^--cwd/,
    make: /^(-[CEf]|--(dir|eval|file|makefile)|\w+=)/,
    node: /^(-[epr]|--(eval|print|require|import))/,
    python: /^-[a-zA-Z]*c/,
    python3: /^-[a-zA-Z]*c/,
    py: /^-[a-zA-Z]*c/,
    perl: /^-[a-zA-Z]*[eE]/,
    ruby: /^-[a-zA-Z]*e/,
    printf: /^-v/,
    test: /^-v$/,
    "[": /^-v$/,
  }),
);

/** Commands whose further arguments seldom change what they are for. */
const routine =
  /^(ls|pwd|wc|tsc|(\S*python[\d.]* -m |(uv|poetry) run )?(pytest|unittest|mypy|ruff check)|npx (vitest|jest|tsc|eslint)|git (status|diff|log|show|add|commit)|(npm|pnpm|yarn|bun) (test|run \w\S*)|(go|cargo) (test|build|vet|check))(?= |$)/;

/** See {@link SimpleCommand.mustSpell}. */
export function wordsToSpell(words: string[]): number {
  const program = programName(words[0]);
  if (shellState.has(program)) return words.length;
  if (interpreters.has(program)) return program === "eval" ? words.length : throughOperand(words);
  if (wrappers.has(program)) {
    const inner = throughOperand(words) - 1;
    return inner === 0 ? 1 : inner + Math.max(1, wordsToSpell(words.slice(inner)));
  }
  // Only to clone and its kin does -u name a program.
  const isRoutine = (word: string) =>
    word === "-u" && /^(add|commit|push|stash|status)$/.test(words[1] ?? "");
  const risky = riskyOptions.get(program);
  return words.findLastIndex((word, i) => i > 0 && risky?.test(word) && !isRoutine(word)) + 1;
}

/** Counts the words up to and including the first that is no option, number or assignment. */
function throughOperand(words: string[]): number {
  const operand = words.findIndex(
    (word, i) => i > 0 && !/^([-\d]|\/\/?\w$)/.test(word) && !assignment.test(word),
  );
  return operand < 0 ? words.length : operand + 1;
}

/** Whether the command's arguments may hold another command. */
export function carriesCommand({ words, mustSpell }: SimpleCommand): boolean {
  return mustSpell > 0 && words.length > 1;
}

/** The pattern that an approval offers to save for a command. */
export function suggestPattern({ assignments, words, mustSpell }: SimpleCommand): string | undefined {
  const quoted = [...assignments, ...words].map(quote);
  if (quoted.includes(undefined) || words.length === 0) return undefined;
  const line = quoted.join(" ");
  const start = routine.exec(line)?.[0];
  return start && start.split(" ").length >= mustSpell ? `${start} *` : line;
}

function quote(word: string): string | undefined {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  const name = assignment.exec(word)?.[0] ?? "";
  return /['\n]/.test(word) ? undefined : `${name}'${word.slice(name.length)}'`;
}
