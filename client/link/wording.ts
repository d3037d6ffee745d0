// A problem is a code with arguments. Each screen words it in the user's language. See docs/protocol.md.

import { type Cause, hostProblemsInFrench, type Problem } from "./protocol.gen.ts";

export type Language = "en" | "fr";

/** An error for a user. `message` is in English, and `describeProblem` gives any language. */
export class ProblemError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

type Placeholders<Sentence> = Sentence extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholders<Rest>
  : never;

type Arguments<Sentence> = [Placeholders<Sentence>] extends [never]
  ? []
  : [args: Record<Placeholders<Sentence>, string | number>];

type Table = Record<string, Record<Language, string>>;

/** Refuses a French sentence with a placeholder that the English one lacks. */
type Checked<T extends Table> = {
  [Code in keyof T]: Placeholders<T[Code]["fr"]> extends Placeholders<T[Code]["en"]> ? unknown : never;
};

const french = new Map<string, string>(Object.entries(hostProblemsInFrench));

/**
 * Declares problems by code, and returns the function that makes their errors. Each sentence gives the
 * cause and the next step, and holds placeholders such as {path}. Codes are unique across tables.
 */
export function defineProblems<const T extends Table>(table: T & Checked<T>) {
  for (const [code, { fr }] of Object.entries<Table[string]>(table)) {
    if ((french.get(code) ?? fr) !== fr) throw new Error(`The problem ${code} is defined twice.`);
    french.set(code, fr);
  }
  return <Code extends keyof T & string>(code: Code, ...[values]: Arguments<T[Code]["en"]>): ProblemError => {
    const args =
      values && Object.fromEntries(Object.entries(values).map(([name, value]) => [name, `${value}`]));
    return new ProblemError({ code, args, message: fill((table as Table)[code]?.en, args) ?? code });
  };
}

/** A code that this client does not know, or that lacks an argument, keeps the English that came with it. */
export function describeProblem(
  { code = "", args, message }: Partial<Cause> & { message: string },
  language: Language,
): string {
  return (language === "fr" && fill(french.get(code), args)) || message;
}

function fill(sentence: string | undefined, args: Problem["args"] = {}): string | undefined {
  let complete = true;
  const text = sentence?.replace(/\{(\w+)\}/g, (_, name: string) => {
    complete &&= name in args;
    return args[name] ?? "";
  });
  return complete ? text : undefined;
}
