import type { Command, Redirect, SyntaxNode } from "unbash";
import type { SimpleCommand } from "./command-pattern.ts";
import { carriesCommand, underOtherNames, wordsToSpell } from "./programs.ts";

export interface CommandLine {
  commands: SimpleCommand[];
  /** What the commands' arguments might run in turn. Only deny and ask rules look at these. */
  carried: SimpleCommand[];
  /** The line does no more than run `commands` with the words shown. Otherwise no pattern allows it. */
  plain: boolean;
  /** The line could run a command that is in neither list. */
  obscure: boolean;
}

type Parser = typeof import("unbash");

/** Syntax that only arranges commands or spells out words. All else can run, write or hide something. */
const plainSyntax = new Set<SyntaxNode["type"]>([
  "Script",
  "Statement",
  "AndOr",
  "Pipeline",
  "Negation",
  "Subshell",
  "BraceGroup",
  "CompoundList",
  "Redirected",
  "Command",
  "Assignment",
  "Word",
  "Literal",
  "SingleQuoted",
  "DoubleQuoted",
  "Glob",
  "FileDescriptor",
]);

/** To PowerShell these are paths, which lead to no file that could be judged. */
const powerShellDrive = /[ :](env|variable|function|alias|cert|hkcu|hklm|wsman|temp):|::/i;

/** Windows hands a batch file's arguments to cmd.exe, which reads them again, whatever quoted them before. */
const passesThroughCmd = ([program = "", ...args]: string[]) =>
  /\.(bat|cmd)[. ]*$/i.test(program) && args.some((arg) => /[&|<>^%!"\n]/.test(arg));

const maxNesting = 3;
const maxCarriedWords = 200;

/** Finds all that a line would run. `posixShell` says whether the shell's syntax is the parser's. */
export async function readCommandLine(text: string, posixShell: boolean): Promise<CommandLine> {
  const line: CommandLine = { commands: [], carried: [], plain: true, obscure: false };
  if (posixShell) new LineReader(await import("unbash"), line, 0).read(text);
  else readWithoutParser(text, line);
  return line;
}

/** The words of a command or of a message that may be paths. A quoted one is whole. It allows and denies nothing. */
export function wordsIn(text: string): string[] {
  const words = text.matchAll(/'([^'\n]+)'|"([^"\n]+)"|‘([^’\n]+)’|([^\s'"=:;,|&<>()]+)/g);
  return [...words].map((match) => match.slice(1).find(Boolean) ?? "");
}

/** Only words that no shell treats specially make a plain command here. */
function readWithoutParser(text: string, line: CommandLine): void {
  line.plain = /^[\p{L}\p{N}_ ./:=+\\-]+$/u.test(text) && !/\\( |$)/.test(text);
  line.obscure = !line.plain;
  line.plain &&= !powerShellDrive.test(text);
  for (const part of text.split(/[&|;()\r\n]+/)) {
    const words = part.match(/[^\s"']+/g) ?? [];
    const command = { assignments: [], words, mustSpell: wordsToSpell(words) };
    line.commands.push(command);
    carryTails(command, line);
  }
  line.carried = line.carried.concat([...line.commands, ...line.carried].flatMap(underOtherNames));
}

/** Any argument of a wrapper could be the program that it starts. */
function carryTails(command: SimpleCommand, line: CommandLine): void {
  if (!carriesCommand(command)) return;
  if (command.words.length > maxCarriedWords) line.obscure = true;
  for (let start = 1; start < Math.min(command.words.length, maxCarriedWords); start++) {
    line.carried.push({ ...command, words: command.words.slice(start) });
  }
}

class LineReader {
  constructor(
    private readonly parser: Parser,
    private readonly line: CommandLine,
    private readonly depth: number,
  ) {}

  read(text: string): void {
    // Shells disagree on these, and a person reading the line would not see them.
    if (/[^\P{Cc}\n\t]/u.test(text)) this.line.plain = false;
    this.visit(this.parser.parse(text));
  }

  private visit(node: SyntaxNode): void {
    if (node.type === "Script" && node.errors?.length)
      Object.assign(this.line, { plain: false, obscure: true });
    if (node.type === "Command") this.add(node);
    const plain = node.type === "Redirect" ? isHarmless(node) : plainSyntax.has(node.type);
    if (!plain || (node.type === "Assignment" && node.index)) this.line.plain = false;
    this.parser.forEachChild(node, (child) => this.visit(child));
  }

  private add(node: Command): void {
    const args = node.name ? [node.name, ...node.args] : [];
    const words = args.map((arg) => (arg.type === "Word" ? arg.value : arg.text));
    const assignments = node.prefix
      .filter((part) => part.type === "Assignment")
      .map(
        ({ name, append, value }) =>
          `${name}${append ? "+" : ""}=${value.type === "Word" ? value.value : ""}`,
      );
    const hasGlob = args.some((arg) => arg.type === "Word" && arg.parts?.some(({ type }) => type === "Glob"));
    const command = { assignments, words, mustSpell: wordsToSpell(words), hasGlob };
    this.line.commands.push(command);
    if (node.name && (!isLiteral(node.name, this.parser) || passesThroughCmd(words)))
      Object.assign(this.line, { plain: false, obscure: true });
    carryTails(command, this.line);
    if (carriesCommand(command)) this.readScripts(words.slice(1));
  }

  /** An argument such as that of `sh -c` is a line of its own. */
  private readScripts(args: string[]): void {
    for (const script of args.filter((arg) => /[\s;&|$`]/.test(arg))) {
      const inner: CommandLine = {
        commands: [],
        carried: [],
        plain: true,
        obscure: this.depth === maxNesting,
      };
      if (!inner.obscure) new LineReader(this.parser, inner, this.depth + 1).read(script);
      this.line.carried = this.line.carried.concat(inner.commands, inner.carried);
      this.line.obscure ||= inner.obscure;
    }
  }
}

/** Joining two streams or discarding one. `&>` is left out: to a POSIX shell it ends the command. */
function isHarmless({ operator, target }: Redirect): boolean {
  if (operator === ">&") return /^[12]$/.test(target?.text ?? "");
  return [">", ">>", "<"].includes(operator) && target?.text === "/dev/null";
}

function isLiteral(node: SyntaxNode, parser: Parser): boolean {
  let literal = plainSyntax.has(node.type) && node.type !== "Glob";
  parser.forEachChild(node, (child) => {
    literal &&= isLiteral(child, parser);
  });
  return literal;
}
