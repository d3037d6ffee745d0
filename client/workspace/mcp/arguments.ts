import { fileURLToPath } from "node:url";
import { attempt } from "../errors.ts";

/** Every text among a call's arguments, at any depth, since any of them may name a file. A file's URL becomes its path. */
export function textsIn(value: unknown): string[] {
  if (typeof value === "object") return Object.values(value ?? {}).flatMap(textsIn);
  if (typeof value !== "string") return [];
  return [(value.startsWith("file:") && attempt(() => fileURLToPath(value))) || value];
}
