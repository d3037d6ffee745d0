import { describeProblem, ProblemError } from "../link/wording.ts";
import { language } from "./language.ts";

/** An error's sentence, in the language of the locale. An error without a code is worded already. */
export function explain(error: Error): string {
  if (error instanceof AggregateError) return error.errors.map(explain).join(" ");
  return error instanceof ProblemError ? describeProblem(error.problem, language) : error.message;
}
