import { statSync } from "node:fs";
import { basename } from "node:path";
import type { Target } from "../access/boundary.ts";
import { attempt, ToolError } from "../errors.ts";
import { within } from "../files/paths.ts";
import { maxMatchColumns, maxMatches, maxSearchMillis } from "../limits.ts";
import { isIgnored, isIgnoredFolder } from "../walk.ts";
import type { ToolContext } from "./context.ts";
import { BuiltInSearch } from "./search/built-in.ts";
import { RipgrepSearch } from "./search/ripgrep.ts";
import type { Match, Search } from "./search/search.ts";
import { globMatcher, searchedFolders, takeWithin } from "./shared/listing.ts";
import { defineTool } from "./tool.ts";

export const grep = defineTool({
  name: "grep",
  description: "Search file contents by regex",
  parameters: {
    pattern: { type: "string", required: true },
    path: { type: "string" },
    glob: { type: "string" },
    case_insensitive: { type: "boolean" },
  },
  access: "read",
  readOnly: true,
  claudeNames: ["Grep"],

  async run(context, args) {
    if (args.pattern === "") throw new ToolError("pattern is empty. To list files, use glob.");
    const roots = await searchedFolders(context, args.path ?? "");
    const limit = new AbortController();
    const stop = () => limit.abort();
    const timer = setTimeout(stop, maxSearchMillis);
    context.signal.addEventListener("abort", stop);
    const search = context.ripgrep
      ? new RipgrepSearch(context.ripgrep, args, limit.signal)
      : new BuiltInSearch(args, limit.signal);
    const matches: Match[] = [];
    try {
      for await (const match of findAll(context, search, roots, args.glob)) {
        if (matches.push(match) > maxMatches) break;
      }
    } catch (error) {
      if (!limit.signal.aborted) throw error;
    } finally {
      clearTimeout(timer);
      context.signal.removeEventListener("abort", stop);
    }
    context.signal.throwIfAborted();
    if (limit.signal.aborted)
      search.notes.push(`Stopped after ${maxSearchMillis / 1000} s. Give a narrower path.`);
    return describe(context, matches, search.notes);
  },
});

async function* findAll(context: ToolContext, search: Search, roots: Target[], glob: string | undefined) {
  const { editor } = context;
  const unsaved = editor?.unsavedFiles() ?? [];
  for (const root of roots) {
    const stats = attempt(() => statSync(root.real));
    if (!stats?.isFile() && !stats?.isDirectory())
      throw new ToolError(`There is no file or folder ${root.shown}.`);
    const wanted = fileFilter(context, root, glob);
    for (const path of unsaved.filter(wanted)) {
      const { folder, name } = context.boundary.locate(path);
      const ignored =
        path !== root.real && folder && isIgnored(folder, name) && !isIgnoredFolder(folder, root.name);
      if (!ignored) yield* search.inText(path, editor?.unsavedText(path) ?? "");
    }
    const wantedOnDisk = (path: string) => wanted(path) && !unsaved.includes(path);
    for await (const match of search.inFiles(root, wantedOnDisk)) if (wantedOnDisk(match.path)) yield match;
  }
}

/** A file that the call named has been permitted already. */
function fileFilter({ boundary, policy }: ToolContext, root: Target, glob: string | undefined) {
  const matches = glob ? globMatcher(glob) : () => true;
  return (path: string): boolean => {
    const below = within(root.real, path);
    if (below === undefined) return false;
    if (below === "") return matches(basename(path)) || matches(root.name);
    const target = boundary.locate(path);
    return (matches(below) || matches(target.name)) && !policy.hides(target, "grep");
  };
}

function describe({ boundary }: ToolContext, matches: Match[], notes: string[]): string {
  const lines = takeWithin(
    matches
      .slice(0, maxMatches)
      .sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))
      .map(({ path, line, text }) => `${boundary.locate(path).shown}:${line}:${shorten(text)}`),
  );
  if (matches.length === 0) notes.unshift("No matches.");
  if (lines.length < matches.length) {
    notes.unshift(`Cut at ${lines.length} matches. Narrow the pattern, path or glob for the rest.`);
  }
  return [...lines, ...(notes.length > 0 ? [`[${notes.join(" ")}]`] : [])].join("\n");
}

function shorten(text: string): string {
  const characters = [...text.slice(0, 2 * maxMatchColumns + 1).replace(/\r$/, "")];
  return (
    characters.slice(0, maxMatchColumns).join("") + (characters.length > maxMatchColumns ? " [line cut]" : "")
  );
}
