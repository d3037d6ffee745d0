import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Target } from "../../access/boundary.ts";
import { ToolError } from "../../errors.ts";
import type { ToolContext } from "../context.ts";

/** Names the files beside a missing one that the model may have meant. */
export async function notFound({ boundary, policy }: ToolContext, target: Target): Promise<ToolError> {
  const stem = (name: string) =>
    name
      .normalize()
      .toLowerCase()
      .replace(/(?<=.)\.[^.]*$/, "");
  const folder = dirname(target.real);
  const similar = (await readdir(folder).catch(() => []))
    .filter((name) => stem(name) === stem(basename(target.real)))
    .map((name) => boundary.locate(join(folder, name)))
    .filter((candidate) => policy.isOpen(candidate))
    .slice(0, 5);
  const hint =
    similar.length > 0
      ? `Did you mean ${similar.map(({ shown }) => shown).join(" or ")}?`
      : "Find it with glob or list_dir, or create it with write_file.";
  return new ToolError(`${target.shown} does not exist. ${hint}`);
}
