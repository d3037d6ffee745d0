import type { Target } from "../../access/boundary.ts";
import { ToolError } from "../../errors.ts";
import type { ToolContext } from "../context.ts";

/** Resolves a path that the call wants to read, asking if it must. */
export async function permitRead(context: ToolContext, path: string, excerpt?: Buffer): Promise<Target> {
  const target = context.boundary.resolve(path);
  const question = context.policy.read(context.order.name, target, excerpt);
  if (question) {
    await context.ask(question, { path: target.shown });
    checkUnmoved(context, path, target);
  }
  return target;
}

/** An approval holds for the place that it showed, and a link may have changed since. */
export function checkUnmoved({ boundary }: ToolContext, path: string, target: Target): void {
  if (boundary.resolve(path).real !== target.real) {
    throw new ToolError(
      `${path} came to lead elsewhere while the call waited, so nothing was done. Try again.`,
    );
  }
}
