import { describeProblem, type Language } from "../../link/problems.ts";
import type { TurnEnd } from "../../link/protocol.gen.ts";

/** Words the error of an event, if it has one. One that an older host stored has no cause, and keeps its English. */
export function describeLogged(
  { error, cause }: Pick<TurnEnd, "error" | "cause">,
  language: Language,
): string | undefined {
  return error && describeProblem({ ...cause, message: error }, language);
}
