import { statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../errors.ts";
import { kibibyte } from "../limits.ts";
import type { Editor } from "../types.ts";
import { readSettings } from "./encoding.ts";

const maxConfigBytes = 256 * kibibyte;
const maxRememberedConfigs = 100;

interface Config {
  root: boolean;
  charsets: { matches(path: string): boolean; charset: string }[];
}

export type EncodingSetting = Pick<Editor, "encodingOf">;

const remembered = new Map<string, { stamp: string; config: Config }>();

/** The `charset` that the nearest .editorconfig gives a file, else the editor's setting. `path` is absolute. */
export function declaredEncoding(path: string, editor?: EncodingSetting): string | undefined {
  const charset = charsetOf(path);
  return charset && charset !== "unset" ? charset : editor?.encodingOf?.(path);
}

function charsetOf(path: string): string | undefined {
  for (let folder = dirname(path); ; folder = dirname(folder)) {
    const config = attempt(() => configIn(folder));
    const name = relative(folder, path).replaceAll(sep, "/").normalize();
    const found = config?.charsets.findLast(({ matches }) => matches(name));
    if (found || config?.root || dirname(folder) === folder) return found?.charset;
  }
}

function configIn(folder: string): Config | undefined {
  const path = join(folder, ".editorconfig");
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > maxConfigBytes) return undefined;
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  if (remembered.get(path)?.stamp !== stamp) {
    if (remembered.size >= maxRememberedConfigs) remembered.clear();
    remembered.set(path, { stamp, config: parse(readSettings(path)) });
  }
  return remembered.get(path)?.config;
}

/** The official parser needs a WebAssembly file beside the bundle, and others refuse charsets such as shift_jis. */
function parse(text: string): Config {
  const config: Config = { root: false, charsets: [] };
  let section: string | undefined;
  for (const line of text.split(/[\r\n]/).map((line) => line.trim())) {
    section = /^\[(.+)\]$/.exec(line)?.[1] ?? section;
    const [, key, value = ""] = /^(root|charset)\s*=\s*"?([\w-]+)/.exec(line.toLowerCase()) ?? [];
    if (key === "root" && !section) config.root = value === "true";
    if (key === "charset" && section) config.charsets.push({ matches: matcher(section), charset: value });
  }
  return config;
}

/** A section without a slash holds at any depth, and its `**` also crosses folders within a name. */
function matcher(section: string): (path: string) => boolean {
  const anchored = section.includes("/") ? section.replace(/^\//, "") : `**/${section}`;
  const glob = anchored.replace(/(^|\/)\*\*(?=[^/])/g, "$1**/*").normalize();
  return picomatch(glob, { dot: true, nonegate: true, noextglob: true, posix: true });
}
