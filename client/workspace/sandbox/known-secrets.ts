// What to withhold from the output of a command that nobody saw.

import { lstatSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Boundary } from "../access/boundary.ts";
import type { Policy } from "../access/policy.ts";
import { attempt } from "../errors.ts";
import { readSettings } from "../files/encoding.ts";
import { withSlashes } from "../files/paths.ts";
import { kibibyte } from "../limits.ts";
import { hasSecretName } from "../secrets/names.ts";
import type { KnownSecrets } from "../shell/withholder.ts";
import { isCredential } from "./credentials.ts";
import { repositoryOf } from "./git.ts";

// docs/limits.md lists these.
const maxValueFiles = 100;
const maxValueFileBytes = 64 * kibibyte;
const maxValues = 1000;

/** The engine refuses a pattern that spells out a very long value. */
const maxSpeltLength = 200;

/** As in `.env`, YAML, JSON, TOML and PHP's `define`. */
const setting = /([\w.-]{1,100})["']?[ \t]*[=:,][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',]+))/g;
/** A setting such as AUTH_HOST or TOKEN_MODEL holds no password, and ordinary output shows its value. */
const describesService = /[_.-](?:host|domain|port|region|model|provider|algorithm|version|file)$/i;
const passwordInAddress = /:\/\/[^\s/@:]*:([^\s/@]+)@/g;

/** `hidden` are the files that the sandbox hides from the command. */
export function knownSecrets(
  { boundary, policy }: { boundary: Boundary; policy: Policy },
  { command, cwd }: { command: string; cwd: string },
  hidden: string[] = [],
): KnownSecrets {
  // Git names a file from the top of the repository, or on request from the current folder.
  const folders = [repositoryOf(cwd)?.top ?? cwd, cwd];
  const isClosed = (path: string) =>
    folders
      .map((folder) => resolve(folder, path))
      .some((real) => policy.confinedAccessIn(dirname(real))(boundary.locate(real), false) === "none");
  return { values: valuesIn(hidden), isClosed, printsClosedFile: filesAskedOfGit(command).some(isClosed) };
}

/** The paths that a command gives to git in the form REVISION:PATH. */
function filesAskedOfGit(command: string): string[] {
  if (!/\bgit\s(?:.*\s)?(?:show|cat-file)\s/.test(command)) return [];
  const words = command.match(/(?:'[^']*'|"[^"]*"|[^\s'";|&<>()])+/g) ?? [];
  return words.flatMap(
    (word) => /^(?!-)[^\s:]*:(?:\d:)?([^\s/].*)/.exec(word.replace(/['"]/g, ""))?.[1] ?? [],
  );
}

function valuesIn(hidden: string[]): RegExp | undefined {
  const isShort = (path: string) =>
    attempt(() => lstatSync(path).isFile() && lstatSync(path).size <= maxValueFileBytes);
  const files = hidden.filter((path) => hasSecretName(withSlashes(path)) && isShort(path));
  const patterns = new Set(
    files.slice(0, maxValueFiles).flatMap((path) => valuePatterns(attempt(() => readSettings(path)) ?? "")),
  );
  // Of two that start alike, the longer must be tried first.
  const sorted = [...patterns].slice(0, maxValues).sort((a, b) => b.length - a.length);
  return sorted.length > 0 ? new RegExp(sorted.join("|"), "g") : undefined;
}

/** A password such as "postgres" is also an ordinary word, so it counts only after its own name. */
function valuePatterns(text: string): string[] {
  const isDistinct = (value: string) => /^(?![.~]*\/|\w+:\/\/)(?=.*\d)(?=.*[a-z]).{8,}$/i.test(value);
  const patterns = /^[^\s=:]+$/.test(text.trim()) && isDistinct(text.trim()) ? [literal(text.trim())] : [];
  for (const [, name = "", ...forms] of text.matchAll(setting)) {
    if (describesService.test(name)) continue;
    const value = forms.find(Boolean) ?? "";
    if (isCredential(name, "") && isDistinct(value)) patterns.push(literal(value));
    else if (isCredential(name.replace(/.*[_.-]/, ""), ""))
      patterns.push(`${literal(value)}(?<=${literal(name)}["' \\t=:,]{1,8}${literal(value)})(?!\\w)`);
  }
  for (const [, password = ""] of text.matchAll(passwordInAddress))
    patterns.push(isDistinct(password) ? literal(password) : `(?<=:)${literal(password)}(?=@)`);
  return patterns;
}

/** A long value is known by its start and its length. */
function literal(value: string): string {
  const start = value.slice(0, maxSpeltLength).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return value.length > maxSpeltLength ? `${start}.{${value.length - maxSpeltLength}}` : start;
}
