import type { LinkState } from "../link/link.ts";
import { describeProblem, type Language, problemOf } from "../link/problems.ts";
import type { LinkView } from "./port.ts";
import { WordedError } from "./worded-error.ts";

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
  return error instanceof WordedError ? error.message : describeProblem(problemOf(error), language);
}
