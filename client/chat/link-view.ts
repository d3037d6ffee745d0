import type { LinkState } from "../link/link.ts";
import { describeProblem, type Language, ProblemError, problemOf } from "../link/problems.ts";
import type { LinkView } from "./port.ts";

export function describeLink(state: LinkState, language: Language): LinkView {
  if (state.kind === "connected") {
    const { host } = new URL(state.route.url);
    // A tunnel's own name is long and random. Its provider's says more.
    const via = state.route.kind === "direct" ? host : host.replace(/^(?!\d+\.)[^.]+\.(?=.*\.)/, "");
    return { state: "connected", host: state.welcome.host, device: state.welcome.device.id, via };
  }
  const error = "problem" in state && state.problem ? describeProblem(state.problem, language) : undefined;
  return { state: state.kind === "refused" ? "unpaired" : state.kind, error };
}

export function describeError(error: unknown, language: Language): string {
  if (error instanceof AggregateError)
    return error.errors.map((each) => describeError(each, language)).join(" ");
  return isWorded(error) ? error.message : describeProblem(problemOf(error), language);
}

/** The screens throw their own sentences as plain errors. The system's errors have a code, and the browser's a name. */
function isWorded(error: unknown): error is Error {
  return (
    error instanceof Error && !(error instanceof ProblemError) && error.name === "Error" && !("code" in error)
  );
}
