// Finds the files that a message names.

/** A name that more files share, such as index.ts, means none of them in particular. */
const maxNamesakes = 3;
const maxNamedFiles = 12;

const pathLike = /[\p{L}\p{M}\p{N}_.+~$/-]+/gu;
const plainName = /^[\p{L}\p{M}\p{N}_.+~$-]+$/u;
const endsInName = /[\p{L}\p{M}\p{N}_.-]$/u;
const startsInName = /^\.?[\p{L}\p{M}\p{N}_-]/u;

const normalised = (text: string) => text.normalize().replaceAll("\\", "/");
export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** What may be a whole path in the message. It finds a file that no listing has, such as an ignored one. */
export function spelledPaths(message: string): string[] {
  const text = normalised(message);
  const paths = [...text.matchAll(pathLike)]
    .map(({ 0: word, index }) => ({ word: word.replace(/\.+$/, ""), mentioned: text[index - 1] === "@" }))
    .filter(({ word, mentioned }) => mentioned || /[./]/.test(word));
  return [...new Set(paths.map(({ word }) => word))].slice(0, 4 * maxNamedFiles);
}

/** The files whose paths, or the ends of whose paths, the message holds, in the message's order. */
export function namedFiles(message: string, files: Iterable<string>): string[] {
  const text = normalised(message);
  const words = new Set(text.match(pathLike)?.map((word) => baseName(word).replace(/\.+$/, "")));
  /** By the place where the name ends, the files that share most of their paths with the message there. */
  const places = new Map<number, { length: number; paths: string[] }>();
  const note = (end: number, length: number, path: string) => {
    const best = places.get(end);
    if (!best || length > best.length) places.set(end, { length, paths: [path] });
    else if (length === best.length) best.paths.push(path);
  };
  const readme = /\breadme\b(?!\.\w)/i.exec(text);
  for (const file of files) {
    const path = file.normalize();
    const name = baseName(path);
    if (readme && /^readme(\.\w+)?$/i.test(path)) note(readme.index, name.length, file);
    if (!words.has(name) && plainName.test(name)) continue;
    for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
      const end = at + name.length;
      const length = sharedEnd(text, end, path);
      if (length > 0) note(end, length, file);
    }
  }
  const named = [...places]
    .sort(([a], [b]) => a - b)
    .flatMap(([, { paths }]) => (paths.length <= maxNamesakes ? paths.sort() : []));
  return [...new Set(named)].slice(0, maxNamedFiles);
}

/** How much of the path's end the text has just before `end`. It is 0 if the text means something else there. */
function sharedEnd(text: string, end: number, path: string): number {
  if (startsInName.test(text.slice(end, end + 2))) return 0;
  const parts = path.split("/");
  for (let skipped = 0; skipped < parts.length; skipped++) {
    const suffix = parts.slice(skipped).join("/");
    const before = text.slice(Math.max(0, end - suffix.length - 2), end - suffix.length);
    if (!text.endsWith(suffix, end) || endsInName.test(before)) continue;
    // In "lib/a.js", the message names another file than src/a.js.
    if (skipped > 0 && /[^.]\/$/.test(before)) return 0;
    // A plain word, such as "build", is not the script of that name.
    if (/^\p{Ll}+$/u.test(suffix) && !/[@/]$/.test(before)) return 0;
    return suffix.length + (skipped === 0 ? 1 : 0);
  }
  return 0;
}
