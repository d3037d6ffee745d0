import type { Approval, CallOrder } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import type { Outcome } from "../types.ts";
import type { Target } from "./boundary.ts";
import { isLikelySecret } from "./sensitive.ts";

/** Tells which approvals and results may hold a secret's text, which no other device is to get. */
export class SecretCalls {
  /** The real paths of the files for which a call has asked because they are secrets. A grant spares later calls that question. */
  private readonly known = new Set<string>();

  constructor(private readonly resolve: (path: string) => Target) {}

  /** Returns an approval as the host may have it: without the diff of a secret, or of a file outside the workspace. */
  forHost(approval: Approval): Approval {
    const { reason, path = "", diff } = approval;
    if (reason === "secret") this.known.add(attempt(() => this.resolve(path).real) ?? path);
    if (reason === "outside") return { ...approval, diff: undefined };
    return diff !== undefined && this.isSecret(path)
      ? { ...approval, diff: undefined, secret: true }
      : approval;
  }

  /** A failed call counts too, as its error may quote the file. */
  mark({ args }: CallOrder, outcome: Outcome): Outcome {
    const files = [Object(args), ...(outcome.changes ?? []), ...(outcome.sources ?? [])];
    const touched = files.some(({ path }) => typeof path === "string" && this.isSecret(path));
    return touched && outcome.status !== "refused" && outcome.status !== "cancelled"
      ? { ...outcome, secret: true }
      : outcome;
  }

  private isSecret(path: string): boolean {
    const target = attempt(() => this.resolve(path));
    if (!target) return false;
    return this.known.has(target.real) || isLikelySecret(target.name) || isLikelySecret(target.alias ?? "");
  }
}
