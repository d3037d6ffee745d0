// The files that the user asks for. None replaces anything.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, posix } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import { errorCode } from "../errors.ts";
import { claudeProblem } from "./problems.ts";

const maxSlugLength = 50;

/** Returns false if something has that name, even a link that leads nowhere. */
export function createFile(boundary: Boundary, path: string, text: string): boolean {
  const parent = boundary.resolve(dirname(path));
  if (!parent.folder || boundary.isState(parent.real))
    throw claudeProblem("creation_outside", { folder: dirname(path), path });
  mkdirSync(parent.real, { recursive: true });
  try {
    writeFileSync(`${parent.real}/${posix.basename(path)}`, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

export function saveDebate(boundary: Boundary, question: string, markdown: string): string {
  const words = question
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["debate"];
  const slug = [...words.join("-")].slice(0, maxSlugLength).join("").replace(/-$/, "");
  const now = new Date();
  const day = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  for (let copy = 1; ; copy++) {
    const path = `debates/${day}-${slug}${copy > 1 ? `-${copy}` : ""}.md`;
    if (createFile(boundary, path, markdown)) return path;
  }
}
