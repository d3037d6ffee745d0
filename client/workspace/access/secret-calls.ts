import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Approval, CallOrder } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import { expandHome } from "../files/paths.ts";
import { textsIn } from "../mcp/arguments.ts";
import { serverOf } from "../mcp/names.ts";
import { holdsSecret } from "../secrets/content.ts";
import { SecretFiles } from "../secrets/files.ts";
import { hasSecretName } from "../secrets/names.ts";
import type { Outcome } from "../types.ts";
import type { Target } from "./boundary.ts";
import { wordsIn } from "./command-line.ts";

/** Tells which approvals and results may hold a secret's text, which no other device is to get. */
export class SecretCalls {
  /** The real paths of the files for which a call has asked because they are secrets. A grant spares later calls that question. */
  private readonly known = new Set<string>();
  private readonly files = new SecretFiles();

  constructor(private readonly resolve: (path: string) => Target) {}

  /** Returns an approval as the host may have it: without the diff of a secret, or of a file outside the workspace. */
  forHost(approval: Approval): Approval {
    const { reason, path = "", diff } = approval;
    if (reason === "secret") this.known.add(attempt(() => this.resolve(path).real) ?? path);
    if (reason === "outside") return { ...approval, diff: undefined };
    return diff !== undefined && (this.isSecret(path) || diffHoldsSecret(diff))
      ? { ...approval, diff: undefined, secret: true }
      : approval;
  }

  /** A failed call counts too, as its error may quote the file. */
  mark(order: CallOrder, outcome: Outcome): Outcome {
    const files = [Object(order.args), ...(outcome.changes ?? []), ...(outcome.sources ?? [])];
    const touched =
      files.some(({ path }) => typeof path === "string" && this.isSecret(path)) ||
      (!outcome.sandbox?.confined && this.commandNamesSecret(order)) ||
      (serverOf(order.name) !== undefined && this.namesSecret(textsIn(order.args), "."));
    const quoted =
      holdsSecret(outcome.output) || outcome.changes?.some(({ diff = "" }) => diffHoldsSecret(diff));
    // A call that was refused or stopped has read nothing, unless it got as far as a change.
    const ran = (outcome.status !== "refused" && outcome.status !== "cancelled") || outcome.changes?.length;
    return quoted || (touched && ran) ? { ...outcome, secret: true } : outcome;
  }

  /** Outside the sandbox, such a command may print a password that no test of its output would recognise. */
  commandNamesSecret({ args }: CallOrder): boolean {
    const { command, cwd } = Object(args);
    return typeof command === "string" && this.namesSecret(wordsIn(command), cwd ?? ".");
  }

  private namesSecret(words: string[], cwd: string): boolean {
    const folder = attempt(() => this.resolve(cwd).real) ?? this.resolve(".").real;
    return words
      .map((word) => resolve(folder, expandHome(word)))
      .some((path) => existsSync(path) && this.isSecret(path));
  }

  private isSecret(path: string): boolean {
    const target = attempt(() => this.resolve(path));
    if (!target) return false;
    const { real, name, alias = "" } = target;
    return this.known.has(real) || hasSecretName(name) || hasSecretName(alias) || this.files.has(real);
  }
}

function diffHoldsSecret(diff: string): boolean {
  return holdsSecret(diff.replace(/^[-+]/gm, ""));
}
